package answer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"muster/internal/board"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/store"
	"muster/internal/text"
)

const (
	// patience bounds one exchange on a socket.
	patience = 3 * time.Second
	// maxMessage is several times the largest request that can be shown whole.
	maxMessage = 32 << 20
	// maxSocketDir leaves room for a name in a socket's address, which has 104 bytes on macOS.
	maxSocketDir = 76
)

// An exchange is an offer from the hook and then, if the dashboard answers, a verdict and a receipt.
type (
	offer struct {
		provider.Asked
		Session string `json:"session"`
		// Token is this wait's own, so that no answer passes from one request to a like one.
		Token string `json:"token"`
	}
	verdict struct {
		Token  string       `json:"token"`
		Answer board.Answer `json:"answer"`
	}
	receipt struct {
		Gone    bool   `json:"gone,omitempty"`
		Refusal string `json:"refusal,omitempty"`
	}
)

// socketDir is in the state directory, unless that makes too long an address.
func socketDir(s store.Store) string {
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

// CheckSockets returns an error if no hook could wait for an answer.
func CheckSockets(s store.Store) error {
	listener, err := listen(s, "probe")
	if err != nil {
		return err
	}
	return listener.Close()
}

// listen opens this process's socket, whose name is SESSION_KEY-PID. Closing it removes the file.
func listen(s store.Store, session string) (*net.UnixListener, error) {
	dir := socketDir(s)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := checkPrivate(dir); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, store.Key(session)+"-"+strconv.Itoa(os.Getpid()))
	_ = os.Remove(path) // A killed process with this pid may have left one.
	return net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
}

// sockets lists those of a session's hooks, and removes those that killed hooks have left.
func sockets(s store.Store, session string) (paths []string) {
	dir := socketDir(s)
	if checkPrivate(dir) != nil {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		number, ours := strings.CutPrefix(entry.Name(), store.Key(session)+"-")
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

// link is one exchange's connection.
type link struct {
	net.Conn
	in *json.Decoder
}

func newLink(conn net.Conn) link {
	_ = conn.SetDeadline(time.Now().Add(patience)) // It fails only if the connection is closed.
	return link{conn, json.NewDecoder(io.LimitReader(conn, maxMessage))}
}

func (l link) write(message any) error { return json.NewEncoder(l).Encode(message) }

// call connects to a hook and reads its offer. With no error, the caller closes the link.
func call(ctx context.Context, path string) (link, offer, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return link{}, offer{}, err
	}
	l := newLink(conn)
	var o offer
	if err := l.in.Decode(&o); err != nil {
		return link{}, offer{}, errors.Join(err, l.Close())
	}
	return l, o, nil
}

// deliver gives a verdict to the hook that listens at path.
func deliver(ctx context.Context, path string, v verdict) error {
	l, _, err := call(ctx, path)
	if err != nil {
		return board.ErrRequestGone
	}
	defer func() { _ = l.Close() }()
	var r receipt
	switch {
	case l.write(v) != nil:
		return board.ErrRequestGone
	case l.in.Decode(&r) != nil:
		return errors.New("the hook did not confirm it; see the agent's pane")
	case r.Gone:
		return board.ErrRequestGone
	case r.Refusal != "":
		return errors.New(text.Line(r.Refusal))
	}
	return nil
}

// peerOf returns the pid at the other end of a connection, as the kernel has it.
func peerOf(conn *net.UnixConn) (pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	if closed := raw.Control(func(fd uintptr) { pid, err = proc.Peer(int(fd)) }); closed != nil {
		return 0, closed
	}
	return pid, err
}
