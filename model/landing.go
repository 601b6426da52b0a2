package model

import (
	"slices"
	"strings"
	"unicode"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/text"
	"muster/view"
)

// Lander checks, lands and removes worktrees. Its methods may block, but for Land.
type Lander interface {
	// Check starts the check of the worktree at a path.
	Check(path string) error
	Plan(board.Landing) (board.Plan, error)
	// Land returns a run in the terminal, whose Text then says what became of it.
	Land(board.Landing) Editing
	// Tidy applies or removes, and says what it did.
	Tidy(board.Landing) (string, error)
}

// landing is the mode that shows what a landing or a removal would do, before it is done.
type landing struct {
	page  view.LandingPage
	pager pager
	// asked counts the plans that were asked for. Only the last is shown.
	asked int
}

type plannedMsg struct {
	mode  *landing
	asked int
	plan  board.Plan
	err   error
}

// onSelected makes a key of what is done to a row.
func onSelected(do func(*Model, view.Row) tea.Cmd) func(*Model) tea.Cmd {
	return onBoard(func(m *Model) tea.Cmd {
		if row, ok := m.selected(); ok {
			return do(m, row)
		}
		return nil
	})
}

// whyNoWorktree says why a row's card cannot be acted on, or is "".
func (m *Model) whyNoWorktree(row view.Row) string {
	if m.Lander == nil {
		return string(cannot("do that", errOnlyWatches))
	}
	_, why := workOf(row)
	return why
}

func (m *Model) check(row view.Row) tea.Cmd {
	why := m.whyNoWorktree(row)
	if task, _ := workOf(row); task != "" {
		why = "A task's check runs when it ends."
	}
	if why != "" {
		m.say(why)
		return nil
	}
	return attempt("check", func() error { return m.Lander.Check(row.Card.Path) }, Say("Checking "+row.Card.Title()+"."))
}

// isDelegated reports whether L and X on a row are for tasks, and not for its card.
func isDelegated(row view.Row) bool {
	return row.IsTask() || row.Group != nil && row.Group.Source == board.SourceDelegated
}

// tasksOf returns one task for each worktree of a task's or a group's row. Of a group, only what is done gets applied.
func tasksOf(row view.Row, way board.Way) (tasks []string) {
	agents := []*board.Agent{row.Agent}
	if row.Agent == nil {
		agents = row.Group.Agents
	}
	seen := map[string]bool{"": true}
	for _, a := range agents {
		if !seen[a.Worktree] && (row.Agent != nil || way == board.Removing || a.State == session.Done) {
			tasks = append(tasks, a.Task)
		}
		// A later task in it may have only reviewed work that failed.
		seen[a.Worktree] = true
	}
	return tasks
}

func (m *Model) land(row view.Row) tea.Cmd {
	if isDelegated(row) {
		return m.openLanding(row, board.Applying)
	}
	return m.openLanding(row, m.way)
}

func (m *Model) remove(row view.Row) tea.Cmd { return m.openLanding(row, board.Removing) }

func (m *Model) openLanding(row view.Row, way board.Way) tea.Cmd {
	page := view.LandingPage{Landing: board.Landing{Way: way, Path: row.Card.Path}}
	page.Subject = board.Subject{Card: row.Card, Session: row.Session}
	why := m.whyNoWorktree(row)
	if why == "" && isDelegated(row) {
		page.Subject, page.Path = row.Subject(), ""
		if page.Tasks = tasksOf(row, way); len(page.Tasks) == 0 {
			why = "No task here has a worktree to " + string(way) + "."
		}
	}
	if why != "" && way != "" {
		m.say(why)
		return nil
	}
	l := &landing{page: page}
	m.mode = l
	return l.ask(m)
}

func (l *landing) ask(m *Model) tea.Cmd {
	if l.page.Way == "" {
		return nil
	}
	l.asked++
	l.page.Plan, l.page.Refusal = nil, ""
	asked, order := l.asked, l.page.Landing
	return func() tea.Msg {
		plan, err := m.Lander.Plan(order)
		return plannedMsg{l, asked, plan, err}
	}
}

