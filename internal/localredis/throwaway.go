package localredis

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/alicebob/miniredis/v2"
)

// Server is a running Redis.
type Server struct {
	URL string
	// Close stops the server, unless another process still uses it.
	Close func() error
}

// Throwaway starts a Redis that keeps nothing: a real one if it is installed, or else a stand-in.
func Throwaway() (*Server, error) {
	server, err := Real()
	if errors.Is(err, ErrNotInstalled) {
		return StandIn()
	}
	return server, err
}

// Real starts a real Redis that keeps nothing.
func Real() (*Server, error) {
	program, err := Program()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "punchcard-")
	if err != nil {
		return nil, err
	}
	socket := filepath.Join(dir, "redis.sock")
	cmd := exec.Command(program, "--port", "0", "--unixsocket", socket, "--dir", dir, "--save", "")
	cmd.SysProcAttr = Child()
	exited, err := launch(cmd)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	server := &Server{URL: socketURL(socket), Close: func() error {
		_ = cmd.Process.Kill() // fails only if it has exited
		<-exited
		return os.RemoveAll(dir)
	}}
	if err := awaitReady(socket, exited, false); err != nil {
		return nil, errors.Join(fmt.Errorf("starting %s: %w", program, err), server.Close())
	}
	return server, nil
}

// StandIn starts an imitation of Redis inside this process. It is slow, and keeps nothing.
func StandIn() (*Server, error) {
	engine, password := miniredis.NewMiniRedis(), rand.Text()
	engine.RequireAuth(password) // its port is open to the machine's other users
	if err := engine.Start(); err != nil {
		return nil, err
	}
	return &Server{URL: "redis://:" + password + "@" + engine.Addr(), Close: func() error {
		engine.Close()
		return nil
	}}, nil
}
