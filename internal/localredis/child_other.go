//go:build !linux

package localredis

import "syscall"

// Child returns the attributes of a process that Ctrl-C does not reach.
func Child() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
