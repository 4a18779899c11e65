package cli

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/punchcard-app/punchcard/internal/httperr"
	"github.com/punchcard-app/punchcard/web"
)

// quickStart is how long requests may wait for a server that is starting.
const quickStart = time.Second

// answerWhileStarting gives 503 on a listener until stop is called, so that a slow start leaves no request hanging.
func answerWhileStarting(ctx context.Context, listener net.Listener) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var answering sync.WaitGroup
	answering.Go(func() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(quickStart):
		}
		// Serving closes its listener, so it gets a copy.
		file, err := listener.(*net.TCPListener).File()
		if err != nil {
			return
		}
		duplicate, err := net.FileListener(file)
		if errors.Join(err, file.Close()) == nil {
			_ = web.Serve(ctx, duplicate, http.HandlerFunc(stillStarting)) // requests then wait, as they would without it
		}
	})
	return func() {
		cancel()
		answering.Wait()
	}
}

func stillStarting(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Connection", "close")
	const detail = "Punchcard is starting; try again shortly"
	httperr.Problem{
		Title:   "Service Unavailable",
		Status:  http.StatusServiceUnavailable,
		Code:    "redis_unavailable",
		Detail:  detail,
		Message: detail,
	}.Send(w)
}
