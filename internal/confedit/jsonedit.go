package confedit

import (
	"bytes"
	"slices"
	"strings"
)

// JSONFile is a file that holds a JSON object.
type JSONFile struct {
	Path string
	// Comments means that its program accepts comments and trailing commas.
	Comments bool
	// Locked means that its program saves it while holding the directory Path.lock.
	Locked bool
}

// JSONEdit is a JSON file being changed. A place in it is a list of keys.
type JSONEdit struct {
	*Document
	receipt *receipt
}

// Open returns the container at place, whose blank form is "{}" or "[]", and makes what is missing.
func (e *JSONEdit) Open(blank string, place ...string) (Node, error) {
	n := e.Top()
	for i, key := range place {
		form := "{}"
		if i == len(place)-1 {
			form = blank
		}
		member := n.Get(key)
		if member.Exists() && member.Empty() {
			e.noteEmpty(place[:i+1])
		}
		var err error
		n, err = n.ensure(key, form)
		if err != nil {
			return n, err
		}
	}
	return n, nil
}

func (e *JSONEdit) noteEmpty(place []string) {
	e.receipt.Empty = append(e.receipt.Empty, strings.Join(place, "/"))
}

func (e *JSONEdit) wasEmpty(place []string) bool {
	return slices.Contains(e.receipt.Empty, strings.Join(place, "/"))
}

// Tidy removes the container at place, and those around it, as far as they are now empty and Open made them.
func (e *JSONEdit) Tidy(place ...string) {
	for len(place) > 0 && e.At(place...).isBare() && !e.wasEmpty(place) {
		last := len(place) - 1
		e.At(place[:last]...).Delete(place[last])
		place = place[:last]
	}
}

// EditJSON plans a change to a JSON file. A file that was made for the added entries goes with them.
// If the file is Locked, change runs again when the edit is applied.
func (p *Plan) EditJSON(f JSONFile, change func(*JSONEdit) error) error {
	return p.edit(f.Path, f.Locked, func(content []byte, r *receipt) ([]byte, error) {
		// hujson edits the bytes that it is given.
		doc, err := ParseDocument(bytes.Clone(content), f.Comments)
		if err != nil {
			return nil, err
		}
		e := &JSONEdit{Document: doc, receipt: r}
		before := doc.bytes()
		if content != nil && doc.Top().Empty() {
			e.noteEmpty(nil)
			r.Blank = nil
			if isBlank(content) {
				r.Blank = new(string(content))
			}
		}
		if err := change(e); err != nil {
			return nil, err
		}
		after := doc.bytes()
		emptied := strings.TrimPrefix(string(after), byteOrderMark) == emptyObject
		switch {
		case bytes.Equal(before, after):
			return content, nil
		case emptied && r.Blank != nil:
			return append([]byte{}, *r.Blank...), nil
		case emptied && !e.wasEmpty(nil) && !isLink(f.Path):
			return nil, nil
		}
		return after, nil
	})
}
