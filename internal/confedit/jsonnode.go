package confedit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Node is a value in a document.
type Node struct {
	doc   *Document
	value *hujson.Value
	depth int
}

func (n Node) child(value *hujson.Value) Node {
	return Node{doc: n.doc, value: value, depth: n.depth + 1}
}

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
	literal, ok := n.value.Value.(hujson.Literal)
	if !ok || literal.Kind() != '"' {
		return ""
	}
	return literal.String()
}

// Keys lists an object's keys in order. One that is written twice is listed once, as Get finds only its last value.
func (n Node) Keys() []string {
	var keys []string
	listed := map[string]bool{}
	for i := range n.object().Members {
		if key := n.key(i); !listed[key] {
			listed[key] = true
			keys = append(keys, key)
		}
	}
	return keys
}

func (n Node) key(i int) string { return n.child(&n.object().Members[i].Name).Text() }

// index finds a member as JSON readers do: the last of its name.
func (n Node) index(key string) int {
	for i := range slices.Backward(n.object().Members) {
		if n.key(i) == key {
			return i
		}
	}
	return -1
}

// Get returns a member, or a node that holds nothing.
func (n Node) Get(key string) Node {
	i := n.index(key)
	if i < 0 {
		return n.child(&hujson.Value{})
	}
	return n.child(&n.object().Members[i].Value)
}

// Exists reports whether the node holds anything.
func (n Node) Exists() bool { return n.value.Value != nil }

// Elements lists an array's elements.
func (n Node) Elements() []Node {
	var all []Node
	for i := range n.array().Elements {
		all = append(all, n.child(&n.array().Elements[i]))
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

// format lays JSON out as a child of n.
func (n Node) format(text json.RawMessage) hujson.Value {
	if n.doc.newline != "" {
		var indented bytes.Buffer
		margin := strings.Repeat(n.doc.indent, n.depth+1)
		if json.Indent(&indented, text, margin, n.doc.indent) == nil {
			text = bytes.ReplaceAll(indented.Bytes(), []byte("\n"), []byte(n.doc.newline))
		}
	}
	value, _ := hujson.Parse(text) // Only the caller's own JSON comes here.
	return value
}

// Add gives an object a last member.
func (n Node) Add(key string, text json.RawMessage) {
	object := n.object()
	value := n.format(text)
	if n.doc.newline != "" {
		value.BeforeExtra = hujson.Extra(" ")
	}
	value.AfterExtra = trailingComma(n.margins())
	object.AfterExtra = n.opened(object.AfterExtra)
	name := hujson.Value{BeforeExtra: n.lineStart(n.depth + 1), Value: hujson.String(key)}
	object.Members = append(object.Members, hujson.ObjectMember{Name: name, Value: value})
}

// Append gives an array a last element.
func (n Node) Append(text json.RawMessage) {
	array := n.array()
	value := n.format(text)
	value.BeforeExtra = n.lineStart(n.depth + 1)
	value.AfterExtra = trailingComma(n.margins())
	array.AfterExtra = n.opened(array.AfterExtra)
	array.Elements = append(array.Elements, value)
}

// Delete takes a member out of an object.
func (n Node) Delete(key string) {
	i := n.index(key)
	if i < 0 {
		return
	}
	object := n.object()
	vacate(n.margins(), i, &object.AfterExtra)
	object.Members = slices.Delete(object.Members, i, i+1)
	object.AfterExtra = n.emptied(object.AfterExtra)
}

// DeleteAt takes an element out of an array.
func (n Node) DeleteAt(i int) {
	a := n.array()
	vacate(n.margins(), i, &a.AfterExtra)
	a.Elements = slices.Delete(a.Elements, i, i+1)
	a.AfterExtra = n.emptied(a.AfterExtra)
}

// SetText makes the node a string.
func (n Node) SetText(text string) { n.value.Value = hujson.String(text) }

// IsTrue reports whether the node is the literal true.
func (n Node) IsTrue() bool { return n.Exists() && n.value.Value.Kind() == 't' }

// IsFalse reports whether the node is the literal false.
func (n Node) IsFalse() bool { return n.Exists() && n.value.Value.Kind() == 'f' }
