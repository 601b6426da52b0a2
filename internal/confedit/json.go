package confedit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const (
	byteOrderMark = "\ufeff"
	emptyObject   = "{}\n"
)

// Document is a JSON file that can be edited with every other byte left in
// place. Removing what was added gives the old bytes back.
type Document struct {
	root hujson.Value
	mark bool
	// newline and indent are the file's own. Without a newline it is one line.
	newline, indent string
}

// ParseDocument reads a JSON object. An empty file is an empty object.
func ParseDocument(content []byte, comments bool) (*Document, error) {
	d := &Document{newline: "\n", indent: "  "}
	content, d.mark = bytes.CutPrefix(content, []byte(byteOrderMark))
	if isBlank(content) {
		content = []byte(emptyObject)
	}
	var err error
	if d.root, err = hujson.Parse(content); err != nil {
		return nil, fmt.Errorf("not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if !comments && !d.root.IsStandard() {
		return nil, errors.New("not valid JSON: its program accepts no comments or trailing commas")
	}
	top, ok := d.root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("not a JSON object")
	}
	if bytes.Contains(content, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if len(top.Members) > 0 {
		before := string(top.Members[0].Name.BeforeExtra)
		if i := strings.LastIndexByte(before, '\n'); i < 0 {
			d.newline, d.indent = "", ""
		} else if strings.TrimSpace(before[i:]) == "" {
			d.indent = before[i+1:]
		}
	}
	return d, nil
}

// ReadDocument reads a JSON file. A missing one is an empty object.
func ReadDocument(path string, comments bool) (*Document, error) {
	content, err := Read(path)
	if err != nil {
		return nil, err
	}
	doc, err := ParseDocument(content, comments)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return doc, nil
}

func (d *Document) bytes() []byte {
	if d.mark {
		return append([]byte(byteOrderMark), d.root.Pack()...)
	}
	return d.root.Pack()
}

// Node is a value in a document.
type Node struct {
	doc   *Document
	value *hujson.Value
	depth int
}

// Top returns the outermost object.
func (d *Document) Top() Node { return Node{d, &d.root, 0} }

func (n Node) object() *hujson.Object {
	o, _ := n.value.Value.(*hujson.Object)
	return cmp.Or(o, &hujson.Object{})
}

func (n Node) array() *hujson.Array {
	a, _ := n.value.Value.(*hujson.Array)
	return cmp.Or(a, &hujson.Array{})
}

// Empty reports whether the node has no members or elements.
func (n Node) Empty() bool { return len(n.object().Members)+len(n.array().Elements) == 0 }

// Text returns a string's value, and "" for anything else.
func (n Node) Text() string {
	if l, ok := n.value.Value.(hujson.Literal); ok && l.Kind() == '"' {
		return l.String()
	}
	return ""
}

// Keys lists an object's keys in order.
func (n Node) Keys() []string {
	var keys []string
	for i := range n.object().Members {
		keys = append(keys, Node{value: &n.object().Members[i].Name}.Text())
	}
	return keys
}

// index finds a member as JSON readers do: the last of its name.
func (n Node) index(key string) int {
	for i, name := range slices.Backward(n.Keys()) {
		if name == key {
			return i
		}
	}
	return -1
}

// Get returns a member, or a node that holds nothing.
func (n Node) Get(key string) Node {
	if i := n.index(key); i >= 0 {
		return Node{n.doc, &n.object().Members[i].Value, n.depth + 1}
	}
	return Node{n.doc, &hujson.Value{}, n.depth + 1}
}

// Exists reports whether the node holds anything.
func (n Node) Exists() bool { return n.value.Value != nil }

// Elements lists an array's elements.
func (n Node) Elements() []Node {
	var all []Node
	for i := range n.array().Elements {
		all = append(all, Node{n.doc, &n.array().Elements[i], n.depth + 1})
	}
	return all
}

// ensure returns the member key, added as blank ("{}" or "[]") if it is missing.
func (n Node) ensure(key, blank string) (Node, error) {
	if !n.Get(key).Exists() {
		n.Add(key, json.RawMessage(blank))
	}
	member := n.Get(key)
	if byte(member.value.Value.Kind()) != blank[0] {
		return member, fmt.Errorf("%q should be of the form %s", key, blank)
	}
	return member, nil
}

func (n Node) lineStart(depth int) hujson.Extra {
	return hujson.Extra(n.doc.newline + strings.Repeat(n.doc.indent, depth))
}

// format lays JSON out as a child of n.
func (n Node) format(text json.RawMessage) hujson.Value {
	var laid bytes.Buffer
	if n.doc.newline != "" && json.Indent(&laid, text, strings.Repeat(n.doc.indent, n.depth+1), n.doc.indent) == nil {
		text = bytes.ReplaceAll(laid.Bytes(), []byte("\n"), []byte(n.doc.newline))
	}
	value, _ := hujson.Parse(text) // Only the caller's own JSON comes here.
	return value
}

// opened returns the space before the closing bracket once a first child is added.
func (n Node) opened(closing hujson.Extra) hujson.Extra {
	if n.Empty() && len(closing) == 0 {
		return n.lineStart(n.depth)
	}
	return closing
}

// emptied undoes opened.
func (n Node) emptied(closing hujson.Extra) hujson.Extra {
	if n.Empty() && bytes.Equal(closing, n.lineStart(n.depth)) {
		return nil
	}
	return closing
}

// Add gives an object a last member.
func (n Node) Add(key string, text json.RawMessage) {
	o, value := n.object(), n.format(text)
	if n.doc.newline != "" {
		value.BeforeExtra = hujson.Extra(" ")
	}
	// A trailing comma belongs to the last member, and delete hands it back.
	if last := len(o.Members) - 1; last >= 0 && o.Members[last].Value.AfterExtra != nil {
		value.AfterExtra = hujson.Extra{}
	}
	o.AfterExtra = n.opened(o.AfterExtra)
	name := hujson.Value{BeforeExtra: n.lineStart(n.depth + 1), Value: hujson.String(key)}
	o.Members = append(o.Members, hujson.ObjectMember{Name: name, Value: value})
}

// Append gives an array a last element.
func (n Node) Append(text json.RawMessage) {
	a, value := n.array(), n.format(text)
	value.BeforeExtra, a.AfterExtra = n.lineStart(n.depth+1), n.opened(a.AfterExtra)
	a.Elements = append(a.Elements, value)
}

// Delete takes a member out of an object.
func (n Node) Delete(key string) {
	if i, o := n.index(key), n.object(); i >= 0 {
		last := len(o.Members) - 1
		if i == last && i > 0 && o.Members[i].Value.AfterExtra != nil && o.Members[i-1].Value.AfterExtra == nil {
			o.Members[i-1].Value.AfterExtra = hujson.Extra{}
		}
		o.Members = slices.Delete(o.Members, i, i+1)
		o.AfterExtra = n.emptied(o.AfterExtra)
	}
}

// DeleteAt takes an element out of an array.
func (n Node) DeleteAt(i int) {
	a := n.array()
	a.Elements = slices.Delete(a.Elements, i, i+1)
	a.AfterExtra = n.emptied(a.AfterExtra)
}

// SetText makes the node a string.
func (n Node) SetText(text string) { n.value.Value = hujson.String(text) }

// IsTrue reports whether the node is the literal true.
func (n Node) IsTrue() bool { return n.Exists() && n.value.Value.Kind() == 't' }
