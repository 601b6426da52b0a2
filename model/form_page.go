package model

import (
	"slices"
	"strconv"

	"charm.land/bubbles/v2/key"

	"muster/view"
)

const (
	// narrowestForm is the least width at which no line of a request is cut.
	narrowestForm = 16
	// fewestFormLines is how much of the request a low screen keeps, before its title and its choices.
	fewestFormLines = 3
)

func (a *answering) show(m *Model, screen view.Screen) view.Screen {
	screen.Hints = []key.Binding{hint("esc", "back")}
	screen.Page = &view.Page{}
	f := a.form
	if f == nil {
		return screen
	}
	if f.gone {
		screen.Message = requestHasGone + " esc goes back."
	}
	if f.width != screen.Width {
		f.layOut(m)
	}
	_, height := m.theme.Body(screen)
	title := m.theme.FormTitle(a.subject, f.Ask, max(a.index(), 0), len(a.asks), screen.Width)
	foot := a.foot(m, true)
	// The foot keeps its height when the end comes into sight, so that the end stays there.
	footHeight := max(len(foot), len(a.foot(m, false)))
	title = title[:max(min(len(title), height-footHeight-fewestFormLines), 0)]
	footHeight = max(min(footHeight, height-1), 0)

	page := f.pager.window(f.lines, height-len(title)-footHeight)
	f.zooms = f.zooms || f.Ask.Plan != "" && page.Below > 0
	f.endInSight = page.Below == 0 && height > 0 && screen.Width >= narrowestForm
	if !f.endSeen && !f.endInSight {
		foot = a.foot(m, false)
	}
	page.Lines = slices.Concat(title, page.Lines, foot[max(len(foot)-footHeight, 0):])
	screen.Page = page
	screen.Hints = append(a.hints(m, page), screen.Hints...)
	return screen
}

// foot draws what stays under the request: what is typed, and the keys that answer.
func (a *answering) foot(m *Model, read bool) []string {
	f := a.form
	lines := []string{""}
	if f.typing {
		label := "Reason"
		if _, asked := f.question(); asked {
			label = "Answer"
		}
		lines = append(lines, m.theme.FormInput(label, f.Reply.Text, f.afterCursor, f.width)...)
	}
	armed := !f.guard.isUp(m.screen.Now) && a.sending == nil
	return append(lines, m.theme.FormChoices(a.choices(read), armed, f.width)...)
}

// choices returns the keys that answer. Those that agree wait until the request has been read to its end.
func (a *answering) choices(read bool) []key.Binding {
	f := a.form
	q, asked := f.question()
	var choices []key.Binding
	offer := func(works bool, label, description string) {
		if works {
			choices = append(choices, hint(label, description))
		}
	}
	onward := "send"
	if f.Question+1 < len(f.replies) {
		onward = "next"
	}
	switch {
	case f.gone:
	case !f.Ask.Answerable():
		offer(a.subject.Session.WaitingGroup() != nil && a.subject.WhyDeaf() == "", "r", "reply")
		offer(a.hasPane(), "↵", "go to the pane")
	case f.typing:
		offer(!asked, "↵", "deny")
		offer(asked && read, "↵", onward)
		offer(asked && !read, "↓", "read on")
	case f.number > 0:
		offer(true, "↵", "pick "+strconv.Itoa(f.number))
		offer(true, "0-9", "go on")
	case asked:
		offer(!read, "space", "read on")
		offer(read && len(q.Options) == 1, "1", "pick")
		offer(read && len(q.Options) > 1, "1-"+strconv.Itoa(len(q.Options)), "pick")
		offer(read && q.Multiple, "↵", onward)
		offer(f.takesText(), "t", "type")
		offer(true, "n", "decline")
	default:
		offer(!read, "space", "read on")
		offer(read && f.Ask.Plan == "", "y", "allow once")
		offer(read && f.lastingKey() == "s", "s", "for this session")
		offer(read && f.Ask.Plan != "" && f.lastingKey() == "", "y", "approve")
		offer(read && f.lastingKey() == "e", "y", "approve, ask for edits")
		offer(read && f.lastingKey() == "e", "e", "approve, accept edits")
		offer(true, "n", "deny")
		offer(f.takesText(), "t", "reason")
	}
	return choices
}

func (a *answering) hasPane() bool { return whyNoJump(view.RowOf(a.subject)) == "" }

// hints returns the keys that do not answer.
func (a *answering) hints(m *Model, page *view.Page) []key.Binding {
	f := a.form
	q, _ := f.question()
	var hints []key.Binding
	offer := func(works bool, label, description string) {
		if works && !f.typing {
			hints = append(hints, hint(label, description))
		}
	}
	offer(page.Above+page.Below > 0, "j k", "scroll")
	offer(f.Question > 0, "←", "previous")
	offer(len(a.asks) > 1 || len(a.others(m)) > 0, "tab", "skip")
	offer(f.Ask.Answerable() && !q.Multiple && f.number == 0 && a.hasPane(), "↵", "pane")
	return hints
}
