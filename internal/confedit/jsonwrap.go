package confedit

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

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
