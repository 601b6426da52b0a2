package tmux

import (
	"encoding/json"
	"fmt"
	"math/bits"
	"regexp"
	"strconv"
	"strings"
)

// parseLayout reads #{window_layout}, less its floating panes. Anything else gives the zero cell.
func parseLayout(text string) cell {
	if !strings.HasPrefix(text, "{") {
		return parseOldLayout(text)
	}
	var layout struct {
		Root jsonCell `json:"L"`
	}
	if json.Unmarshal([]byte(text), &layout) != nil {
		return cell{}
	}
	return layout.Root.cell()
}

// parseOldLayout reads the format in which a cell is WIDTHxHEIGHT,X,Y and then a pane's number, {a row} or [a stack].
func parseOldLayout(text string) cell {
	const width, height, pane = 1, 2, 3
	token := regexp.MustCompile(`(\d+)x(\d+),-?\d+,-?\d+(?:,(\d+)|[{\[])|[}\]]`)
	// tmux 3.7 lists floating panes in the tree, and again between angle brackets.
	tree, floatingList, _ := strings.Cut(text, "<")
	floating := map[string]bool{}
	for _, match := range token.FindAllStringSubmatch(floatingList, -1) {
		floating[match[pane]] = true
	}
	// open are the cells whose closing bracket is yet to come, below one that receives the whole.
	open := []cell{{}}
	for _, match := range token.FindAllStringSubmatch(tree, -1) {
		var done cell
		switch {
		case strings.HasSuffix(match[0], "{"):
			open = append(open, cell{axis: horizontal})
		case strings.HasSuffix(match[0], "["):
			open = append(open, cell{axis: vertical})
		case match[pane] != "" && !floating[match[pane]]:
			done.pane = "%" + match[pane]
			done.width, _ = strconv.Atoi(match[width])
			done.height, _ = strconv.Atoi(match[height])
		case match[pane] == "" && len(open) > 1:
			closed := open[len(open)-1]
			open = open[:len(open)-1]
			done = group(closed.axis, closed.parts)
		}
		if done.width > 0 {
			parent := &open[len(open)-1]
			parent.parts = append(parent.parts, done)
		}
	}
	return group(horizontal, open[0].parts)
}

// jsonCell is a cell as tmux 3.8 writes it.
type jsonCell struct {
	Type   string     `json:"t"`
	Width  int        `json:"w"`
	Height int        `json:"h"`
	Parts  []jsonCell `json:"c"`
	Pane   string     `json:"I"`
	// Index is here so that "i" is not taken for "I".
	Index int `json:"i"`
	// Depth is set for a floating pane.
	Depth *int `json:"z"`
}

func (j jsonCell) cell() cell {
	if j.Type == "p" && j.Depth == nil {
		return cell{pane: j.Pane, width: j.Width, height: j.Height}
	}
	var parts []cell
	for _, part := range j.Parts {
		if c := part.cell(); c.width > 0 {
			parts = append(parts, c)
		}
	}
	if j.Type == "h" {
		return group(horizontal, parts)
	}
	return group(vertical, parts)
}

// String writes the older format, which every tmux reads. JSON would also set the active and the last pane.
func (c cell) String() string {
	text := c.textAt(0, 0)
	var checksum uint16
	for _, b := range []byte(text) {
		checksum = bits.RotateLeft16(checksum, -1) + uint16(b)
	}
	return fmt.Sprintf("%04x,%s", checksum, text)
}

func (c cell) textAt(x, y int) string {
	head := fmt.Sprintf("%dx%d,%d,%d", c.width, c.height, x, y)
	if c.pane != "" {
		return head + "," + strings.TrimPrefix(c.pane, "%")
	}
	var parts []string
	for _, part := range c.parts {
		parts = append(parts, part.textAt(x, y))
		if c.axis == horizontal {
			x += part.width + 1
		} else {
			y += part.height + 1
		}
	}
	if c.axis == horizontal {
		return head + "{" + strings.Join(parts, ",") + "}"
	}
	return head + "[" + strings.Join(parts, ",") + "]"
}
