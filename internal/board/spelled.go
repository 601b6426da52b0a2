package board

import (
	"fmt"
	"strings"
	"unicode"
)

// Spelled makes a text harmless to print and drops none of it: controls, and
// characters that hide or reorder text, are written out, as ^[ or <U+202E>.
func Spelled(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	for _, r := range s {
		switch {
		case r == '\n', r == '\t', r >= ' ' && r <= '~':
			out.WriteByte(byte(r))
		case r <= unicode.MaxASCII:
			out.WriteString("^" + string(r^'@'))
		case invisible(r), unicode.In(r, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&out, "<%U>", r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
