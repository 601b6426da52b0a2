package codex

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"muster/internal/lenient"
	"muster/internal/text"
)

// maxMessage bounds one message from the daemon. The largest holds a whole turn, with the output of its commands.
const maxMessage = 64 << 20

// errNoDaemon means that nothing listens on the daemon's socket.
var errNoDaemon = errors.New("no Codex daemon is running")

// daemon is a connection to the daemon, which speaks JSON-RPC over a WebSocket on a unix socket.
// muster is one more client beside the panes. Hanging up leaves their dialogs open.
type daemon struct {
	socket *websocket.Conn
	calls  int
	// pending is the requests that the daemon has put to this client and has not since called resolved, oldest first.
	pending []message
}

// message is a request, a notification or a response, in either direction.
type message struct {
	ID     json.RawMessage `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *refusal        `json:"error,omitempty"`
}

// refusal is the daemon's error in response to a call.
type refusal struct {
	Message string `json:"message"`
}

func (r *refusal) Error() string { return text.Line(r.Message) }

// dialDaemon connects to the daemon of a Codex home. The caller must close the connection.
func dialDaemon(ctx context.Context, home string) (*daemon, error) {
	// The link's own path can be longer than a socket's may be.
	path, err := filepath.EvalSymlinks(filepath.Join(home, "app-server-control", "app-server-control.sock"))
	if err != nil {
		return nil, errNoDaemon
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	}
	client := &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
	socket, _, err := websocket.Dial(ctx, "ws://localhost/", &websocket.DialOptions{HTTPClient: client})
	if errors.Is(err, syscall.ECONNREFUSED) {
		return nil, errNoDaemon
	}
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(maxMessage)
	return &daemon{socket: socket}, nil
}

func (d *daemon) close() { _ = d.socket.CloseNow() }

// initialize must come before any other call.
func (d *daemon) initialize(ctx context.Context) error {
	// Only the experimental interface returns a single turn of a thread.
	hello := json.RawMessage(`{"clientInfo":{"name":"muster","version":"1"},"capabilities":{"experimentalApi":true}}`)
	if _, err := d.call(ctx, "initialize", hello); err != nil {
		return err
	}
	return wsjson.Write(ctx, d.socket, message{Method: "initialized"})
}

// call sends a request and returns its result.
func (d *daemon) call(ctx context.Context, method string, params any) (json.RawMessage, error) {
	encoded, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	d.calls++
	id := strconv.Itoa(d.calls)
	if err := wsjson.Write(ctx, d.socket, message{ID: json.RawMessage(id), Method: method, Params: encoded}); err != nil {
		return nil, fmt.Errorf("%s: %w", method, err)
	}
	for {
		m, err := d.receive(ctx)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", method, err)
		case m.Method != "" || string(m.ID) != id:
			continue
		case m.Error != nil:
			return nil, fmt.Errorf("%s: %w", method, m.Error)
		}
		return m.Result, nil
	}
}

// reply answers a pending request, and waits until the daemon has closed it. It does not say whose answer closed it.
func (d *daemon) reply(ctx context.Context, id json.RawMessage, result any) error {
	encoded, err := json.Marshal(result)
	if err != nil {
		return err
	}
	err = wsjson.Write(ctx, d.socket, message{ID: id, Result: encoded})
	for err == nil && slices.ContainsFunc(d.pending, hasID(id)) {
		_, err = d.receive(ctx)
	}
	return err
}

// receive reads one message, and keeps the pending requests up to date.
func (d *daemon) receive(ctx context.Context) (message, error) {
	var m message
	if err := wsjson.Read(ctx, d.socket, &m); err != nil {
		return m, err
	}
	switch {
	case m.Method == "serverRequest/resolved":
		resolved, _ := lenient.Decode[struct {
			ID json.RawMessage `json:"requestId"`
		}](m.Params)
		d.pending = slices.DeleteFunc(d.pending, hasID(resolved.ID))
	case m.Method != "" && m.ID != nil && !slices.ContainsFunc(d.pending, hasID(m.ID)):
		d.pending = append(d.pending, m)
	}
	return m, nil
}

func hasID(id json.RawMessage) func(message) bool {
	return func(m message) bool { return bytes.Equal(m.ID, id) }
}

// headlessCommand returns the subcommand for which a Codex process is no terminal program, or "".
// A profile or a folder may have the name of one.
func headlessCommand(args []string) string {
	headless := []string{"app-server", "exec", "e", "review", "queue", "mcp-server", "sandbox"}
	takesValue := []string{"-c", "--config", "-p", "--profile", "-m", "--model", "-C", "--cd", "--add-dir"}
	for i, word := range args {
		if word == "--" {
			break
		}
		isValue := i > 0 && slices.Contains(takesValue, args[i-1])
		if !isValue && slices.Contains(headless, word) {
			return word
		}
	}
	return ""
}
