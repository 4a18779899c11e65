package events

// MaxGroups is how many values a breakdown names.
const MaxGroups = 10

// GroupKind tells a real value from the two groups that come last in a breakdown.
type GroupKind string

// The kinds of group.
const (
	OneValue    GroupKind = "value"
	OtherValues GroupKind = "other"
	NoValue     GroupKind = "none"
)

// What stands in place of a value for the last two. A real value may read the same.
const (
	OtherValuesText = "(other)"
	NoValueText     = "(none)"
)
