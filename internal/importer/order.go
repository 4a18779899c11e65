package importer

import (
	"cmp"
	"context"
	"math/bits"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/internal/words"
)

func parseOrder(name string) (order, error) {
	o, known := map[string]order{"": 0, "mdy": mdy, "dmy": dmy, "ymd": ymd}[name]
	if !known {
		return 0, fault.Input("date_order", "date_order_unknown", "--date-order is mdy, dmy or ymd, not %.40q", name)
	}
	return o, nil
}

// readings returns the day that a cell means in each order that fits it.
func (d *dateReader) readings(cell string) map[order]civil.Day {
	m := yearLast.FindStringSubmatch(normalise(cell))
	if m == nil {
		return nil
	}
	days := map[order]civil.Day{}
	for _, o := range []order{mdy, dmy, ymd} {
		// A year in front is rare enough to be ruled out by lying in the future.
		if t, err := d.inOrder(m, o); err == nil && (o != ymd || civil.DayOf(t) <= d.today) {
			days[o] = civil.DayOf(t)
		}
	}
	return days
}

// settleOrder reads the whole file for the one order that fits all its dates.
func (r *reading) settleOrder(ctx context.Context) (order, error) {
	file := r.file
	file.Progress = nil
	t, err := r.open(file)
	if err != nil {
		return 0, err
	}
	defer t.release()
	r.narrow(t)
	possible := mdy | dmy | ymd
	var narrowedBy, doubt *words.Phrase
	seen := map[string]bool{}
	err = t.each(func(row row) error {
		cell := row.cell(r.layout.time)
		if seen[cell] {
			return ctx.Err()
		}
		if len(seen) < 50_000 {
			seen[cell] = true
		}
		var fits order
		var meanings civil.Run
		for o, day := range r.dates.readings(cell) {
			fits |= o
			meanings = civil.Run{Start: min(cmp.Or(meanings.Start, day), day), End: max(meanings.End, day)}
		}
		here := new(words.NewPhrase("%q on line %d", cell, row.line))
		switch {
		case fits == 0: // another kind of date, or a bad row
			return nil
		case possible&fits == 0:
			return fault.Input("date_order", "date_order_mixed",
				"the file mixes orders of day and month: %s and %s; fix it, or choose with --date-order", *narrowedBy, *here)
		case possible&fits != possible:
			possible &= fits
			narrowedBy = here
		}
		if doubt == nil && meanings.Days() > 1 {
			doubt = here
		}
		return ctx.Err()
	})
	if err != nil {
		return 0, err
	}
	if doubt != nil && bits.OnesCount8(uint8(possible)) > 1 {
		return 0, fault.Input("date_order", "date_order_ambiguous",
			"every date fits more than one order of day and month, such as %s; say which with --date-order mdy or dmy", *doubt)
	}
	return possible & -possible, nil
}
