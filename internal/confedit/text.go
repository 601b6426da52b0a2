package confedit

import (
	"slices"
	"strings"
)

// MarkedLines adds lines to a text file, each ending in this comment, and takes
// them out again with every other byte left in place.
type MarkedLines string

// Marks reports whether a line is one of those added.
func (m MarkedLines) Marks(line string) bool {
	return strings.HasSuffix(strings.TrimSpace(line), string(m))
}

// Insert puts lines before the line with index at, or at the end if at is negative.
func (m MarkedLines) Insert(content string, at int, added ...string) string {
	newline := newlineOf(content)
	text := strings.Join(added, " "+string(m)+newline) + " " + string(m)
	body, marked := strings.CutPrefix(content, byteOrderMark)
	lines := slices.Collect(strings.Lines(body))
	if at < 0 || at >= len(lines) {
		if body != "" && !strings.HasSuffix(body, "\n") {
			return content + newline + text
		}
		return content + text + newline
	}
	if body = strings.Join(slices.Insert(lines, at, text+newline), ""); marked {
		return byteOrderMark + body
	}
	return body
}

// Remove takes out the marked lines. A table's header stays, unmarked, if others have since put keys under it.
func (m MarkedLines) Remove(content string) string {
	body, _ := strings.CutPrefix(content, byteOrderMark)
	kept, lines := content[:len(content)-len(body)], slices.Collect(strings.Lines(body))
	for i, line := range lines {
		switch {
		case !m.Marks(line):
			kept += line
		case strings.HasPrefix(line, "[") && m.othersFollow(lines[i+1:]):
			kept += strings.Replace(line, " "+string(m), "", 1)
		case !strings.HasSuffix(line, "\n"):
			kept = trimNewline(kept)
		}
	}
	return kept
}

func (m MarkedLines) othersFollow(lines []string) bool {
	for _, line := range lines {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !m.Marks(line) {
			return line[0] != '['
		}
	}
	return false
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
