package proc

import "golang.org/x/sys/unix"

// Peer returns the pid at the other end of a unix socket. It is 0 for a process that cannot be seen from here.
func Peer(fd int) (int, error) {
	credentials, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(credentials.Pid), nil
}
