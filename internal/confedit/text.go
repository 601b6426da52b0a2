package confedit

import (
	"slices"
	"strings"
)

// AtEnd is the place after a file's last line.
const AtEnd = -1

// MarkedLines adds lines to a text file, each ending in this comment, and takes
// them out again with every other byte left in place.
type MarkedLines string

// Marks reports whether a line is one of those added.
func (m MarkedLines) Marks(line string) bool {
	return strings.HasSuffix(strings.TrimSpace(line), string(m))
}

// Mark returns a line as it is added.
func (m MarkedLines) Mark(line string) string { return line + " " + string(m) }

// Insert puts lines before the line with index at, or AtEnd.
func (m MarkedLines) Insert(content string, at int, added ...string) string {
	newline := newlineOf(content)
	text := m.Mark(strings.Join(added, m.Mark("")+newline))
	mark, body := splitByteOrderMark(content)
	lines := slices.Collect(strings.Lines(body))
	if at >= 0 && at < len(lines) {
		lines = slices.Insert(lines, at, text+newline)
		return mark + strings.Join(lines, "")
	}
	// A file without a last line end stays without one, so that Remove can give it back.
	if body != "" && !strings.HasSuffix(body, "\n") {
		if strings.HasSuffix(body, "\r") {
			// A bare line feed would make one line end with it.
			return content + "\r\n" + text
		}
		return content + newline + text
	}
	return content + text + newline
}

// Remove takes out the marked lines. A table's header stays, unmarked, if others have since put keys under it.
func (m MarkedLines) Remove(content string) string {
	mark, body := splitByteOrderMark(content)
	lines := slices.Collect(strings.Lines(body))
	var kept strings.Builder
	kept.WriteString(mark)
	for i, line := range lines {
		switch {
		case !m.Marks(line):
			kept.WriteString(line)
		case strings.HasPrefix(line, "[") && m.othersKeysFollow(lines[i+1:]):
			kept.WriteString(strings.Replace(line, m.Mark(""), "", 1))
		case !strings.HasSuffix(line, "\n"):
			return trimNewline(kept.String())
		}
	}
	return kept.String()
}

// othersKeysFollow reports whether an unmarked key comes before the next unmarked header.
func (m MarkedLines) othersKeysFollow(lines []string) bool {
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || m.Marks(line) {
			continue
		}
		return line[0] != '['
	}
	return false
}

// splitByteOrderMark returns a file's mark, or "", and the rest.
func splitByteOrderMark(content string) (mark, body string) {
	body, found := strings.CutPrefix(content, byteOrderMark)
	if found {
		return byteOrderMark, body
	}
	return "", body
}

func newlineOf(content string) string {
	if strings.Contains(content, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func trimNewline(text string) string { return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r") }

// EditText plans a change to a text file. A file that was made for the added lines goes with them.
func (p *Plan) EditText(path string, change func(content string) (string, error)) error {
	return p.edit(path, false, func(content []byte, r *receipt) ([]byte, error) {
		text, err := change(string(content))
		switch {
		case err != nil || text == string(content):
			return content, err
		case content != nil && len(content) == 0:
			r.Blank = new("")
		case text == "" && r.Blank == nil && !isLink(path):
			return nil, nil
		}
		return append([]byte{}, text...), nil
	})
}
