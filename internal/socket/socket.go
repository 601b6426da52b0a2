// Package socket lets a muster that waits under an agent hear from a person's, and from nobody else.
//
// Each waiting process listens in a folder that only the user can enter, under a name and its pid.
package socket

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"muster/internal/proc"
	"muster/internal/store"
)

const (
	// patience bounds one exchange, unless it is allowed more.
	patience = 3 * time.Second
	// maxMessage is several times the largest request that can be shown whole.
	maxMessage = 32 << 20
	// maxSocketDir leaves room for a name in a socket's address, which has 104 bytes on macOS.
	maxSocketDir = 76
)

// Dir is in the state directory, unless that makes too long an address.
func Dir(s store.Store) string {
	if dir := s.Dir(store.Sockets); len(dir) <= maxSocketDir {
		return dir
	}
	return "/tmp/muster-" + store.Key(s.Root)
}

// checkPrivate returns an error unless only this user can enter a folder.
func checkPrivate(dir string) error {
	var stat syscall.Stat_t
	if err := syscall.Lstat(dir, &stat); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	if stat.Mode&syscall.S_IFMT != syscall.S_IFDIR || int(stat.Uid) != os.Geteuid() || stat.Mode&0o077 != 0 {
		return fmt.Errorf("%s is not a folder of yours alone", dir)
	}
	return nil
}

// Check returns an error if no process could listen.
func Check(s store.Store) error {
	listener, err := Listen(s, "probe")
	if err != nil {
		return err
	}
	return listener.Close()
}

// Listen opens this process's socket, whose file is NAME_KEY-PID. Closing it removes the file.
func Listen(s store.Store, name string) (*net.UnixListener, error) {
	dir := Dir(s)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := checkPrivate(dir); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, store.Key(name)+"-"+strconv.Itoa(os.Getpid()))
	_ = os.Remove(path) // A killed process with this pid may have left one.
	return net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
}

// List returns the paths of the sockets with a name, and removes those that killed processes have left.
func List(s store.Store, name string) (paths []string) {
	dir := Dir(s)
	if checkPrivate(dir) != nil {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		number, ours := strings.CutPrefix(entry.Name(), store.Key(name)+"-")
		pid, err := strconv.Atoi(number)
		if !ours || err != nil {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if _, alive := proc.Lookup(pid); alive {
			paths = append(paths, path)
		} else {
			_ = os.Remove(path) // The sweep tries again.
		}
	}
	return paths
}

// Accept serves each connection, side by side, until the listener is closed.
func Accept(listener *net.UnixListener, serve func(Link)) {
	for {
		conn, err := listener.AcceptUnix()
		if err != nil {
			return
		}
		go func() {
			defer func() { _ = conn.Close() }()
			serve(newLink(conn))
		}()
	}
}

// Link is one exchange of messages in JSON.
type Link struct {
	*net.UnixConn
	in *json.Decoder
}

func newLink(conn *net.UnixConn) Link {
	l := Link{conn, json.NewDecoder(io.LimitReader(conn, maxMessage))}
	l.Allow(patience)
	return l
}

// Dial connects to a socket. With no error, the caller closes the link.
func Dial(ctx context.Context, path string) (Link, error) {
	conn, err := new(net.Dialer).DialUnix(ctx, "unix", nil, &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return Link{}, err
	}
	return newLink(conn), nil
}

// Allow gives the rest of the exchange that long.
func (l Link) Allow(wait time.Duration) { _ = l.SetDeadline(time.Now().Add(wait)) } // It fails only if the link is closed.

// Send writes a message.
func (l Link) Send(message any) error { return json.NewEncoder(l).Encode(message) }

// Receive reads one.
func (l Link) Receive(message any) error { return l.in.Decode(message) }
