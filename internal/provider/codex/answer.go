package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"muster/internal/board"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// errOwnProcess is why a thread outside the daemon is out of reach. A hook that waited would hold back the pane's own dialog.
var errOwnProcess = errors.New("this Codex runs without its daemon, as it does with --no-daemon or -c")

// Pending implements provider.Answerer.
func (Provider) Pending(ctx context.Context, s *board.Session) ([]provider.Asked, error) {
	d, err := daemonOf(ctx, s)
	if err != nil {
		return nil, err
	}
	defer d.close()
	requests, err := d.requestsOf(ctx, s, askers(s))
	var pending []provider.Asked
	for _, r := range requests {
		pending = append(pending, r.Asked)
	}
	return pending, err
}

// Answer implements provider.Answerer.
func (Provider) Answer(ctx context.Context, s *board.Session, asked provider.Asked, a board.Answer) error {
	d, err := daemonOf(ctx, s)
	if err != nil {
		return err
	}
	defer d.close()
	requests, err := d.requestsOf(ctx, s, []string{cmp.Or(asked.Agent, s.Thread)})
	if err != nil {
		return err
	}
	// A daemon numbers its requests from 0, so the number alone could name another's after a restart.
	i := slices.IndexFunc(requests, func(r request) bool {
		return r.ID == asked.ID && r.Request.Text == asked.Request.Text && reflect.DeepEqual(r.Request.Questions, asked.Request.Questions)
	})
	if i < 0 {
		return board.ErrRequestGone
	}
	if requests[i].Why != "" {
		return errors.New(requests[i].Why)
	}
	return d.reply(ctx, requests[i].number, requests[i].result(a))
}

// daemonOf connects to the daemon that runs a session.
func daemonOf(ctx context.Context, s *board.Session) (*daemon, error) {
	if s.Record == nil || !s.Record.Shared {
		return nil, errOwnProcess
	}
	d, err := dialDaemon(ctx, cmp.Or(s.Record.Home, Provider{}.Home().Dir()))
	if err != nil {
		return nil, err
	}
	if err := d.initialize(ctx); err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

// askers returns a session's own thread, and those of its subagents that are known to ask.
func askers(s *board.Session) []string {
	threads := []string{s.Thread}
	for _, r := range s.Requests {
		if r.Agent != "" && !slices.Contains(threads, r.Agent) {
			threads = append(threads, r.Agent)
		}
	}
	return threads
}

// requestsOf returns what some of a session's threads wait for, oldest first.
func (d *daemon) requestsOf(ctx context.Context, s *board.Session, threads []string) ([]request, error) {
	loaded, err := d.threadsWith(ctx, s.Thread)
	if err != nil {
		return nil, err
	}
	threads = slices.DeleteFunc(threads, func(thread string) bool { return !slices.Contains(loaded, thread) })
	edits := map[string][]change{}
	for _, thread := range threads {
		err := d.join(ctx, thread, edits)
		// A subagent that cannot be joined, as one with no transcript, must not hide the others' requests.
		if _, refused := errors.AsType[*refusal](err); err != nil && (!refused || thread == s.Thread) {
			return nil, err
		}
	}
	var requests []request
	for _, m := range d.pending {
		r, known := readRequest(m, s.Record.Dir, edits)
		if !known || !slices.Contains(threads, r.Agent) {
			continue
		}
		if r.Agent == s.Thread {
			r.Agent = ""
		}
		requests = append(requests, r)
	}
	slices.SortStableFunc(requests, func(a, b request) int { return cmp.Compare(ordinal(a.number), ordinal(b.number)) })
	return requests, nil
}

func ordinal(number json.RawMessage) int {
	n, _ := strconv.Atoi(string(number))
	return n
}

// threadsWith lists the threads that the daemon holds, and fails unless one is among them.
// A call about any other would load it, and lock out whoever has it open.
func (d *daemon) threadsWith(ctx context.Context, thread string) ([]string, error) {
	result, err := d.call(ctx, "thread/loaded/list", struct{}{})
	if err != nil {
		return nil, err
	}
	list, err := lenient.Decode[struct{ Data []string }](result)
	if err == nil && !slices.Contains(list.Data, thread) {
		return nil, errors.New("Codex's daemon does not hold this conversation") //nolint:staticcheck // A name.
	}
	return list.Data, err
}

// resumption is the parameters of thread/resume. It names no setting, so that the thread keeps its own.
type resumption struct {
	Thread       string          `json:"threadId"`
	ExcludeTurns bool            `json:"excludeTurns"`
	Page         json.RawMessage `json:"initialTurnsPage,omitempty"`
}

// join has the daemon repeat a thread's open requests, and adds the edits that they ask about to edits, by item.
func (d *daemon) join(ctx context.Context, thread string, edits map[string][]change) error {
	params := resumption{Thread: thread, ExcludeTurns: true}
	// The requests follow the response, with no mark after the last. The response to a second call is that mark.
	for range 2 {
		if _, err := d.call(ctx, "thread/resume", params); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(d.pending, func(m message) bool { return m.Method == editApproval }) {
		return nil
	}
	// An edit is not in its request, and until it ends only this call's copy of the turn holds it.
	params.Page = json.RawMessage(`{"limit":1,"itemsView":"full"}`)
	result, err := d.call(ctx, "thread/resume", params)
	if err != nil {
		return err
	}
	// Unlike a lenient reading, this leaves no edit with a part missing.
	var resumed struct {
		InitialTurnsPage struct {
			Data []struct {
				Items []struct {
					ID      string
					Changes []change
				}
			}
		}
	}
	if err := json.Unmarshal(result, &resumed); err != nil {
		return fmt.Errorf("the edit cannot be read: %w", err)
	}
	for _, turn := range resumed.InitialTurnsPage.Data {
		for _, item := range turn.Items {
			edits[item.ID] = item.Changes
		}
	}
	return nil
}

// CheckAnswers implements Spec.CheckAnswers. It only knocks: a daemon takes its name from the first client that introduces itself.
func (p Provider) CheckAnswers(ctx context.Context) provider.Finding {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	d, err := dialDaemon(ctx, p.Home().Dir())
	if err == nil {
		d.close()
		return provider.Fine.Finding("dashboards answer requests through its daemon")
	}
	if !errors.Is(err, errNoDaemon) {
		problem := "dashboards cannot answer requests, since its daemon does not respond: " + err.Error()
		return provider.Advice.WithFix(problem, "quit Codex, run codex app-server daemon stop, and start Codex again")
	}
	// The check of the hooks reports a file that cannot be read.
	if config, _, _ := readUserConfig(); isTurnedOff(config.Features.DaemonAutoStart) {
		problem := "dashboards cannot answer requests, since features.daemon_auto_start is false in " + userConfigPath()
		return provider.Advice.WithFix(problem, "remove that setting")
	}
	return provider.Fine.Finding("dashboards will answer requests through its daemon, which starts with Codex")
}

// withoutAnswered closes one earlier request of the same agent for each answer that a dashboard has sent.
// No hook marks an approval, and the pane's title goes on asking after a subagent's request was answered elsewhere.
func withoutAnswered(r *session.Record, sent []store.Sent) *session.Record {
	var closed []session.Request
	for _, answer := range sent {
		i := slices.IndexFunc(r.Requests, func(q session.Request) bool {
			return q.Agent == answer.Thread && q.At.Before(answer.At) && !slices.Contains(closed, q)
		})
		if i >= 0 {
			closed = append(closed, r.Requests[i])
		}
	}
	return r.WithoutRequests(func(q session.Request) bool { return slices.Contains(closed, q) })
}
