package confedit

import (
	"bytes"
	"errors"
	"fmt"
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
	root             hujson.Value
	hasByteOrderMark bool
	// newline and indent are the file's own. Without a newline it is one line.
	newline, indent string
}

// ParseDocument reads a JSON object. An empty file is an empty object.
func ParseDocument(content []byte, comments bool) (*Document, error) {
	content, hasMark := bytes.CutPrefix(content, []byte(byteOrderMark))
	if isBlank(content) {
		content = []byte(emptyObject)
	}
	// The parser takes a line comment only with its line's end, which the last line may lack.
	root, err := hujson.Parse(append(bytes.Clone(content), '\n'))
	if err != nil {
		return nil, fmt.Errorf("not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	root.AfterExtra = bytes.TrimSuffix(root.AfterExtra, []byte("\n"))
	if !comments && !root.IsStandard() {
		return nil, errors.New("not valid JSON: its program accepts no comments or trailing commas")
	}
	top, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("not a JSON object")
	}
	doc := &Document{root: root, hasByteOrderMark: hasMark, newline: newlineOf(string(content)), indent: "  "}
	if len(top.Members) > 0 {
		doc.adoptLayout(string(top.Members[0].Name.BeforeExtra))
	}
	return doc, nil
}

// adoptLayout takes the indent from the space before the first key.
func (d *Document) adoptLayout(beforeKey string) {
	lineBreak := strings.LastIndexByte(beforeKey, '\n')
	if lineBreak < 0 {
		d.newline = ""
		d.indent = ""
		return
	}
	indent := beforeKey[lineBreak+1:]
	if strings.TrimSpace(indent) == "" {
		d.indent = indent
	}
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
	if d.hasByteOrderMark {
		return append([]byte(byteOrderMark), d.root.Pack()...)
	}
	return d.root.Pack()
}

// Top returns the outermost object.
func (d *Document) Top() Node { return Node{doc: d, value: &d.root} }

// At returns what is at place, a list of keys, or a node that holds nothing.
func (d *Document) At(place ...string) Node {
	n := d.Top()
	for _, key := range place {
		n = n.Get(key)
	}
	return n
}

func isBlank(content []byte) bool {
	return len(bytes.TrimSpace(bytes.TrimPrefix(content, []byte(byteOrderMark)))) == 0
}
