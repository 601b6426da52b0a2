package model

import (
	"slices"
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/view"
)

// longestAnswer is the most characters of a typed reason or answer.
const longestAnswer = 10_000

// form is one request on the screen, and the answer so far.
type form struct {
	view.Form
	// replies has one for each question. The present question's is Reply.
	replies []board.Reply
	// number is the start of an option's number, where another digit may follow.
	number int
	// typing means that keys go into Reply.Text, which is a denial's reason if no question is asked.
	typing bool
	// afterCursor counts the typed characters after the cursor.
	afterCursor int
	// gone means that the request left while the user typed.
	gone  bool
	guard guard

	pager pager
	// lines are laid out for width.
	lines []string
	width int
	// zooms means that it is a plan which did not fit the pane.
	zooms bool
	// endInSight is true of the latest frame, and endSeen of one that the user has had before them.
	endInSight, endSeen bool
}

func newForm(ask board.Ask, dir string) *form {
	return &form{Form: view.Form{Ask: ask, Dir: dir}, replies: make([]board.Reply, max(len(ask.Questions), 1))}
}

// begin shows a request, or another of its questions, from the top and under the guard.
func (f *form) begin(m *Model, question int) tea.Cmd {
	f.replies[f.Question] = f.Reply
	*f = form{Form: view.Form{Ask: f.Ask, Dir: f.Dir, Question: question, Reply: f.replies[question]}, replies: f.replies}
	f.typing = f.Reply.Text != ""
	f.afterCursor = 0
	f.layOut(m)
	// Laying out a long request takes time, in which it was not yet on the screen.
	return f.guard.raise(m.now(), guardLasts)
}

func (f *form) layOut(m *Model) {
	f.width = m.screen.Width
	f.lines = m.theme.FormLines(f.Form, f.width)
}

// question returns the one being answered, if the request has any.
func (f *form) question() (board.Question, bool) {
	if len(f.Ask.Questions) == 0 {
		return board.Question{}, false
	}
	return f.Ask.Questions[f.Question], true
}

func (f *form) takesText() bool {
	if q, asked := f.question(); asked {
		return !q.OptionsOnly
	}
	return !f.Ask.NoReason
}

// input takes a key, a paste or the wheel. Only the ways out are exempt from the guard.
func (a *answering) input(m *Model, msg tea.Msg) tea.Cmd {
	press, isKey := msg.(tea.KeyPressMsg)
	f := a.form
	switch {
	case isKey && press.String() == "ctrl+c":
		return tea.Quit
	case isKey && press.String() == "esc":
		if f != nil && f.typing && !f.gone && a.sending == nil {
			f.typing = false
		} else {
			m.closePage()
		}
		return nil
	case f == nil:
		return nil
	}
	f.endSeen = f.endSeen || f.endInSight
	switch {
	case isKey && !f.typing && (f.isStray(press) || a.sending != nil && f.lastingKey() != "" && press.Text != ""):
		// The user is typing for another pane, or pasting.
		a.holdBack()
		return f.guard.raise(m.screen.Now, guardLasts)
	case a.sending != nil:
		return nil
	case f.guard.isUp(m.screen.Now) && isKey:
		return f.guard.raise(m.screen.Now, burstGap)
	case f.guard.isUp(m.screen.Now):
		return nil
	case f.typing:
		return a.write(m, msg)
	case f.pager.scroll(msg), !isKey:
		return nil
	}
	return a.press(m, press.String())
}

// isStray reports whether a key is a character that the form has no use for.
func (f *form) isStray(press tea.KeyPressMsg) bool {
	const formKeys = "ynt0123456789jkgGbq "
	isOffered := press.Text == f.lastingKey() || press.Text == "r" && !f.Ask.Answerable()
	return len(press.Text) > 1 || !strings.Contains(formKeys, press.Text) && !isOffered
}

// lastingKey returns the key that grants what the agent offers for the session, or "".
func (f *form) lastingKey() string {
	switch {
	case f.Ask.Lasting == "" || len(f.Ask.Questions) > 0:
		return ""
	case f.Ask.Plan != "":
		return "e"
	}
	return "s"
}

