package claude

import (
	"github.com/tdewolff/parse/v2/js"

	"muster/detector"
	"muster/internal/text"
)

const (
	// MaxScript is how far into a script its meta is looked for. The longest script seen is 28 KB.
	MaxScript = 1 << 20
)

// Meta is what a workflow script declares about itself.
type Meta struct {
	Name   string
	Phases []string
}

// ParseMeta reads `export const meta = {…}` from a script without running any
// of it. What is not a plain literal is left empty, and a script that is cut
// short gives what came before the cut.
func ParseMeta(script string) Meta {
	t := newTokens(script[:min(len(script), MaxScript)])
	if !skipToMeta(t) {
		return Meta{}
	}
	root := t.value(0)
	meta := Meta{Name: text.Line(root.fields["name"].text)}
	for _, phase := range root.fields["phases"].items {
		title := text.Line(phase.text + phase.fields["title"].text)
		if title != "" && len(meta.Phases) < detector.MaxPhases {
			meta.Phases = append(meta.Phases, title)
		}
	}
	return meta
}

// skipToMeta moves to the token after `export const meta =`, and reports whether the script has those words.
func skipToMeta(t *tokens) bool {
	declaration := [4]string{"export", "const", "meta", "="}
	var recent [4]string
	t.next()
	for recent != declaration {
		if t.kind == js.ErrorToken {
			return false
		}
		recent = [4]string{recent[1], recent[2], recent[3], t.text}
		t.next()
	}
	return true
}
