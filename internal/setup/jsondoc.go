package setup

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

const byteOrderMark = "\ufeff"

// document is a JSON file that can be edited with every other byte left in
// place. Removing what was added gives the old bytes back.
type document struct {
	root hujson.Value
	mark bool
	// newline and indent are the file's own. Without a newline it is one line.
	newline, indent string
}

// parseDocument reads a JSON object. An empty file is an empty object.
func parseDocument(content []byte, comments bool) (*document, error) {
	d := &document{newline: "\n", indent: "  "}
	content, d.mark = bytes.CutPrefix(content, []byte(byteOrderMark))
	if len(bytes.TrimSpace(content)) == 0 {
		content = []byte("{}\n")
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

func (d *document) bytes() []byte {
	if d.mark {
		return append([]byte(byteOrderMark), d.root.Pack()...)
	}
	return d.root.Pack()
}

// node is an object or array in a document.
type node struct {
	doc   *document
	value *hujson.Value
	depth int
}

func (d *document) top() node { return node{d, &d.root, 0} }

func (n node) object() *hujson.Object {
	o, _ := n.value.Value.(*hujson.Object)
	return cmp.Or(o, &hujson.Object{})
}

func (n node) array() *hujson.Array {
	a, _ := n.value.Value.(*hujson.Array)
	return cmp.Or(a, &hujson.Array{})
}

func (n node) empty() bool { return len(n.object().Members)+len(n.array().Elements) == 0 }

// text returns a string's value, and "" for anything else.
func (n node) text() string {
	if l, ok := n.value.Value.(hujson.Literal); ok && l.Kind() == '"' {
		return l.String()
	}
	return ""
}

func (n node) keys() []string {
	var keys []string
	for i := range n.object().Members {
		keys = append(keys, node{value: &n.object().Members[i].Name}.text())
	}
	return keys
}

// index finds a member as JSON readers do: the last of its name.
func (n node) index(key string) int {
	for i, name := range slices.Backward(n.keys()) {
		if name == key {
			return i
		}
	}
	return -1
}

// get returns a member, or a node that holds nothing.
func (n node) get(key string) node {
	if i := n.index(key); i >= 0 {
		return node{n.doc, &n.object().Members[i].Value, n.depth + 1}
	}
	return node{n.doc, &hujson.Value{}, n.depth + 1}
}

func (n node) exists() bool { return n.value.Value != nil }

func (n node) elements() []node {
	var all []node
	for i := range n.array().Elements {
		all = append(all, node{n.doc, &n.array().Elements[i], n.depth + 1})
	}
	return all
}

// ensure returns the member key, added as blank ("{}" or "[]") if it is missing.
func (n node) ensure(key, blank string) (node, error) {
	if !n.get(key).exists() {
		n.add(key, json.RawMessage(blank))
	}
	member := n.get(key)
	if byte(member.value.Value.Kind()) != blank[0] {
		return member, fmt.Errorf("%q should be of the form %s", key, blank)
	}
	return member, nil
}

func (n node) lineStart(depth int) hujson.Extra {
	return hujson.Extra(n.doc.newline + strings.Repeat(n.doc.indent, depth))
}

// format lays JSON out as a child of n.
func (n node) format(text json.RawMessage) hujson.Value {
	var laid bytes.Buffer
	if n.doc.newline != "" && json.Indent(&laid, text, strings.Repeat(n.doc.indent, n.depth+1), n.doc.indent) == nil {
		text = bytes.ReplaceAll(laid.Bytes(), []byte("\n"), []byte(n.doc.newline))
	}
	value, _ := hujson.Parse(text) // Only muster's own JSON comes here.
	return value
}

// opened returns the space before the closing bracket once a first child is added.
func (n node) opened(closing hujson.Extra) hujson.Extra {
	if n.empty() && len(closing) == 0 {
		return n.lineStart(n.depth)
	}
	return closing
}

// emptied undoes opened.
func (n node) emptied(closing hujson.Extra) hujson.Extra {
	if n.empty() && bytes.Equal(closing, n.lineStart(n.depth)) {
		return nil
	}
	return closing
}

func (n node) add(key string, text json.RawMessage) {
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

func (n node) append(text json.RawMessage) {
	a, value := n.array(), n.format(text)
	value.BeforeExtra, a.AfterExtra = n.lineStart(n.depth+1), n.opened(a.AfterExtra)
	a.Elements = append(a.Elements, value)
}

func (n node) delete(key string) {
	if i, o := n.index(key), n.object(); i >= 0 {
		if last := len(o.Members) - 1; i == last && i > 0 && o.Members[i].Value.AfterExtra != nil && o.Members[i-1].Value.AfterExtra == nil {
			o.Members[i-1].Value.AfterExtra = hujson.Extra{}
		}
		o.Members = slices.Delete(o.Members, i, i+1)
		o.AfterExtra = n.emptied(o.AfterExtra)
	}
}

func (n node) deleteAt(i int) {
	a := n.array()
	a.Elements = slices.Delete(a.Elements, i, i+1)
	a.AfterExtra = n.emptied(a.AfterExtra)
}

func (n node) setText(text string) { n.value.Value = hujson.String(text) }

func (n node) isTrue() bool { return n.exists() && n.value.Value.Kind() == 't' }
