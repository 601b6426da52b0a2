package gemini

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/join"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/tmux"
)

const (
	testThread = "0b3909ec-5f72"
	escLine    = `"type":"info","content":"Request cancelled."`
	errorLine  = `"type":"error","content":"[API Error: {\"error\":{\"message\":\"no quota\"}}]"`
	askTouch   = `"notification_type":"ToolPermission","details":{"type":"exec","command":"touch x"}`
	touch      = `"tool_name":"run_shell_command","tool_input":{"command":"touch x"}`
	review     = `"tool_name":"invoke_agent","tool_input":{"agent_name":"generalist","prompt":"Review"}`
)

// play is a session whose hooks and transcripts a test writes. It begins with a prompt, and its clock moves at each step.
type play struct {
	t      *testing.T
	dir    string
	now    time.Time
	record *session.Record
	title  string
}

func newPlay(t *testing.T) *play {
	p := &play{t: t, dir: t.TempDir(), now: time.Now().UTC().Add(-time.Minute), record: &session.Record{ID: "s"}}
	p.write(`"type":"user","content":"Go"`)
	p.hook("BeforeAgent", `"prompt":"Go"`)
	return p
}

func (p *play) leadFile() string { return filepath.Join(p.dir, "session-1-0b3909ec.jsonl") }

func (p *play) tick() time.Time {
	p.now = p.now.Add(10 * time.Millisecond)
	return p.now
}

func (p *play) hook(name, fields string) {
	const form = `{"session_id":%q,"transcript_path":%q,"cwd":"/r","hook_event_name":%q,%s}`
	payload := fmt.Sprintf(form, testThread, p.leadFile(), name, fields)
	events, err := Provider{}.Events([]byte(payload), session.Origin{})
	if err != nil {
		p.t.Fatal(err)
	}
	for _, e := range events {
		e.At = p.tick()
		Provider{}.Fold(p.record, e)
	}
}

func (p *play) write(fields string) { p.writeTo(p.leadFile(), fields) }

func (p *play) writeChild(fields string) {
	p.writeTo(filepath.Join(p.dir, testThread, "c.jsonl"), fields)
}

// writeTo appends a message. NOW in its fields stands for its time.
func (p *play) writeTo(path, fields string) {
	line := fmt.Sprintf(`{"id":"%d","timestamp":"NOW",%s}`+"\n", p.tick().UnixMilli(), fields)
	line = strings.ReplaceAll(line, "NOW", p.now.Format(time.RFC3339Nano))
	before, _ := os.ReadFile(path)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, append(before, line...), 0o600)); err != nil {
		p.t.Fatal(err)
	}
}

// titledPane is a tmux with one pane.
type titledPane struct {
	provider.Survey
	title string
}

func (s titledPane) Panes(*join.Observed) ([]tmux.Pane, error) {
	return []tmux.Pane{{Pane: board.Pane{ID: "%1"}, Title: s.title}}, nil
}

func (s titledPane) Capture(board.Pane) (screen, title string) { return "", s.title }

// row returns the session as a cold start shows it.
func (p *play) row() *board.Session {
	o := join.Observed{Record: p.record, Alive: true, Hooked: true}
	f := Provider{}.NewFollower(store.Store{Root: p.t.TempDir()})
	f.Refresh(o)
	for f.Count() {
	}
	f.Describe(&o)
	binding := &provider.Binding{Pane: board.Pane{ID: "%1"}}
	Provider{}.NewPaneFinder().FindPanes([]provider.BoundSession{{Observed: &o, Binding: binding}}, titledPane{title: p.title}, true)
	o.Record = o.WithoutRequests(func(q session.Request) bool { return q.At.Before(binding.AnsweredBy) })
	for _, s := range new(join.Joiner).Join(join.Facts{Sessions: []join.Observed{o}}, p.now).Sessions() {
		return s
	}
	p.t.Fatal("no row")
	return nil
}

func touchCall(status string) string {
	return `"type":"gemini","model":"m","toolCalls":[{"name":"run_shell_command","args":{"command":"touch x"},` +
		`"timestamp":"NOW","status":"` + status + `"}]`
}

func childAsks(p *play) {
	p.hook("BeforeTool", review)
	p.writeChild(`"type":"user","content":[{"text":"Review"}]`)
	p.writeChild(touchCall("scheduled"))
	p.hook("BeforeTool", touch)
	p.hook("Notification", askTouch)
}

