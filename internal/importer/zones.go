package importer

// zoneRole is never found by its name: a column of zones changes users, so it has to be asked for.
var zoneRole = role{name: "timezone"}

// takeZone gives a row's user its zone, if it has one.
func (r *Result) takeZone(row row, column int, user string) error {
	if zone := row.cell(column); zone != "" && !row.isMissing(column) {
		return r.SetZone(user, zone)
	}
	return nil
}

// useDaysOf gives a row's user its zone, and has its time read as the event counts that user's days.
func (r *reading) useDaysOf(row row, user, event string) error {
	if r.zoneColumn == noColumn && event == r.lastEvent && !r.zonesMatter {
		return nil
	}
	r.lastEvent = event
	if err := r.takeZone(row, r.zoneColumn, user); err != nil {
		return err
	}
	zone, startsAt := r.DaysOf(user, event)
	r.dates.use(days{zone: zone, startsAt: startsAt})
	return nil
}
