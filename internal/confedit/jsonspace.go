package confedit

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const jsonSpace = " \t\r\n"

// margin is the space and comments around a member or an element, up to the commas on each side.
// hujson writes a trailing comma if the last one's after is not nil.
type margin struct{ before, after *hujson.Extra }

// margins returns those of a container's children.
func (n Node) margins() (all []margin) {
	members, elements := n.object().Members, n.array().Elements
	for i := range members {
		all = append(all, margin{&members[i].Name.BeforeExtra, &members[i].Value.AfterExtra})
	}
	for i := range elements {
		all = append(all, margin{&elements[i].BeforeExtra, &elements[i].AfterExtra})
	}
	return all
}

// trailingComma returns what must follow a new last child for its container to keep such a comma, or to go on without one.
func trailingComma(children []margin) hujson.Extra {
	if len(children) == 0 || *children[len(children)-1].after == nil {
		return nil
	}
	return hujson.Extra{}
}

// vacate prepares for the removal of child i, so that no comment is lost, and no trailing comma comes or goes.
// closing is the space before the container's closing bracket.
func vacate(children []margin, i int, closing *hujson.Extra) {
	isLast := i == len(children)-1
	next := closing
	if !isLast {
		next = children[i+1].before
	}
	*next = withComments(*children[i].before, withComments(*children[i].after, *next))
	if !isLast || i == 0 {
		return
	}
	newLast := children[i-1]
	if trailingComma(children) == nil {
		*next = withComments(*newLast.after, *next)
		*newLast.after = nil
	} else if *newLast.after == nil {
		*newLast.after = hujson.Extra{}
	}
}

// withComments puts the comments in from, if it has any, before rest.
func withComments(from, rest hujson.Extra) hujson.Extra {
	comments := bytes.TrimRight(from, jsonSpace)
	if len(comments) == 0 {
		return rest
	}
	endsLine := bytes.Contains(from[len(comments):], []byte("\n"))
	restBeginsLine := bytes.HasPrefix(bytes.TrimLeft(rest, " \t\r"), []byte("\n"))
	if endsLine && !restBeginsLine {
		// Without its line's end, a comment would take in what follows.
		return slices.Concat(from, rest)
	}
	return slices.Concat(comments, rest)
}

// isBare reports whether the node holds nothing, not even a comment.
func (n Node) isBare() bool {
	return n.Empty() && isBlank(n.object().AfterExtra) && isBlank(n.array().AfterExtra)
}

func (n Node) lineStart(depth int) hujson.Extra {
	return hujson.Extra(n.doc.newline + strings.Repeat(n.doc.indent, depth))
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

// Wrap puts text before and after a string, whose own spelling stays.
func (n Node) Wrap(before, after string) {
	n.value.Value = hujson.Literal(slices.Concat([]byte(`"`), spelling(before), n.spelling(), spelling(after), []byte(`"`)))
}

// Unwrap undoes Wrap.
func (n Node) Unwrap(before, after string) {
	rest, begins := bytes.CutPrefix(n.spelling(), spelling(before))
	rest, ends := bytes.CutSuffix(rest, spelling(after))
	if !begins || !ends {
		// Another program has saved the file with escapes of its own.
		n.SetText(strings.TrimSuffix(strings.TrimPrefix(n.Text(), before), after))
		return
	}
	n.value.Value = hujson.Literal(slices.Concat([]byte(`"`), rest, []byte(`"`)))
}

// spelling returns what stands between the quotes of a string.
func (n Node) spelling() []byte { return unquoted(n.value.Value.(hujson.Literal)) }

func spelling(text string) []byte { return unquoted(hujson.String(text)) }

func unquoted(literal hujson.Literal) []byte { return literal[1 : len(literal)-1] }
