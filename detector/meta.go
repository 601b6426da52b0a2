package detector

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"muster/internal/board"
)

const (
	// MaxScript is how far into a script its meta is looked for. The longest script seen is 28 KB.
	MaxScript = 1 << 20
	// MaxPhases is the most phases that a group shows.
	MaxPhases = 100
	maxNest   = 16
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
	// The lexer steps past the end of its input after a stray character, by up to the length of one.
	t := tokens{lexer: js.NewLexer(parse.NewInputString(script[:min(len(script), MaxScript)] + strings.Repeat("\n", 2*utf8.UTFMax)))}
	var recent [4]string
	for t.next(); recent != [4]string{"export", "const", "meta", "="}; t.next() {
		if t.kind == js.ErrorToken {
			return Meta{}
		}
		recent = [4]string{recent[1], recent[2], recent[3], t.text}
	}
	root := t.value(0)
	meta := Meta{Name: board.Text(root.fields["name"].text)}
	for _, phase := range root.fields["phases"].items {
		title := board.Text(phase.text + phase.fields["title"].text)
		if title != "" && len(meta.Phases) < MaxPhases && !slices.Contains(meta.Phases, title) {
			meta.Phases = append(meta.Phases, title)
		}
	}
	return meta
}

// literal is a string, an array or an object. Anything else is the zero value.
type literal struct {
	text   string
	items  []literal
	fields map[string]literal
}

// tokens is a lexer that passes over white space and comments.
type tokens struct {
	lexer *js.Lexer
	kind  js.TokenType
	text  string
}

func (t *tokens) next() {
	previous := t.kind
	for {
		kind, text := t.lexer.Next()
		switch kind {
		case js.WhitespaceToken, js.LineTerminatorToken, js.CommentToken, js.CommentLineTerminatorToken:
			continue
		case js.DivToken, js.DivEqToken:
			// The lexer leaves it to its caller to say where a slash opens a regular expression.
			if js.IsPunctuator(previous) && !closes(previous) || js.IsOperator(previous) {
				kind, text = t.lexer.RegExp()
			}
		case js.ErrorToken:
			// It has text when it is a stray character, such as the # of a shebang.
			if len(text) > 0 {
				continue
			}
		}
		t.kind, t.text = kind, string(text)
		return
	}
}

func closes(kind js.TokenType) bool {
	return kind == js.CloseBraceToken || kind == js.CloseBracketToken || kind == js.CloseParenToken
}

func (t *tokens) isString() bool { return t.kind == js.StringToken || t.kind == js.TemplateToken }

// value reads up to the comma or bracket that ends the present value.
func (t *tokens) value(depth int) literal {
	var v literal
	switch {
	case depth > maxNest:
	case t.kind == js.OpenBracketToken:
		t.list(func() { v.items = append(v.items, t.value(depth+1)) })
	case t.kind == js.OpenBraceToken:
		v.fields = map[string]literal{}
		t.list(func() {
			key := t.text
			if t.isString() {
				key = unquote(key)
			}
			if t.kind != js.OpenBracketToken {
				t.next()
			}
			if t.kind != js.ColonToken {
				t.skip()
				return
			}
			t.next()
			v.fields[key] = t.value(depth + 1)
		})
	case t.isString():
		v.text = t.concatenation()
	}
	if depth > 0 && t.skip() {
		v.text = ""
	}
	return v
}

func (t *tokens) concatenation() string {
	var text strings.Builder
	for t.isString() {
		text.WriteString(unquote(t.text))
		if t.next(); t.kind != js.AddToken {
			return text.String()
		}
		t.next()
	}
	return ""
}

func (t *tokens) list(element func()) {
	for t.next(); t.kind != js.ErrorToken && !closes(t.kind); {
		if t.kind == js.CommaToken {
			t.next()
		} else {
			element()
		}
	}
	t.next()
}

// skip passes over the rest of an expression, and reports whether there was any.
func (t *tokens) skip() (skipped bool) {
	for open := 0; t.kind != js.ErrorToken && (open > 0 || t.kind != js.CommaToken && !closes(t.kind)); t.next() {
		skipped = true
		switch {
		case t.kind == js.OpenBraceToken, t.kind == js.OpenBracketToken, t.kind == js.OpenParenToken, t.kind == js.TemplateStartToken:
			open++
		case closes(t.kind), t.kind == js.TemplateEndToken:
			open--
		}
	}
	return skipped
}

// unquote decodes a string token. Escaped white space need only stay white space.
func unquote(token string) string {
	if len(token) < 2 {
		return ""
	}
	var units []uint16
	for rest := []rune(token[1 : len(token)-1]); len(rest) > 0; {
		r, size := rest[0], 1
		if r == '\\' && len(rest) > 1 {
			r, size = escape(rest)
		}
		if utf16.IsSurrogate(r) {
			units = append(units, uint16(r))
		} else if r >= 0 {
			units = utf16.AppendRune(units, r)
		}
		rest = rest[size:]
	}
	return string(utf16.Decode(units))
}

// escape decodes the escape that opens s. A line continuation gives -1.
func escape(s []rune) (r rune, size int) {
	const longest = len(`\u{10FFFF}`)
	from, to := 2, 0
	switch s[1] {
	case 'n', 'r', 't', 'v', 'f':
		return ' ', 2
	case '\n':
		return -1, 2
	case 'x':
		to, size = 4, 4
	case 'u':
		to, size = 6, 6
		if end := slices.Index(s[:min(len(s), longest)], '}'); end > 2 && s[2] == '{' {
			from, to, size = 3, end, end+1
		}
	}
	if size > 0 && size <= len(s) {
		if code, err := strconv.ParseUint(string(s[from:to]), 16, 31); err == nil {
			return rune(code), size
		}
	}
	return s[1], 2
}
