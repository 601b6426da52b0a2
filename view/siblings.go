package view

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// siblings returns the labels of the rows beside r, its own among them.
func (r Row) siblings() []string {
	var labels []string
	switch r.Kind {
	case SessionRow:
		for _, session := range r.Card.Sessions {
			labels = append(labels, harmless(session.Title))
		}
	case GroupRow:
		for _, group := range r.Session.Groups {
			labels = append(labels, harmless(group.Name))
		}
	case AgentRow:
		agents := r.Session.Subagents
		if r.Group != nil {
			agents = r.Group.Agents
		}
		for _, agent := range agents {
			labels = append(labels, harmless(agent.Label))
		}
	}
	return labels
}

// distinct fits a label to width cells by cutting the start that it shares with its siblings, which tells none of them apart.
func (t *Theme) distinct(label string, siblings []string, width int) string {
	shown := label
	for cut := 0; cells(shown) > width; {
		// Siblings are alike if they share half of what would be seen.
		shared := len(label)
		for _, other := range siblings {
			if n := commonStart(label, other); other != label && n > cut && cells(label[cut:n]) >= width/2 {
				shared = min(shared, n)
			}
		}
		if shared == len(label) && !slices.ContainsFunc(siblings, func(other string) bool { return extends(other, label) }) {
			break
		}
		next := lastBreak(label, shared)
		if next <= cut {
			break
		}
		cut = next
		shown = t.ellipsis + strings.TrimLeft(label[cut:], " ")
	}
	return shown
}

func extends(long, short string) bool {
	return len(long) > len(short) && strings.HasPrefix(long, short)
}

// commonStart returns the length of the whole characters that two texts start with.
func commonStart(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	for n > 0 && n < len(a) && !utf8.RuneStart(a[n]) {
		n--
	}
	return n
}

// lastBreak returns where to cut a label whose first bytes are shared: at the last separator
// among them that leaves more than a number, or else a few characters before their end.
func lastBreak(label string, shared int) int {
	const leastLeft, longWord = 4, 12
	fallback, back := 0, 0
	for i := shared; i > 0 && back < longWord; back++ {
		r, size := utf8.DecodeLastRuneInString(label[:i])
		i -= size
		left := label[i+size:]
		telling := cells(left) >= leastLeft || len(left) > 1 && strings.ContainsFunc(left, unicode.IsLetter)
		if (unicode.IsPunct(r) || r == ' ') && telling {
			return i
		}
		if back == 1 {
			fallback = i
		}
	}
	return fallback
}
