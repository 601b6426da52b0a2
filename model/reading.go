package model

import (
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/internal/session"
	"muster/view"
)

// reading is the mode that shows one row's detail in place of the rows.
type reading struct {
	subject board.Subject
	// gone means that the row has left the board. Its page stays until the user leaves it.
	gone  bool
	pager pager
	// links are those of the sheet last shown. chosen is the index of the one under the cursor, or -1.
	links  []view.Link
	chosen int
	// earlier means that the page has the earlier turns, and seeksEarlier that it has yet to scroll to them.
	earlier, seeksEarlier bool
	// back is the page that led to this one, if any did.
	back *reading
}

// titleLines is how much of the page the title takes.
const titleLines = 1

func (m *Model) openDetail() tea.Cmd {
	if row, ok := m.selected(); ok && row.Kind == view.LeftCardRow {
		return m.openLanding(row, "")
	} else if ok {
		m.mode = &reading{subject: row.Subject(), chosen: -1}
		// The panel's sheet may be there already, and only a reading marks the result.
		m.follower.subject = board.Subject{}
	}
	return nil
}

// showEarlier adds a session's earlier turns to its page, or takes them off again.
func (r *reading) showEarlier(m *Model) {
	if !hasTurns(r.subject) {
		return
	}
	r.earlier = !r.earlier
	r.seeksEarlier = r.earlier
	m.follower.reads = max(m.follower.reads, 1)
	m.follower.resting = false
}

func hasTurns(s board.Subject) bool { return s.Group == nil && s.Agent == nil && s.Card.Host == "" }

func (r *reading) update(m *Model, msg tea.Msg) tea.Cmd {
	if r.pager.scroll(msg) {
		return nil
	}
	switch msg := msg.(type) {
	case board.Snapshot:
		r.refresh(m)
	case sheetMsg:
		if msg.id == r.subject.FullID() && !r.gone {
			return m.markRead(msg.detail.Subject)
		}
	case tea.MouseClickMsg:
		r.click(m, msg)
	case tea.KeyPressMsg:
		return r.press(m, msg)
	}
	return nil
}

func (r *reading) press(m *Model, msg tea.KeyPressMsg) tea.Cmd {
	switch msg.String() {
	case "tab":
		r.step(m, 1)
	case "shift+tab":
		r.step(m, -1)
	case "enter":
		if r.hasChoice() {
			r.openChosen(m)
			return nil
		}
		return r.act(m, (*Model).focusRow)
	case "a":
		return r.act(m, (*Model).answerRow)
	case "r":
		return r.act(m, (*Model).talkTo)
	case "R":
		return r.act(m, (*Model).review)
	case "v":
		return r.act(m, (*Model).showDiffOf)
	case "c":
		return r.act(m, (*Model).check)
	case "L":
		return r.act(m, (*Model).land)
	case "X":
		return r.act(m, (*Model).remove)
	case "e":
		r.showEarlier(m)
	case "l", "right":
		r.openChosen(m)
	case "esc", "h", "left", "backspace":
		r.goBack(m)
	case "i", "q":
		m.closePage()
	case "ctrl+c":
		return tea.Quit
	}
	return nil
}

// act does to the page's row what a key does to the selected one.
func (r *reading) act(m *Model, action func(*Model, view.Row) tea.Cmd) tea.Cmd {
	if r.gone {
		m.say(rowHasGone)
		return nil
	}
	return action(m, view.RowOf(r.subject))
}

const rowHasGone = "This row has left the board. esc goes back."

// followsWork reports whether a page is open on a row that works.
func (m *Model) followsWork() bool {
	page, open := m.mode.(*reading)
	return open && !page.gone && page.subject.State() == session.Working
}

// refresh finds the page's row in the latest snapshot.
func (r *reading) refresh(m *Model) {
	subject, found := findSubject(m.screen.Snapshot, r.subject.FullID())
	if found {
		r.subject = subject
	}
	r.gone = !found
}

func findSubject(snapshot board.Snapshot, fullID string) (board.Subject, bool) {
	for subject := range snapshot.Subjects() {
		if subject.FullID() == fullID {
			return subject, true
		}
	}
	return board.Subject{}, false
}

func (r *reading) goBack(m *Model) {
	if r.back == nil {
		m.closePage()
		return
	}
	r.back.refresh(m)
	m.mode = r.back
}

// hasChoice reports whether a link is chosen. One that has scrolled away is not, so that enter never acts on something unseen.
func (r *reading) hasChoice() bool { return r.chosen >= 0 && r.pager.inSight(r.links[r.chosen].Line) }

