package setup

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"muster/internal/store"
)

// receipt lists the containers that were empty before muster put something in
// them. Uninstalling removes every other container that it empties.
type receipt struct {
	Empty []string `json:"empty"`
}

// jsonEdit is a JSON file being changed. A place in it is a list of keys.
type jsonEdit struct {
	*document
	receipt
	noted bool
}

// open returns the container at place, whose blank form is "{}" or "[]", and makes what is missing.
func (e *jsonEdit) open(blank string, place ...string) (node, error) {
	n := e.top()
	for i, key := range place {
		form := "{}"
		if i == len(place)-1 {
			form = blank
		}
		if member := n.get(key); member.exists() && member.empty() {
			e.wasEmpty(place[:i+1])
		}
		var err error
		if n, err = n.ensure(key, form); err != nil {
			return n, err
		}
	}
	return n, nil
}

func (e *jsonEdit) wasEmpty(place []string) {
	e.Empty, e.noted = append(e.Empty, strings.Join(place, "/")), true
}

func (e *jsonEdit) at(place ...string) node {
	n := e.top()
	for _, key := range place {
		n = n.get(key)
	}
	return n
}

// tidy removes the container at place, and those around it, as far as they are now empty and were muster's.
func (e *jsonEdit) tidy(place ...string) {
	for ; len(place) > 0 && e.at(place...).empty() && !slices.Contains(e.Empty, strings.Join(place, "/")); place = place[:len(place)-1] {
		e.at(place[:len(place)-1]...).delete(place[len(place)-1])
	}
}

// editJSON plans a change to a JSON file. A file that held only muster's entries goes with them.
func (s Setup) editJSON(p *Plan, path string, comments bool, change func(*jsonEdit) error) error {
	e, receiptPath := &jsonEdit{}, s.Store.Path(store.Receipts, store.Key(path))
	if r, err := store.Read[receipt](receiptPath); err == nil {
		e.receipt = *r
	}
	planned := len(p.Edits)
	err := p.edit(path, func(content []byte) (_ []byte, err error) {
		original := bytes.Clone(content)
		if e.document, err = parseDocument(content, comments); err != nil {
			return nil, err
		}
		before := e.bytes()
		if content != nil && e.top().empty() {
			e.wasEmpty(nil)
		}
		if err := change(e); err != nil {
			return nil, err
		}
		after := e.bytes()
		_, notLink := os.Readlink(path)
		switch {
		case bytes.Equal(before, after):
			return original, nil
		case string(after) == "{}\n" && notLink != nil && !slices.Contains(e.Empty, ""):
			return nil, nil
		}
		return after, nil
	})
	if len(p.Edits) > planned && e.noted {
		slices.Sort(e.Empty)
		p.Edits[planned].then = func() error { return store.Write(s.Store, receiptPath, &receipt{slices.Compact(e.Empty)}) }
	}
	return err
}
