package model

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"muster/view"
)

// action is a line of the key table.
type action struct {
	key.Binding
	do func(*Model) tea.Cmd
}

func bind(label, description string, do func(*Model) tea.Cmd, keys ...string) action {
	return action{key.NewBinding(key.WithKeys(keys...), key.WithHelp(label, description)), do}
}

// onBoard is for a key that has no use in the history.
func onBoard(do func(*Model) tea.Cmd) func(*Model) tea.Cmd {
	return func(m *Model) tea.Cmd {
		if m.inHistory() {
			m.say("This is the history. esc goes back.")
			return nil
		}
		return do(m)
	}
}

// job is the keys that serve one purpose.
type job struct {
	title   string
	actions []action
}

// jobs lists what keys do in browsing. The help and the manual are made from it too.
func jobs() []job {
	return []job{
		{"Start and come back", []action{
			bind("n", "start an agent in a new worktree", (*Model).openStart, "n"),
			bind("↵", "focus the pane, open a task, or resume", (*Model).focus, "enter"),
			bind("A", "resume all that were cut off", onBoard((*Model).resumeAll), "A"),
			bind("H", "past sessions", (*Model).toggleHistory, "H"),
		}},
		{"Answer and talk", []action{
			bind("tab", "next that needs you", onBoard((*Model).selectNextInNeed), "tab"),
			bind("a", "answer this row's request, or the oldest", onBoard((*Model).answerSelected), "a"),
			bind("r", "send a prompt", (*Model).talkToSelected, "r"),
			bind("R", "review the diff in your editor", onSelected((*Model).review), "R"),
			bind("x", "interrupt a turn, or stop delegated work", onBoard((*Model).stop), "x"),
		}},
		{"Read", []action{
			bind("i", "open the detail page", (*Model).openDetail, "i"),
			bind("v", "diff of the card or task, in your pager", (*Model).showDiff, "v"),
			bind("p", "hide or show the overview's panel", (*Model).togglePanel, "p"),
			bind("m", "mark all results as seen", onBoard((*Model).markSeen), "m"),
		}},
		{"Land", []action{
			bind("c", "run the repository's check", onSelected((*Model).check), "c"),
			bind("L", "land the worktree, or apply tasks", onSelected((*Model).land), "L"),
			bind("X", "remove the worktree, or clean tasks", onSelected((*Model).remove), "X"),
		}},
		{"Move", []action{
			bind("j ↓", "down", func(m *Model) tea.Cmd { return m.moveCursor(1) }, "j", "down"),
			bind("k ↑", "up", func(m *Model) tea.Cmd { return m.moveCursor(-1) }, "k", "up"),
			bind("PgDn", "page down", func(m *Model) tea.Cmd { return m.moveCursor(m.pageHeight()) }, "pgdown"),
			bind("PgUp", "page up", func(m *Model) tea.Cmd { return m.moveCursor(-m.pageHeight()) }, "pgup"),
			bind("g", "first row", func(m *Model) tea.Cmd { return m.moveCursor(-m.lineCount()) }, "g", "home"),
			bind("G", "last row", func(m *Model) tea.Cmd { return m.moveCursor(m.lineCount()) }, "G", "end"),
		}},
		{"Tidy the board", []action{
			bind("space", "fold or unfold a group or a card", (*Model).toggleFold, "space"),
			bind("h ←", "fold", (*Model).fold, "h", "left"),
			bind("l →", "unfold", (*Model).unfold, "l", "right"),
			bind("z", "fold or unfold every card", (*Model).toggleCards, "z"),
			bind("/", "filter by what rows say, state or window", (*Model).startFiltering, "/"),
			bind("esc", "clear the filter", (*Model).escape, "esc"),
			bind("d", "dismiss what has ended", onBoard((*Model).dismissSelected), "d"),
			bind("D", "dismiss the card's finished groups", onBoard((*Model).dismissFinished), "D"),
			bind("u", "undo a dismissal", onBoard((*Model).undo), "u"),
		}},
		{"Get help or leave", []action{
			bind("?", "help", (*Model).openHelp, "?"),
			bind("q", "quit", func(*Model) tea.Cmd { return tea.Quit }, "q", "ctrl+c"),
		}},
	}
}

func keyTable() (actions []action) {
	for _, j := range jobs() {
		actions = append(actions, j.actions...)
	}
	return actions
}

// Keys returns the key table.
func Keys() (groups []view.KeyGroup) {
	for _, j := range jobs() {
		group := view.KeyGroup{Title: j.title}
		for _, action := range j.actions {
			group.Keys = append(group.Keys, action.Binding)
		}
		groups = append(groups, group)
	}
	return groups
}

// hint is a key as the foot of the screen names it.
func hint(label, description string) key.Binding {
	return key.NewBinding(key.WithHelp(label, description))
}

// help is the mode that shows the keys and the marks in place of the rows. Any key that does not scroll closes it.
type help struct{ pager pager }

func (m *Model) openHelp() tea.Cmd {
	m.mode = &help{}
	return nil
}

func (h *help) update(m *Model, msg tea.Msg) tea.Cmd {
	if h.pager.scroll(msg) {
		return nil
	}
	press, isKey := msg.(tea.KeyPressMsg)
	if !isKey {
		return nil
	}
	if press.String() == "ctrl+c" {
		return tea.Quit
	}
	m.closePage()
	return nil
}

func (h *help) show(m *Model, screen view.Screen) view.Screen {
	screen.Hints = []key.Binding{hint("j k", "scroll"), hint("?", "close")}
	_, height := m.theme.Body(screen)
	screen.Page = h.pager.page(m.theme.Help(Keys(), screen.Width), height)
	return screen
}
