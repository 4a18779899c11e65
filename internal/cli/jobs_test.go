package cli

import (
	"context"
	"testing"
	"time"
)

func TestAJobGoesOnAfterAPanic(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	runs := 0
	job{"testing", time.Millisecond, func(context.Context) (int, error) {
		runs++
		if runs == 1 {
			panic("a bug")
		}
		stop()
		return 0, nil
	}}.repeat(ctx)
	if runs != 2 {
		t.Errorf("it ran %d times", runs)
	}
}
