package confedit

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// ParseTOML decodes a file into a struct, and names the line of a fault.
func ParseTOML[T any](content string) (T, error) {
	var keys []string
	for field := range reflect.TypeFor[T]().Fields() {
		keys = append(keys, cmp.Or(field.Tag.Get("toml"), strings.ToLower(field.Name)))
	}
	var v T
	err := toml.Unmarshal([]byte(strings.TrimPrefix(TOML(content).only(keys), byteOrderMark)), &v)
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return v, err
}

// TOML is the text of a valid TOML file. A place in it is a list of keys, with a number for an
// element of an array. An edit of a place that is not there returns the text as it was.
type TOML string

// only blanks the lines of what lies under other top-level keys, since decoding takes the square of the number of tables.
// It leaves the decoder whatever has a fault to name.
func (t TOML) only(keys []string) string {
	var kept strings.Builder
	from := 0
	defined := map[string]bool{}
	for _, s := range t.outline().statements {
		name := strings.Join(s.place, "\x00")
		if defined[name] {
			return string(t)
		}
		defined[name] = true
		if !slices.Contains(keys, s.place[0]) {
			kept.WriteString(string(t[from:s.lines.start]))
			kept.WriteString(strings.Repeat("\n", strings.Count(string(t[s.lines.start:s.lines.end]), "\n")))
			from = s.lines.end
		}
	}
	return kept.String() + string(t[from:])
}

func (t TOML) find(place []string) (statement, bool) {
	for _, s := range t.outline().statements {
		if slices.Equal(s.place, place) {
			return s, true
		}
	}
	return statement{}, false
}

func (t TOML) replace(at span, text string) TOML { return t[:at.start] + TOML(text) + t[at.end:] }

// Has reports whether a table's header or a key stands at place.
func (t TOML) Has(place ...string) bool {
	_, ok := t.find(place)
	return ok
}

// Lines returns the header of the table at place, or the lines of the key there, with any comment that ends them.
func (t TOML) Lines(place ...string) string {
	s, _ := t.find(place)
	return string(t[s.lines.start:s.lines.end])
}

// SetString changes the string at place.
func (t TOML) SetString(text string, place ...string) TOML {
	for _, l := range t.outline().literals {
		if slices.Equal(l.place, place) {
			return t.replace(l.span, Quote(text))
		}
	}
	return t
}

// AddLine puts a marked line right under the header of the table at place.
func (t TOML) AddLine(m MarkedLines, line string, place ...string) TOML {
	header, ok := t.find(place)
	if !ok {
		return t
	}
	headerIndex := strings.Count(string(t[:header.lines.start]), "\n")
	return TOML(m.Insert(string(t), headerIndex+1, line))
}

// Remove takes out the key or table at place, with the keys and tables inside it. Lines of comment stay.
func (t TOML) Remove(place ...string) TOML {
	var kept strings.Builder
	from := 0
	for _, s := range t.outline().statements {
		inside := len(s.place) >= len(place) && slices.Equal(s.place[:len(place)], place)
		if inside {
			kept.WriteString(string(t[from:s.lines.start]))
			from = s.lines.end
		}
	}
	if from == len(t) && !strings.HasSuffix(string(t), "\n") {
		return TOML(trimNewline(kept.String()))
	}
	return TOML(kept.String()) + t[from:]
}

// array finds the brackets of an array that is a key's value.
func (t TOML) array(place []string) (span, bool) {
	s, ok := t.find(place)
	return s.value, ok && s.value != span{} && t[s.value.start] == '['
}

// Prepend puts items, written as TOML, at the start of the array at place. In an
// array of several lines, each gets a line of its own.
func (t TOML) Prepend(items []string, place ...string) TOML {
	array, ok := t.array(place)
	if !ok || len(items) == 0 {
		return t
	}
	at := array.start + 1
	inside := string(t[at:array.end])
	space := inside[:len(inside)-len(strings.TrimLeft(inside, " \t\r\n"))]
	return t.replace(span{at, at}, space+strings.Join(items, ","+space)+",")
}

// Append puts an item, written as TOML, at the end of the array at place.
func (t TOML) Append(item string, place ...string) TOML {
	array, ok := t.array(place)
	if !ok {
		return t
	}
	end := span{array.end - 1, array.end - 1}
	// Whether a comma is there already is for the parser to say: one may stand in a comment.
	changed := t.replace(end, ", "+item)
	if _, err := ParseTOML[struct{}](string(changed)); err == nil {
		return changed
	}
	return t.replace(end, item+",")
}

// Withdraw undoes Append, if the item is still written as it was.
func (t TOML) Withdraw(item string, place ...string) TOML {
	array, ok := t.array(place)
	if !ok {
		return t
	}
	for _, written := range []string{item + ",", ", " + item, item} {
		before, after, found := strings.Cut(string(t[array.start:array.end]), written)
		if found {
			return t.replace(array, before+after)
		}
	}
	return t
}

// Quote writes text as a TOML string.
func Quote(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			quoted.WriteString(`\` + string(r))
		case r < ' ' || r == 0x7f:
			fmt.Fprintf(&quoted, `\u%04X`, r)
		default:
			quoted.WriteRune(r)
		}
	}
	return `"` + quoted.String() + `"`
}
