package confedit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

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
	text       string
	statements []statement
	literals   []literal
	// offset is the length of the byte order mark, which the parser does not see.
	offset int
}

func (t TOML) outline() outline {
	mark, body := splitByteOrderMark(string(t))
	o := outline{text: string(t), offset: len(mark)}
	var parser unstable.Parser
	parser.Reset([]byte(body))
	var table []string
	lengths := arrayLengths{}
	for parser.NextExpression() {
		node := parser.Expression()
		keys, keySpan := o.keys(node)
		if node.Kind != unstable.KeyValue {
			table = lengths.enter(keys, node.Kind == unstable.ArrayTable)
			o.statements = append(o.statements, statement{place: table, lines: o.wholeLines(keySpan)})
			continue
		}
		place := slices.Concat(table, keys)
		end := o.span(node).end
		value := strings.TrimLeft(o.text[keySpan.end:end], " \t=")
		o.statements = append(o.statements, statement{
			place: place,
			lines: o.wholeLines(span{keySpan.start, end}),
			value: span{end - len(value), end},
		})
		o.findLiterals(node.Value(), place)
	}
	return o
}

// wholeLines widens a span to the start of its first line and the end of its last.
func (o *outline) wholeLines(inner span) span {
	start := strings.LastIndexByte(o.text[:inner.start], '\n') + 1
	lines := span{max(start, o.offset), len(o.text)}
	toLineEnd := strings.IndexByte(o.text[inner.end:], '\n')
	if toLineEnd >= 0 {
		lines.end = inner.end + toLineEnd + 1
	}
	return lines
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
		child := children.Node()
		if child.Kind == unstable.KeyValue {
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
