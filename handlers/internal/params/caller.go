package params

// Caller is the key that a request was sent with.
type Caller struct {
	Authorization string `header:"Authorization" hidden:"true"`
}
