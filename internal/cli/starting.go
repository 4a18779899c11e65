package cli

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/punchcard-app/punchcard/internal/httperr"
	"github.com/punchcard-app/punchcard/internal/quietlog"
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
	problem := httperr.Problem{Title: "Service Unavailable", Status: http.StatusServiceUnavailable, Detail: "Punchcard is starting; try again shortly"}
	maps.Copy(w.Header(), problem.Headers())
	w.Header().Set("Content-Type", "application/problem+json")
	w.Header().Set("Connection", "close")
	w.WriteHeader(problem.Status)
	_ = json.NewEncoder(w).Encode(problem) // the client may have left
}

// quietenLog makes the default logger count a fault that repeats. Call flush before the program ends.
func quietenLog() (flush func()) {
	handler, flags := quietlog.New(slog.Default().Handler(), time.Minute), log.Flags()
	slog.SetDefault(slog.New(handler))
	// The usual handler writes through package log, which SetDefault has just pointed back at ours.
	log.SetOutput(os.Stderr)
	log.SetFlags(flags)
	return handler.Flush
}
