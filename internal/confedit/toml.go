package confedit

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// ParseTOML decodes a file, and names the line of a fault.
func ParseTOML[T any](content string) (T, error) {
	var v T
	err := toml.Unmarshal([]byte(strings.TrimPrefix(content, byteOrderMark)), &v)
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return v, err
}

// TOML is the text of a valid TOML file. A place in it is a list of keys, with a number for an
// element of an array. An edit of a place that is not there returns the text as it was.
type TOML string

type span struct{ start, end int }

// statement is a table's header, or a key with its value.
type statement struct {
	place []string
	// lines are the whole lines that it takes. A header has no value.
	lines, value span
}

// literal is a string, which may lie deep in a statement's value.
type literal struct {
	place []string
	span
}

// outline is where things are in a file.
type outline struct {
	statements []statement
	literals   []literal
	// offset is the length of the byte order mark, which the parser does not see.
	offset int
}

func (t TOML) outline() outline {
	body := strings.TrimPrefix(string(t), byteOrderMark)
	o := outline{offset: len(t) - len(body)}
	var parser unstable.Parser
	parser.Reset([]byte(body))
	var table []string
	lengths := arrayLengths{}
	for parser.NextExpression() {
		node := parser.Expression()
		keys, written := o.keys(node)
		var s statement
		if node.Kind == unstable.KeyValue {
			s.place = slices.Concat(table, keys)
			s.value.end = o.span(node).end
			s.value.start = s.value.end - len(strings.TrimLeft(string(t[written.end:s.value.end]), " \t="))
			written.end = s.value.end
			o.findLiterals(node.Value(), s.place)
		} else {
			table = lengths.enter(keys, node.Kind == unstable.ArrayTable)
			s.place = table
		}
		s.lines = span{max(strings.LastIndexByte(string(t[:written.start]), '\n')+1, o.offset), len(t)}
		if rest := strings.IndexByte(string(t[written.end:]), '\n'); rest >= 0 {
			s.lines.end = written.end + rest + 1
		}
		o.statements = append(o.statements, s)
	}
	return o
}

func (o *outline) span(node *unstable.Node) span {
	start := o.offset + int(node.Raw.Offset)
	return span{start, start + int(node.Raw.Length)}
}

// keys returns the parts of a dotted key, and where it is written.
func (o *outline) keys(node *unstable.Node) (keys []string, written span) {
	for parts := node.Key(); parts.Next(); {
		if keys == nil {
			written.start = o.span(parts.Node()).start
		}
		written.end = o.span(parts.Node()).end
		keys = append(keys, string(parts.Node().Data))
	}
	return keys, written
}

func (o *outline) findLiterals(value *unstable.Node, place []string) {
	if value.Kind == unstable.String {
		o.literals = append(o.literals, literal{place, o.span(value)})
		return
	}
	for i, children := 0, value.Children(); children.Next(); i++ {
		if child := children.Node(); child.Kind == unstable.KeyValue {
			keys, _ := o.keys(child)
			o.findLiterals(child.Value(), slices.Concat(place, keys))
		} else {
			o.findLiterals(child, slices.Concat(place, []string{strconv.Itoa(i)}))
		}
	}
}

// arrayLengths counts the headers of each array of tables so far.
type arrayLengths map[string]int

// enter returns the place that a header opens. A key that names an array means its last element.
func (lengths arrayLengths) enter(keys []string, newElement bool) (place []string) {
	for i, key := range keys {
		place = append(place, key)
		name := strings.Join(place, "\x00")
		if newElement && i == len(keys)-1 {
			lengths[name]++
		}
		if lengths[name] > 0 {
			place = append(place, strconv.Itoa(lengths[name]-1))
		}
	}
	return place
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
	return TOML(m.Insert(string(t), strings.Count(string(t[:header.lines.start]), "\n")+1, line))
}

// Remove takes out the key or table at place, with the keys and tables inside it. Lines of comment stay.
func (t TOML) Remove(place ...string) TOML {
	var kept strings.Builder
	from := 0
	for _, s := range t.outline().statements {
		if len(s.place) >= len(place) && slices.Equal(s.place[:len(place)], place) {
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
		if before, after, found := strings.Cut(string(t[array.start:array.end]), written); found {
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
