// Package localredis runs the Redis that Punchcard uses when it is given no URL.
package localredis

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os/exec"
	"strings"
	"time"
)

// ErrNotInstalled says that no server program is on PATH.
var ErrNotInstalled = errors.New(`neither redis-server nor valkey-server is on PATH.
Install one (apt install redis-server, or brew install redis), pass --redis URL to use your own,
or run "punchcard demo", which needs neither and keeps nothing`)

// Program returns the path of the server program.
func Program() (string, error) {
	for _, name := range []string{"redis-server", "valkey-server"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrNotInstalled
}

func socketURL(socket string) string { return (&url.URL{Scheme: "unix", Path: socket}).String() }

func listening(socket string) bool {
	conn, err := net.DialTimeout("unix", socket, time.Second)
	if err != nil {
		return false
	}
	_ = conn.Close()
	return true
}

// say sends a command without arguments and returns the first line of the reply.
func say(socket, command string, patience time.Duration) (string, error) {
	conn, err := net.DialTimeout("unix", socket, time.Second)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return "", err
	}
	if _, err := fmt.Fprintf(conn, "%s\r\n", command); err != nil {
		return "", err
	}
	line, err := bufio.NewReader(conn).ReadString('\n')
	return strings.TrimSpace(line), err
}

// launch starts cmd and returns a channel that is closed when it has exited.
func launch(cmd *exec.Cmd) (<-chan struct{}, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // its log says why
		close(exited)
	}()
	return exited, nil
}

const startPatience = 20 * time.Second

// quickLoad is always waited for, so that a small store starts whole.
const quickLoad = 500 * time.Millisecond

// awaitReady waits until the server answers, for as long as it takes to load its data unless whileLoading is set.
func awaitReady(socket string, exited <-chan struct{}, whileLoading bool) error {
	began := time.Now()
	for deadline := time.Now().Add(startPatience); time.Now().Before(deadline); {
		reply, _ := say(socket, "PING", time.Second)
		if reply == "+PONG" {
			return nil
		}
		if strings.HasPrefix(reply, "-LOADING") {
			deadline = time.Now().Add(startPatience)
		}
		if whileLoading && time.Since(began) > quickLoad && listening(socket) { // it may be too busy even to say that it loads
			return nil
		}
		select {
		case <-exited:
			return errors.New("it exited")
		case <-time.After(10 * time.Millisecond):
		}
	}
	return errors.New("it does not answer")
}
