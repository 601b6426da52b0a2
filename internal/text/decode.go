package text

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns the text of a file as an editor has saved it, with no byte order mark and with line feeds.
func Decode(saved []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	return LineFeeds(string(decoded)), err
}

// LineFeeds ends each line with a line feed. A terminal pastes carriage returns.
func LineFeeds(s string) string { return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(s) }
