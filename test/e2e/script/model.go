package script

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// The answers that no script supplies.
const (
	Done       = "Done."         // after a script's last step
	Noted      = "Noted."        // to a task notification
	Unscripted = "No script."    // to a prompt without a marker
	Title      = "Scripted task" // to a request for a session title
)

// Every answer reports this usage.
const (
	InputTokens  = 1200
	OutputTokens = 50
)

// A Model is a running scripted model.
type Model struct {
	// URL has the form http://127.0.0.1:port. The endpoints lie under /v1.
	URL string

	server *httptest.Server
	serial atomic.Int64

	mu      sync.Mutex
	scripts []*Script
}

// A dialect is one vendor's wire format.
type dialect interface {
	parse(userAgent string, body []byte) (turn, error)
	// begin starts an answer, which say or call completes.
	begin(out stream, t turn)
	say(out stream, text string)
	call(out stream, c call)
}

// Start starts a model on a free loopback port.
func Start() *Model {
	m := &Model{}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", m.handler(messages{}))
	mux.Handle("POST /v1/responses", m.handler(responses{}))
	mux.Handle("POST /v1/chat/completions", m.handler(chat{}))
	mux.HandleFunc("POST /v1beta/models/", m.geminiHandler)
	m.server = httptest.NewServer(mux)
	m.URL = m.server.URL
	return m
}

// Close stops the model, dropping any request that a gate still holds.
func (m *Model) Close() {
	m.server.CloseClientConnections()
	m.server.Close()
}

// On makes steps the answer to any prompt that contains marker. Where a prompt
// has several markers the one that ends last wins, because a subagent's task
// can follow a quote of its parent's prompt; then the longest, then the newest.
func (m *Model) On(marker string, steps ...Step) *Script {
	s := &Script{marker: marker, steps: steps}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts = append(m.scripts, s)
	return s
}

func (m *Model) find(prompt string) *Script {
	m.mu.Lock()
	defer m.mu.Unlock()
	var best *Script
	bestEnd := 0
	for _, s := range m.scripts {
		start := strings.LastIndex(prompt, s.marker)
		if start < 0 {
			continue
		}
		end := start + len(s.marker)
		if best == nil || end > bestEnd || end == bestEnd && len(s.marker) >= len(best.marker) {
			best, bestEnd = s, end
		}
	}
	return best
}

func (m *Model) step(t turn) Step {
	if t.plain != "" {
		return Say(t.plain)
	}
	if s := m.find(t.Prompt); s != nil {
		return s.answer(t.Request)
	}
	return Say(Unscripted)
}

func (m *Model) handler(d dialect) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the agent hung up
		}
		t, err := d.parse(r.UserAgent(), body)
		if err != nil {
			refuse(w, http.StatusBadRequest, fmt.Sprintf("unreadable request: %v", err))
			return
		}
		t.At = time.Now()
		t.Body = string(body)
		t.Credential = r.Header.Get("X-Api-Key") + r.Header.Get("Authorization")
		if t.misses > 0 {
			time.Sleep(missPause)
		}
		step := m.step(t)
		if step.status != 0 {
			if pass(r.Context(), step.gates) {
				step.refuse(w)
			}
			return
		}

		// The answer begins ahead of the gates: Claude delays the rest of a
		// fan-out until the first agent's answer has begun.
		out := openStream(w, m.serial.Add(1))
		d.begin(out, t)
		if !pass(r.Context(), step.gates) {
			return
		}
		if step.call != nil {
			d.call(out, step.call(t.tools))
		} else {
			d.say(out, step.text)
		}
	}
}