func TestRows(t *testing.T) {
	for name, c := range map[string]struct {
		steps func(*play)
		want  string
	}{
		"Esc, with no title":            {func(p *play) { p.write(escLine) }, "idle "},
		"Esc that only the title shows": {func(p *play) { p.title = "◇  Ready (r)" }, "idle "},
		"an earlier turn's Esc": {func(p *play) {
			p.write(escLine)
			p.hook("BeforeAgent", `"prompt":"Again"`)
		}, "working "},
		"Esc stops subagents": {func(p *play) {
			childAsks(p)
			p.write(escLine)
		}, "idle  [stopped Shell touch x]"},
		"an error after some words": {func(p *play) {
			p.write(`"type":"gemini","model":"m","content":"Well"`)
			p.write(errorLine)
			p.hook("AfterAgent", `"prompt_response":"Well"`)
		}, "failed API Error: no quota"},
		"an error with no hook": {func(p *play) { p.write(errorLine) }, "failed API Error: no quota"},
		"an error that it gets over": {func(p *play) {
			p.write(errorLine)
			p.write(`"type":"gemini","model":"m","content":"Fine"`)
			p.hook("AfterAgent", `"prompt_response":"Fine"`)
		}, "done Fine"},
		"a command's error after the turn": {func(p *play) {
			p.hook("AfterAgent", `"prompt_response":"Fine"`)
			p.write(`"type":"error","content":"Unknown command"`)
		}, "done Fine"},
		"an empty answer": {func(p *play) { p.hook("AfterAgent", `"prompt_response":"[no response text]"`) }, "done "},
		"a refused end": {func(p *play) {
			p.hook("AfterAgent", `"prompt_response":"Fine"`)
			p.title = "✦  Working… (r)"
		}, "working "},
		"a dialog with no hook": {func(p *play) { p.title = "✋  Action Required (r)" }, "blocked Action required in its pane"},
		"an approval": {func(p *play) {
			p.hook("BeforeTool", touch)
			p.hook("Notification", askTouch)
			p.title = "⏲  Working… (r)"
		}, "working Shell touch x"},
		"an edit among other calls": {func(p *play) {
			p.hook("BeforeTool", `"tool_name":"replace","tool_input":{"file_path":"/r/a/b.go"}`)
			p.hook("BeforeTool", `"tool_name":"glob","tool_input":{"pattern":"*"}`)
			p.hook("Notification", `"notification_type":"ToolPermission","details":{"type":"edit","fileName":"b.go"}`)
			p.hook("AfterTool", `"tool_name":"glob","tool_input":{"pattern":"*"}`)
		}, "blocked Allow: replace a/b.go"},
		"a subagent asks": {childAsks, "blocked Allow: touch x [working Allow: touch x]"},
		"a subagent is refused and goes on": {func(p *play) {
			childAsks(p)
			p.writeChild(touchCall("cancelled"))
		}, "working Agent Review [working Shell touch x]"},
		"subagents with one prompt": {func(p *play) {
			p.hook("BeforeTool", review)
			p.hook("BeforeTool", review)
			p.hook("AfterTool", review+`,"tool_response":{"returnDisplay":{"state":"completed","terminateReason":"TIMEOUT"}}`)
		}, "working Agent Review [failed Ended early: TIMEOUT] [working ]"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlay(t)
			c.steps(p)
			row := p.row()
			got := fmt.Sprintf("%s %s", row.State, row.Preview)
			for _, a := range row.Subagents {
				got += fmt.Sprintf(" [%s %s]", a.State, a.Preview)
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAnErrorIsInTheRecordForAlerts(t *testing.T) {
	p := newPlay(t)
	p.write(errorLine)
	p.hook("AfterAgent", `"prompt_response":"[no response text]"`)
	if p.record.Turn != session.Failed {
		t.Errorf("the turn is %s", p.record.Turn)
	}
}

func TestEachResponseCountsOnce(t *testing.T) {
	p := newPlay(t)
	first := `"id":"a","timestamp":"2026-01-01T00:00:01Z","type":"gemini","model":"m","tokens":{"input":100,"total":110}`
	p.write(first)
	p.write(first)
	p.write(`"type":"user","content":"` + strings.Repeat("x", 2*(1<<20)) + `"`)
	p.write(`"type":"gemini","model":"m","tokens":{"input":200,"total":220}`)
	p.write(first)
	if row := p.row(); row.Usage.Tokens != 330 || row.Context.Tokens != 200 || row.Model != "m" {
		t.Errorf("usage %v, context %v, model %q", row.Usage, row.Context, row.Model)
	}
}

func TestAResumedSessionFindsItsTranscript(t *testing.T) {
	p := newPlay(t)
	p.record.Transcripts = []string{filepath.Join(p.dir, "session-2-0b3909ec.jsonl")}
	if got := leadPath(p.record); got != p.leadFile() {
		t.Errorf("got %s", got)
	}
}