// step chooses the next link, or the one before. On an agent's page it goes to that neighbour's page.
func (r *reading) step(m *Model, direction int) {
	switch {
	case len(r.links) > 0:
		r.choose(direction)
	case r.back != nil && len(r.back.links) > 0:
		r.back.choose(direction)
		r.back.openChosen(m)
	}
}

// choose moves from the chosen link, or else starts at the first one that has not scrolled by.
func (r *reading) choose(direction int) {
	count := len(r.links)
	if r.hasChoice() {
		r.chosen = (r.chosen + direction + count) % count
	} else {
		r.chosen = slices.IndexFunc(r.links, func(link view.Link) bool { return link.Line >= r.pager.top })
		if r.chosen < 0 {
			r.chosen = count - 1
		}
	}
	r.pager.reveal(r.links[r.chosen].Line)
}

func (r *reading) openChosen(m *Model) {
	if !r.hasChoice() {
		return
	}
	subject, found := findSubject(m.screen.Snapshot, r.links[r.chosen].ID)
	if !found {
		m.say(rowHasGone)
		return
	}
	m.mode = &reading{subject: subject, chosen: -1, back: r}
}

// click chooses a link, and opens the one that is chosen already.
func (r *reading) click(m *Model, msg tea.MouseClickMsg) {
	first, _ := m.theme.Body(m.shown())
	line := r.pager.top + msg.Y - first - titleLines
	index := slices.IndexFunc(r.links, func(link view.Link) bool { return link.Line == line })
	switch {
	case msg.Button != tea.MouseLeft || index < 0 || !r.pager.inSight(line):
	case index == r.chosen:
		r.openChosen(m)
	default:
		r.chosen = index
	}
}

// setLinks keeps the cursor on its row when a new sheet moves the links. A failure has two, so the same place comes first.
func (r *reading) setLinks(links []view.Link) {
	if r.chosen >= 0 {
		isChosen := func(link view.Link) bool { return link.ID == r.links[r.chosen].ID }
		if r.chosen >= len(links) || !isChosen(links[r.chosen]) {
			r.chosen = slices.IndexFunc(links, isChosen)
		}
	}
	r.links = links
}

func (r *reading) show(m *Model, screen view.Screen) view.Screen {
	screen.Hints = []key.Binding{hint("esc", "back")}
	if r.gone && screen.Message == "" {
		screen.Message = rowHasGone
	}
	screen.Page = &view.Page{}
	// Until the sheet is read, the page keeps its place and its choice.
	if sheet := m.follower.sheetOf(r.subject); len(sheet.Lines) > 0 {
		_, height := m.theme.Body(screen)
		r.setLinks(sheet.Links)
		if r.seeksEarlier && sheet.Earlier > 0 {
			r.seeksEarlier = false
			r.pager.top = sheet.Earlier
		}
		screen.Page = r.pager.window(sheet.Lines, height-titleLines)
	}
	lines := slices.Concat([]string{m.theme.SheetTitle(r.subject, screen.Width)}, screen.Page.Lines)
	if len(screen.Page.Lines) > 0 && r.hasChoice() {
		at := titleLines + r.links[r.chosen].Line - r.pager.top
		lines[at] = m.theme.Chosen(lines[at])
	}
	screen.Page.Lines = lines
	screen.Hints = append(r.hints(m, screen.Page), screen.Hints...)
	return screen
}

// hints offers only what works on this page.
func (r *reading) hints(m *Model, page *view.Page) []key.Binding {
	var hints []key.Binding
	switch {
	case r.gone || !asksUser(r.subject):
	case m.Desk.Reaches(r.subject):
		hints = append(hints, hint("a", "answer"))
	default:
		hints = append(hints, hint("a", "read"))
	}
	switch {
	case r.hasChoice():
		hints = append(hints, hint("↵", "open"), hint("tab", "next"))
	case len(r.links) > 0:
		hints = append(hints, hint("tab", "agents"))
	case r.back != nil && len(r.back.links) > 1:
		hints = append(hints, hint("tab", "next"))
	}
	if page.Above+page.Below > 0 {
		hints = append(hints, hint("j k", "scroll"))
	}
	row := view.RowOf(r.subject)
	if !r.hasChoice() && whyNoJump(row) == "" {
		hints = append(hints, hint("↵", jumpVerb(row)))
	}
	if !r.gone && listenerOf(row).WhyDeaf() == "" {
		hints = append(hints, hint("r", "reply"))
	}
	if hasDiff(row) {
		hints = append(hints, hint("v", "diff"))
	}
	if hasTurns(r.subject) && !r.earlier {
		hints = append(hints, hint("e", "earlier"))
	}
	return hints
}
