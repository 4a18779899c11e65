package localredis

import "syscall"

// Child returns the attributes of a process that Ctrl-C does not reach, and that ends with this one.
func Child() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
