package localredis

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// private is the Redis that keeps its data in a folder. Any number of commands may use it at once: each holds
// a shared lock on one file, and whoever leaves last stops it. A second lock guards starting and stopping.
type private struct {
	Options
	dir, socket string
	users       *os.File
}

// Options say how to run a private Redis.
type Options struct {
	// MaxBytes is its maxmemory, if this process is the one that starts it; 0 for no limit.
	MaxBytes uint64
	// WhileLoading lets [Private] return when Redis has begun to load its data, and does not answer yet.
	WhileLoading bool
}

// Private attaches to the Redis of a data folder. It starts it if it is not running, and again if it dies.
func Private(dir string, o Options, log *slog.Logger) (*Server, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if _, err := Program(); err != nil && !listening(filepath.Join(dir, "redis.sock")) {
		return nil, err
	}
	p := &private{Options: o, dir: dir}
	if err := p.attach(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	watched := make(chan struct{})
	p.WhileLoading = false // a restart waits, to learn whether the data could be loaded
	go func() {
		defer close(watched)
		p.watch(ctx, log)
	}()
	return &Server{URL: socketURL(p.socket), Close: func() error {
		cancel()
		<-watched
		return p.exclusively(p.leave)
	}}, nil
}

func (p *private) attach() (err error) {
	if err := os.MkdirAll(p.dir, 0o700); err != nil {
		return err
	}
	p.socket, err = socketPath(p.dir)
	if err != nil {
		return err
	}
	return p.exclusively(func() error {
		p.users, err = p.lock("users.lock", syscall.LOCK_SH)
		if err != nil {
			return err
		}
		if err := p.ensureRunning(); err != nil {
			return errors.Join(err, p.users.Close())
		}
		return nil
	})
}

// socketPath returns a path to the socket in dir that fits a socket address, which holds about 100 bytes.
func socketPath(dir string) (string, error) {
	if socket := filepath.Join(dir, "redis.sock"); len(socket) <= 100 {
		return socket, nil
	}
	link := filepath.Join("/tmp", fmt.Sprintf("punchcard-%d-%.8x", os.Getuid(), sha256.Sum256([]byte(dir))))
	if err := os.Symlink(dir, link); err != nil {
		info, statErr := os.Lstat(link)
		if statErr != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
			return "", fmt.Errorf("the path of %s is too long for a socket, and no link to it can be made: %w", dir, err)
		}
	}
	return filepath.Join(link, "redis.sock"), nil
}

func (p *private) lock(name string, how int) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(p.dir, name), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (p *private) exclusively(do func() error) error {
	lock, err := p.lock("start.lock", syscall.LOCK_EX)
	if err != nil {
		return err
	}
	return errors.Join(do(), lock.Close())
}

func (p *private) ensureRunning() error {
	var exited <-chan struct{}
	logFile, logged := filepath.Join(p.dir, "redis.log"), int64(0)
	if info, err := os.Stat(logFile); err == nil {
		logged = info.Size()
	}
	if err := p.closeFilesToOthers(); err != nil {
		return err
	}
	if !listening(p.socket) {
		program, err := Program()
		if err != nil {
			return err
		}
		cmd := exec.Command(program, "--port", "0", "--unixsocket", p.socket, "--unixsocketperm", "600",
			"--dir", p.dir, "--logfile", logFile, "--pidfile", filepath.Join(p.dir, "redis.pid"),
			"--save", "", "--appendonly", "yes", "--appendfsync", "always",
			"--maxmemory", fmt.Sprint(p.MaxBytes), "--maxmemory-policy", "noeviction")
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // it may have to outlive this process
		umask := syscall.Umask(0o077)                        // which it inherits for the files that it makes
		exited, err = launch(cmd)
		syscall.Umask(umask)
		if err != nil {
			return err
		}
	}
	if err := awaitReady(p.socket, exited, p.WhileLoading); err != nil {
		if damage := p.explainDamage(logFile, logged); damage != nil {
			return damage
		}
		return fmt.Errorf("the private Redis did not start: %w; see %s", err, logFile)
	}
	return nil
}

func (p *private) watch(ctx context.Context, log *slog.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		if !listening(p.socket) {
			log.Warn("the private Redis has stopped; starting it again")
			if err := p.exclusively(p.ensureRunning); err != nil {
				log.Error("restarting the private Redis", "error", err)
			}
		}
	}
}

// leave stops the server if no other process uses it.
func (p *private) leave() error {
	defer p.users.Close()
	alone := syscall.Flock(int(p.users.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
	if !alone || !listening(p.socket) {
		return nil
	}
	// A shutdown that works sends no reply, and closes the connection once the log is on disk.
	if reply, err := say(p.socket, "SHUTDOWN", time.Minute); !errors.Is(err, io.EOF) {
		return errors.Join(fmt.Errorf("the private Redis did not stop: %q", reply), err)
	}
	return nil
}
