package provider

import (
	"slices"
	"strings"
	"unicode"

	"muster/internal/session"
)

// Terminal starts an agent in front of a person.
type Terminal interface {
	// PromptArgs submit a first prompt, as text. They follow any of the user's own.
	PromptArgs(prompt string) []string
	// ComeBack returns the arguments that reopen a session's thread, with no prompt and no more access than it had,
	// and the folder in which they find it.
	ComeBack(r *session.Record) (args []string, dir string)
}

// Flags are some of a program's, with how many values each takes.
type Flags map[string]int

// ManyValues is for a flag that takes all the words up to the next one.
const ManyValues = -1

// In returns those of a command line's words that are these flags and their values.
func (f Flags) In(args []string) (kept []string) {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	wanted := 0
	for _, word := range args {
		name, _, hasValue := strings.Cut(word, "=")
		values, isOurs := f[name]
		switch {
		case isOurs && hasValue:
			wanted = 0
		case isOurs:
			wanted = values
		case wanted == 0 || strings.HasPrefix(word, "-"):
			wanted = 0
			continue
		default:
			wanted--
		}
		kept = append(kept, word)
	}
	return kept
}

// AsText puts a prefix before a prompt whose first character an agent would take for a command of its own.
func AsText(prompt, marks, prefix string) string {
	// JavaScript also trims a byte order mark.
	start := strings.TrimLeftFunc(prompt, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
	if start != "" && strings.Contains(marks, start[:1]) {
		return prefix + prompt
	}
	return prompt
}
