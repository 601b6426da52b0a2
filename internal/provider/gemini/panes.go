package gemini

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
)

const (
	// titleLag is how long after a hook a title may still be the old one.
	titleLag = 700 * time.Millisecond
	// quietLook is the time between looks at the title of a turn that goes as its hooks say.
	quietLook = 2500 * time.Millisecond
)

// titleState returns what a pane's title says: Working, Blocked or Idle, or "" if it is not Gemini CLI's.
func titleState(title string) session.State {
	switch {
	case strings.HasPrefix(title, "✦ "), strings.HasPrefix(title, "⏲ "):
		return session.Working
	case strings.HasPrefix(title, "✋ "):
		return session.Blocked
	case strings.HasPrefix(title, "◇ "):
		return session.Idle
	}
	return ""
}

// dialogs are looked for before a session begins and during a turn, when none of them can be a menu that the user has opened.
func dialogs() *provider.Dialogs {
	return &provider.Dialogs{Cursor: `^\s*│\s*● +\d+\. |Enter the authorization code`, Input: `Type your |^\s*▀▀▀▀`,
		Kinds: []provider.Dialog{
			{Shows: `potential loop`, Asks: "A potential loop was detected"},
			{Shows: `(?i)usage limit|quota|high demand|Keep trying`, Asks: "Usage limit reached"},
			{Shows: `Trust folder`, Asks: "Trust this folder?"},
			{Shows: `Sign in with|authorization code`, Asks: "Sign in"},
			{Shows: `Allow once`},
			{Shows: `.`, Asks: "A dialog waits in its pane"},
		}}
}

// titleReader corrects sessions by their panes' titles, which alone tell of an approval and of a ! command.
// During a turn it also looks for the dialogs that change neither the title nor anything else.
type titleReader struct {
	looks map[string]titleLook
}

// titleLook is what a title said at a time, when the session's latest event was at lastEvent.
type titleLook struct {
	state         session.State
	at, lastEvent time.Time
}

// NewPaneFinder implements Spec.NewPaneFinder.
func (Provider) NewPaneFinder() provider.PaneFinder { return &titleReader{} }

func (t *titleReader) FindPanes(sessions []provider.BoundSession, survey provider.Survey, check bool) {
	now := time.Now().UTC()
	known := t.looks
	t.looks = make(map[string]titleLook, len(sessions))
	for _, s := range sessions {
		if s.Binding.Pane.ID == "" || s.Nested {
			continue
		}
		look := known[s.ID]
		if !look.lastEvent.Equal(s.UpdatedAt) {
			look = titleLook{lastEvent: s.UpdatedAt}
		}
		if check && look.due(s, survey, now) {
			look.state = titleState(s.PaneTitle(survey))
			look.at = now
			if s.Turn == session.Working && look.state != session.Blocked && !hasOpenRequest(s) {
				s.NoticeDialog(survey, dialogs(), now)
			} else {
				s.Binding.Sighting = provider.Sighting{}
			}
		}
		t.looks[s.ID] = look
		look.correct(s)
	}
}

// due spares tmux: a session at rest costs one look, until its pane draws again.
func (l titleLook) due(s provider.BoundSession, survey provider.Survey, now time.Time) bool {
	rested := now.Sub(l.at).Abs() >= quietLook
	switch {
	case now.Sub(s.UpdatedAt).Abs() <= titleLag:
		return false
	case s.Turn != session.Working:
		return l.at.IsZero() || l.state == session.Working || rested && s.MayHaveDrawn(survey, l.at)
	}
	return rested || len(s.Requests) > 0 || l.state == session.Blocked || l.state == session.Idle || s.Dialog() != ""
}

func hasOpenRequest(s provider.BoundSession) bool {
	return slices.ContainsFunc(s.Requests, func(q session.Request) bool { return !q.At.Before(s.Binding.AnsweredBy) })
}

func (l titleLook) correct(s provider.BoundSession) {
	switch {
	case s.Turn != session.Working && l.state == session.Working:
		// The user runs a command, or one of their own hooks has refused the turn's end or has yet to decide.
		s.Record = s.Clone()
		s.Turn = session.Working
		s.Preview = ""
	case s.Turn != session.Working, s.Dialog() != "":
	case l.state == session.Idle:
		s.Record = endedUnheard(s.Record, session.Idle, "", s.UpdatedAt)
	case l.state == session.Working && len(s.Requests) > 0:
		s.Binding.AnsweredBy = s.Requests[len(s.Requests)-1].At.Add(time.Nanosecond)
	case l.state == session.Blocked && !hasOpenRequest(s):
		at := session.Latest(s.UpdatedAt, s.Binding.AnsweredBy)
		s.Record = s.Clone()
		s.Requests = append(s.Requests, session.Request{State: session.Blocked, Text: "Action required in its pane", At: at})
	}
}

// Recognizes implements Spec.Recognizes. Gemini CLI is a script, so its processes go by their runtime's name.
func (Provider) Recognizes(process proc.Info) bool {
	runtimes := []string{"node", "MainThread", "bun"}
	isRuntime := slices.ContainsFunc(runtimes, func(name string) bool { return strings.HasPrefix(process.Name, name) })
	return isRuntime && runsGemini(proc.Args(process.PID))
}

// runsGemini reports whether a runtime's script, which is its first argument that is no flag, is Gemini CLI.
func runsGemini(args []string) bool {
	for i, arg := range args {
		if i > 0 && !strings.HasPrefix(arg, "-") {
			return filepath.Base(arg) == string(Name) || strings.Contains(arg, "/@google/gemini-cli/")
		}
	}
	return false
}
