// Package shutdown tells a request that never ends by itself, such as a stream, that the server is stopping.
package shutdown

import "context"

type key struct{}

// Context returns the base context of a server that begins to stop when begun is closed.
func Context(begun <-chan struct{}) context.Context {
	return context.WithValue(context.Background(), key{}, begun)
}

// Begun returns that channel, or nil.
func Begun(ctx context.Context) <-chan struct{} {
	begun, _ := ctx.Value(key{}).(<-chan struct{})
	return begun
}