func (l *landing) update(m *Model, msg tea.Msg) tea.Cmd {
	if l.pager.scroll(msg) {
		return nil
	}
	switch msg := msg.(type) {
	case plannedMsg:
		switch {
		case msg.mode != l || msg.asked != l.asked:
		case msg.err != nil:
			l.page.Refusal = sentence(text.Lines(msg.err.Error()))
		default:
			l.page.Plan = &msg.plan
		}
	case board.Snapshot:
		cards := m.screen.Snapshot.Cards
		if i := slices.IndexFunc(cards, func(c *board.Card) bool { return view.CardID(c) == view.CardID(l.page.Subject.Card) }); i >= 0 {
			l.page.Subject.Card = cards[i]
		}
	case tea.KeyPressMsg:
		return l.press(m, msg.String())
	}
	return nil
}

// sentence makes one of an error's words, unless they start with a name.
func sentence(words string) string {
	if first, _, _ := strings.Cut(words, " "); slices.Contains([]string{"it", "its", "a", "the", "this", "there", "another", "task"},
		first) {
		words = string(unicode.ToUpper(rune(words[0]))) + words[1:]
	}
	return words + "."
}

func (l *landing) hasWays() bool {
	return slices.Contains([]board.Way{board.Merging, board.Squashing, board.Proposing}, l.page.Way)
}

func (l *landing) press(m *Model, name string) tea.Cmd {
	way := map[string]board.Way{"m": board.Merging, "s": board.Squashing, "p": board.Proposing}[name]
	switch {
	case name == "ctrl+c":
		return tea.Quit
	case name == "esc", name == "q", name == "i":
		m.closePage()
	case name == "enter" && l.page.Plan != nil:
		m.closePage()
		return l.carryOut(m)
	case name == "r":
		return m.talkTo(view.RowOf(l.page.Subject))
	case name == "v":
		return m.showDiffOf(view.RowOf(l.page.Subject))
	case way != "" && l.hasWays():
		l.page.Way, m.way = way, way
		return l.ask(m)
	case name == "w" && l.hasWays():
		l.page.Keep = !l.page.Keep
		return l.ask(m)
	}
	return nil
}

func (l *landing) carryOut(m *Model) tea.Cmd {
	order := l.page.Landing
	if l.hasWays() {
		run := m.Lander.Land(order)
		return tea.Exec(run, func(err error) tea.Msg {
			if err != nil {
				return cannot("land", err)
			}
			return Say(run.Text())
		})
	}
	m.say("Working on it.")
	return func() tea.Msg {
		done, err := m.Lander.Tidy(order)
		if err != nil {
			return Say(strings.TrimSpace(done + " " + string(cannot(string(order.Way), err))))
		}
		return Say(done)
	}
}

func (l *landing) show(m *Model, screen view.Screen) view.Screen {
	screen.Hints = l.hints()
	screen.Page = &view.Page{}
	_, height := m.theme.Body(screen)
	screen.Page = l.pager.window(m.theme.Landing(l.page, screen.Width, screen.Now), height)
	return screen
}

func (l *landing) hints() (hints []key.Binding) {
	if l.page.Plan != nil {
		hints = append(hints, hint("↵", string(l.page.Way)))
	}
	if troubleOf(l.page.Subject) != "" {
		hints = append(hints, hint("r", "send the facts"))
	}
	switch {
	case !l.hasWays() || l.page.Way == board.Proposing || l.page.Plan == nil:
	case l.page.Keep:
		hints = append(hints, hint("w", "remove worktree"))
	default:
		hints = append(hints, hint("w", "keep worktree"))
	}
	return append(hints, hint("v", "diff"), hint("esc", "back"))
}

// troubleOf returns the facts with which a prompt to a row starts, or "". One that has asked something gets only its answer.
func troubleOf(s board.Subject) string {
	switch {
	case s.State().NeedsUser():
		return ""
	case s.IsTask():
		return strings.Join(board.ConflictsInWords(s.Card.TaskConflicts[s.Agent.Branch]), "\n\n")
	}
	return s.Card.Trouble()
}
