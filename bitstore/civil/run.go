package civil

// Run is a range of consecutive days, with both ends included.
type Run struct {
	Start Day `json:"start"`
	End   Day `json:"end"`
}

// Days returns the length of the run.
func (r Run) Days() int {
	if r.End == 0 {
		return 0
	}
	return int(r.End-r.Start) + 1
}

// Holds reports whether day is in the run.
func (r Run) Holds(day Day) bool { return r.Start <= day && day <= r.End }
