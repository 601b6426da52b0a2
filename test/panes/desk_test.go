package panes

import (
	"testing"

	"muster/test/stage"
)

// desk is a server with two clients: mine on "work", which has three windows, and theirs on "aside".
type desk struct {
	*stage.Stage
	mine, theirs *stage.Client
}

func newDesk(t *testing.T) desk {
	s := stage.New(t)
	s.Tmux("new-session", "-d", "-s", "aside", "cat")
	for _, window := range []string{"work:1", "work:2"} {
		s.Tmux("new-window", "-d", "-t", window, "cat")
	}
	d := desk{s, s.Attach("work"), s.Attach("aside")}
	t.Setenv("TMUX", s.Socket+","+s.Format("work:", "#{pid}")+",0")
	s.Tmux("unbind-key", "g") // tmux 3.8 binds it.
	s.Run("muster", "install", "tmux")
	return d
}

func (d desk) agent(session, title string, events ...string) *stage.Agent {
	a := d.AgentInPane(stage.Claude, session)
	for _, event := range append([]string{"UserPromptSubmit"}, events...) {
		a.Event(event, `"prompt":"`+title+`"`)
	}
	return a
}

// press presses a key after the prefix, once what the last one started has ended.
func (d desk) press(key string) {
	d.Until("tmux has no jobs", func() bool { return d.Tmux("show-messages", "-J") == "" })
	d.mine.Keys("C-b", key)
}

func (d desk) arrives(pane string) {
	d.T.Helper()
	d.Until("my client shows "+pane, func() bool { return d.mine.Pane() == pane })
}
