package provider

import (
	"cmp"
	"slices"

	"muster/internal/board"
)

// maxDenied bounds the refused tool calls that are kept for one task.
const maxDenied = 50

// Progress is what a child has shown so far.
type Progress struct {
	// Dir is where the child runs, for short paths.
	Dir     string
	Thread  string
	Model   string
	Preview string
	Tokens  int
	Denied  []string
	// Answer is the child's last words, whole. They are final only if Ended is set.
	Answer  string
	Ended   bool
	Failure string
}

// Deny notes a refused tool call, once.
func (p *Progress) Deny(call string) {
	call = board.Text(call)
	if call != "" && len(p.Denied) < maxDenied && !slices.Contains(p.Denied, call) {
		p.Denied = append(p.Denied, call)
	}
}

// Say notes the child's latest words.
func (p *Progress) Say(text string) {
	p.Answer = text
	p.Preview = cmp.Or(board.Text(text), p.Preview)
}
