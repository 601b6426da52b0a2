package claude

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// maxNest is how deep in arrays and objects a literal is read.
const maxNest = 16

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

func newTokens(script string) *tokens {
	// The lexer steps past the end of its input after a stray character, by up to the length of one.
	padding := strings.Repeat("\n", 2*utf8.UTFMax)
	return &tokens{lexer: js.NewLexer(parse.NewInputString(script + padding))}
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
		t.kind = kind
		t.text = string(text)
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
		// It is skipped below.
	case t.kind == js.OpenBracketToken:
		t.list(func() { v.items = append(v.items, t.value(depth+1)) })
	case t.kind == js.OpenBraceToken:
		v.fields = map[string]literal{}
		t.list(func() { t.property(v.fields, depth+1) })
	case t.isString():
		v.text = t.concatenation()
	}
	if depth > 0 && t.skip() {
		// The string was only the start of an expression.
		v.text = ""
	}
	return v
}

// property adds `key: value` to fields, and passes over any other member of an object.
func (t *tokens) property(fields map[string]literal, depth int) {
	key := t.text
	if t.isString() {
		key = unquote(key)
	}
	// A computed key keeps its bracket, for skip to match.
	if t.kind != js.OpenBracketToken {
		t.next()
	}
	if t.kind != js.ColonToken {
		t.skip()
		return
	}
	t.next()
	fields[key] = t.value(depth)
}

// concatenation reads strings joined by plus signs. It is "" if any part is not a string.
func (t *tokens) concatenation() string {
	var text strings.Builder
	for t.isString() {
		text.WriteString(unquote(t.text))
		t.next()
		if t.kind != js.AddToken {
			return text.String()
		}
		t.next()
	}
	return ""
}

// list reads from an opening bracket to past its closing one, and calls element at the start of each.
func (t *tokens) list(element func()) {
	t.next()
	for t.kind != js.ErrorToken && !closes(t.kind) {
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
	open := 0
	for ; t.kind != js.ErrorToken; t.next() {
		if open <= 0 && (t.kind == js.CommaToken || closes(t.kind)) {
			break
		}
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
	var digits []rune
	closingBrace := slices.Index(s[:min(len(s), longest)], '}')
	switch kind := s[1]; {
	case strings.ContainsRune("nrtvf", kind):
		return ' ', 2
	case kind == '\n':
		return -1, 2
	case kind == 'x' && len(s) >= len(`\xFF`):
		size = len(`\xFF`)
		digits = s[2:size]
	case kind == 'u' && closingBrace > 2 && s[2] == '{':
		size = closingBrace + 1
		digits = s[3:closingBrace]
	case kind == 'u' && len(s) >= len(`\uFFFF`):
		size = len(`\uFFFF`)
		digits = s[2:size]
	}
	code, err := strconv.ParseUint(string(digits), 16, 31)
	if err != nil {
		// Any other escaped character stands for itself.
		return s[1], 2
	}
	return rune(code), size
}
