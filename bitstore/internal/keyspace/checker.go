package keyspace

// Checker is what a check of one shard reports to.
type Checker struct {
	// Repair asks to put right what is found.
	Repair bool
	// Note reports one difference.
	Note func(format string, args ...any)
}
