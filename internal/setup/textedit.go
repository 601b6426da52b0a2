package setup

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// parseTOML also names the line of a fault.
func parseTOML[T any](content string) (T, error) {
	var v T
	err := toml.Unmarshal([]byte(strings.TrimPrefix(content, byteOrderMark)), &v)
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return v, err
}

// markedLines adds lines to a text file, each ending in a comment that names
// it as muster's, and takes them out again with every other byte left in place.
type markedLines string

func (m markedLines) marks(line string) bool {
	return strings.HasSuffix(strings.TrimSpace(line), string(m))
}

// insert puts lines before the line with index at, or at the end if at is negative.
func (m markedLines) insert(content string, at int, added ...string) string {
	newline := "\n"
	if strings.Contains(content, "\r\n") {
		newline = "\r\n"
	}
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

// remove takes out the marked lines. A table's header stays, unmarked, if others have since put keys under it.
func (m markedLines) remove(content string) string {
	body, _ := strings.CutPrefix(content, byteOrderMark)
	kept, lines := content[:len(content)-len(body)], slices.Collect(strings.Lines(body))
	for i, line := range lines {
		switch {
		case !m.marks(line):
			kept += line
		case strings.HasPrefix(line, "[") && m.othersFollow(lines[i+1:]):
			kept += strings.Replace(line, " "+string(m), "", 1)
		case !strings.HasSuffix(line, "\n"):
			kept = strings.TrimSuffix(strings.TrimSuffix(kept, "\n"), "\r")
		}
	}
	return kept
}

// removeTable takes out a marked table whole, with the keys and tables that
// were since put inside it. They would make no sense alone.
func (m markedLines) removeTable(content string) string {
	var kept, table string
	for line := range strings.Lines(content) {
		text := strings.TrimSpace(strings.TrimPrefix(line, byteOrderMark))
		if strings.HasPrefix(text, "[") && (table == "" || !strings.HasPrefix(text, table+".")) {
			if table = ""; m.marks(line) {
				table, _, _ = strings.Cut(text, "]")
			}
		}
		if table == "" || text == "" || text[0] == '#' {
			kept += line
		} else if !strings.HasSuffix(line, "\n") {
			kept = strings.TrimSuffix(strings.TrimSuffix(kept, "\n"), "\r")
		}
	}
	return kept
}

func (m markedLines) othersFollow(lines []string) bool {
	for _, line := range lines {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !m.marks(line) {
			return line[0] != '['
		}
	}
	return false
}

// editText plans a change to a text file. A file that held only muster's lines goes with them.
func (p *Plan) editText(path string, change func(content string) (string, error)) error {
	return p.edit(path, func(content []byte) ([]byte, error) {
		text, err := change(string(content))
		if _, notLink := os.Readlink(path); text == "" && notLink != nil && (content == nil || len(content) > 0) {
			return nil, err
		}
		return append([]byte{}, text...), err
	})
}
