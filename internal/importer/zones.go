package importer

// zoneRole is never found by its name: a column of zones changes users, so it has to be asked for.
var zoneRole = role{name: "timezone"}

func (r *reading) locateZone() (err error) {
	asked, header := r.options.TimezoneColumn, r.table.header
	switch {
	case asked == "":
		r.zoneColumn = noColumn
	case header == nil:
		r.zoneColumn, err = zoneRole.at(asked, r.table.width)
	default:
		r.zoneColumn, err = zoneRole.choose(header, asked, zoneRole.candidates(r.table, header, asked))
	}
	return err
}

// useDaysOf gives a row's user its zone, and has its time read as the event counts that user's days.
func (r *reading) useDaysOf(row row, user, event string) error {
	if r.zoneColumn == noColumn && event == r.lastEvent && !r.zonesMatter {
		return nil
	}
	r.lastEvent = event
	if zone := row.cell(r.zoneColumn); zone != "" && !row.isMissing(r.zoneColumn) {
		if err := r.SetZone(user, zone); err != nil {
			return err
		}
	}
	zone, startsAt := r.DaysOf(user, event)
	r.dates.use(days{zone, startsAt})
	return nil
}
