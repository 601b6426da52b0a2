package proc

import "golang.org/x/sys/unix"

// Peer returns the pid at the other end of a unix socket.
func Peer(fd int) (int, error) { return unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID) }