func (a *answering) press(m *Model, name string) tea.Cmd {
	f := a.form
	q, asked := f.question()
	switch {
	case name == "q":
		m.closePage()
	case name == "tab":
		return a.skip(m)
	case name == "enter" && f.number > 0:
		return a.pick(m, f.number)
	case name == "enter" && q.Multiple && f.Ask.Answerable():
		return a.reply(m)
	case name == "enter":
		if a.hasPane() {
			m.closePage()
		}
		return m.focusRow(view.RowOf(a.subject))
	case name == "r":
		return m.talkTo(view.RowOf(a.subject))
	case !f.Ask.Answerable():
	case name == f.lastingKey() && f.wasRead(m):
		return a.send(m, board.Answer{Allow: true, ForSession: true})
	case name == "n":
		return a.send(m, board.Answer{})
	case name == "t" && f.takesText():
		f.typing, f.number = true, 0
	case name == "y" && !asked && f.wasRead(m):
		return a.send(m, board.Answer{Allow: true})
	case name == "backspace" && f.number > 0:
		f.number /= 10
	case (name == "backspace" || name == "left") && f.Question > 0:
		return f.begin(m, f.Question-1)
	case len(name) == 1 && name >= "0" && name <= "9":
		number := f.number*10 + int(name[0]-'0')
		if number*10 > len(q.Options) {
			return a.pick(m, number)
		}
		f.number = number
	}
	return nil
}

// wasRead reports whether the end of the request has been on the screen, and otherwise says so.
func (f *form) wasRead(m *Model) bool {
	if !f.endSeen {
		m.say("Scroll to the end first.")
	}
	return f.endSeen
}

// pick answers with an option, or ticks it where several may be chosen.
func (a *answering) pick(m *Model, number int) tea.Cmd {
	f := a.form
	f.number = 0
	q, _ := f.question()
	option := number - 1
	switch at := slices.Index(f.Reply.Picked, option); {
	case option >= len(q.Options):
		return nil
	case !q.Multiple:
		f.Reply = board.Reply{Picked: []int{option}}
		return a.reply(m)
	case at >= 0:
		f.Reply.Picked = slices.Concat(f.Reply.Picked[:at], f.Reply.Picked[at+1:])
	default:
		f.Reply.Picked = slices.Sorted(slices.Values(append(slices.Clip(f.Reply.Picked), option)))
	}
	f.layOut(m)
	return nil
}

// reply goes on to the next question, and after the last sends all the replies.
func (a *answering) reply(m *Model) tea.Cmd {
	f := a.form
	q, _ := f.question()
	if !f.typing {
		// Words that were abandoned with esc are not on the screen.
		f.Reply.Text = ""
	}
	switch {
	case len(f.Reply.Words(q)) == 0:
		m.say("Choose an answer first.")
		return nil
	case !f.wasRead(m):
		return nil
	case f.Question+1 < len(f.replies):
		return f.begin(m, f.Question+1)
	}
	f.replies[f.Question] = f.Reply
	return a.send(m, board.Answer{Allow: true, Replies: slices.Clone(f.replies)})
}

// write takes input while a reason or an answer is typed. Keys that do not edit still scroll.
func (a *answering) write(m *Model, msg tea.Msg) tea.Cmd {
	f := a.form
	if line, edits := (typed{f.Reply.Text, f.afterCursor}).edit(msg, true); edits {
		if utf8.RuneCountInString(line.text) > longestAnswer {
			m.say("That is too long for here. Give it in the pane.")
		} else {
			f.Reply.Text = line.text
			f.afterCursor = line.after
		}
		return nil
	}
	if press, isKey := msg.(tea.KeyPressMsg); !isKey || press.String() != "enter" {
		f.pager.scroll(msg)
		return nil
	}
	q, asked := f.question()
	switch {
	case f.gone:
		m.say(requestHasGone + " Nothing was sent.")
		a.form = nil
		return a.readNext(m)
	case !asked:
		return a.send(m, board.Answer{Reason: strings.TrimSpace(f.Reply.Text)})
	case !q.Multiple:
		f.Reply.Picked = nil
	}
	return a.reply(m)
}
