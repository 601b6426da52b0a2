package model

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
)

// action is a line of the key table, which drives dispatch, the help and the manual.
type action struct {
	key.Binding
	do func(*Model) tea.Cmd
}

func bind(label, help string, do func(*Model) tea.Cmd, keys ...string) action {
	return action{key.NewBinding(key.WithKeys(keys...), key.WithHelp(label, help)), do}
}

func actions() []action {
	move := func(rows func(*Model) int) func(*Model) tea.Cmd {
		return func(m *Model) tea.Cmd {
			m.move(rows(m))
			return nil
		}
	}
	return []action{
		bind("j ↓", "down", move(func(*Model) int { return 1 }), "j", "down"),
		bind("k ↑", "up", move(func(*Model) int { return -1 }), "k", "up"),
		bind("PgDn", "page down", move((*Model).page), "pgdown"),
		bind("PgUp", "page up", move(func(m *Model) int { return -m.page() }), "pgup"),
		bind("g", "first row", move(func(m *Model) int { return -m.lines() }), "g", "home"),
		bind("G", "last row", move((*Model).lines), "G", "end"),
		bind("space", "fold or unfold", (*Model).toggle, "space"),
		bind("h ←", "fold", func(m *Model) tea.Cmd { return m.fold(false) }, "h", "left"),
		bind("l →", "unfold", func(m *Model) tea.Cmd { return m.fold(true) }, "l", "right"),
		bind("↵", "focus the pane, or open a delegated task", (*Model).focus, "enter"),
		bind("tab", "next that needs you", (*Model).next, "tab"),
		bind("/", "filter by label, worktree, provider or state", (*Model).startFilter, "/"),
		bind("esc", "clear the filter", (*Model).escape, "esc"),
		bind("d", "dismiss a group, task or exited session", (*Model).dismiss, "d"),
		bind("D", "dismiss the card's finished groups", (*Model).dismissFinished, "D"),
		bind("u", "undo a dismissal", (*Model).undo, "u"),
		bind("x", "stop delegated work", (*Model).stop, "x"),
		bind("?", "help", (*Model).toggleHelp, "?"),
		bind("q", "quit", func(*Model) tea.Cmd { return tea.Quit }, "q", "ctrl+c"),
	}
}

// Keys returns the key table.
func Keys() []key.Binding {
	var bindings []key.Binding
	for _, a := range actions() {
		bindings = append(bindings, a.Binding)
	}
	return bindings
}

func hint(keys, words string) key.Binding { return key.NewBinding(key.WithHelp(keys, words)) }

func (m *Model) hints() []key.Binding {
	if m.screen.Help != nil {
		return []key.Binding{hint("j k", "scroll"), hint("?", "close")}
	}
	if len(m.screen.Rows) == 0 {
		return []key.Binding{hint("q", "quit"), hint("?", "help")}
	}
	if r, _ := m.selected(); len(r.Active()) > 0 && r.Agent != nil {
		return []key.Binding{hint("↵", "open"), hint("x", "stop"), hint("space", "fold"), hint("?", "help")}
	} else if len(r.Active()) > 0 {
		return []key.Binding{hint("↵", "focus"), hint("x", "stop"), hint("space", "fold"), hint("?", "help")}
	}
	return []key.Binding{hint("↵", "focus"), hint("space", "fold"), hint("d", "dismiss"), hint("?", "help")}
}

func (m *Model) press(msg tea.KeyPressMsg) tea.Cmd {
	confirmed := m.confirmed
	if m.screen.Message, m.confirmed = "", nil; confirmed != nil {
		if msg.String() != "y" {
			return nil
		}
		m.say("Stopping.")
		return confirmed
	}
	if m.screen.Typing && m.typed(msg) {
		return nil
	}
	if m.screen.Help != nil && !scrollsHelp(msg) {
		return m.toggleHelp()
	}
	for _, a := range actions() {
		if key.Matches(msg, a.Binding) {
			return a.do(m)
		}
	}
	return nil
}

// scrollsHelp picks out the keys that still work while the help is open. Any other closes it.
func scrollsHelp(msg tea.KeyPressMsg) bool {
	return key.Matches(msg, key.NewBinding(key.WithKeys("j", "k", "up", "down", "pgup", "pgdown", "g", "G", "ctrl+c")))
}

func (m *Model) toggleHelp() tea.Cmd {
	if m.screen.Top = 0; m.screen.Help == nil {
		m.screen.Help = Keys()
	} else {
		m.screen.Help = nil
		m.reveal()
	}
	return nil
}
