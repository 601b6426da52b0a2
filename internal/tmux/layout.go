package tmux

import (
	"math"
	"slices"
)

// usableWidth is the fewest columns that the sidebar squeezes a pane to.
const usableWidth = 20

// cell is a window's layout or a part of it: a pane, a row of cells, or a stack of them.
// A border of one column or line lies between neighbours. The zero cell is no layout.
type cell struct {
	width, height int
	pane          string
	row           bool
	parts         []cell
}

// group puts cells side by side, or one above the other. A row in a row is dissolved, as is a stack in a stack.
func group(row bool, parts []cell) cell {
	switch len(parts) {
	case 0:
		return cell{}
	case 1:
		return parts[0]
	}
	c := cell{row: row, width: parts[0].width, height: parts[0].height}
	length := -1
	for _, part := range parts {
		c.parts = append(c.parts, part.along(row)...)
		length += part.length(row) + 1
	}
	if row {
		c.width = length
	} else {
		c.height = length
	}
	return c
}

// along returns the cell's columns, or its tiers.
func (c cell) along(row bool) []cell {
	if c.pane == "" && c.row == row {
		return c.parts
	}
	return []cell{c}
}

func (c cell) length(row bool) int {
	if row {
		return c.width
	}
	return c.height
}

// leaves returns the cells that are panes, in reading order.
func (c cell) leaves() (leaves []cell) {
	if c.pane != "" {
		return []cell{c}
	}
	for _, part := range c.parts {
		leaves = append(leaves, part.leaves()...)
	}
	return leaves
}

func (c cell) panes() (ids []string) {
	for _, leaf := range c.leaves() {
		ids = append(ids, leaf.pane)
	}
	return ids
}

// widthOf is 0 for a pane that is not in the cell.
func (c cell) widthOf(pane string) int {
	for _, leaf := range c.leaves() {
		if leaf.pane == pane {
			return leaf.width
		}
	}
	return 0
}

// column returns a pane's place among the columns of full height, or -1.
func (c cell) column(pane string) int {
	return slices.IndexFunc(c.along(true), func(part cell) bool { return part.pane == pane })
}

// sameShape says whether two cells differ in nothing but sizes.
func (c cell) sameShape(other cell) bool {
	return c.pane == other.pane && c.row == other.row && slices.EqualFunc(c.parts, other.parts, cell.sameShape)
}

// least returns the width or height at which each pane still has floor, or all it has now if that is less.
func (c cell) least(row bool, floor int) int {
	if c.pane != "" {
		return min(c.length(row), floor)
	}
	sum, longest := len(c.parts)-1, 0
	for _, part := range c.parts {
		least := part.least(row, floor)
		sum += least
		longest = max(longest, least)
	}
	if c.row == row {
		return sum
	}
	return longest
}

// scaled gives the cell a new width or height, in proportion as far as floor allows. It rounds the
// borders' places and not the sizes, so that scaling to and fro moves no border further each time.
func (c cell) scaled(row bool, length, floor int) cell {
	length = max(length, c.least(row, floor))
	if c.pane != "" {
		if row {
			c.width = length
		} else {
			c.height = length
		}
		return c
	}
	parts := slices.Clone(c.parts)
	if c.row != row {
		for i, part := range parts {
			parts[i] = part.scaled(row, length, floor)
		}
		return group(c.row, parts)
	}
	ratio := float64(length+1) / float64(c.length(row)+1)
	reserved := c.least(row, floor) + 1
	oldEnd, start := 0, 0
	for i, part := range parts {
		least := part.least(row, floor) + 1
		reserved -= least
		oldEnd += part.length(row) + 1
		end := int(math.Round(float64(oldEnd) * ratio))
		end = min(max(end, start+least), length+1-reserved)
		parts[i] = part.scaled(row, end-start-1, floor)
		start = end
	}
	return group(row, parts)
}

// without takes a pane out, and shares its room among all its siblings, where tmux would give it to one.
func (c cell) without(pane string) cell {
	if c.pane == pane {
		return cell{}
	}
	if c.pane != "" {
		return c
	}
	var parts []cell
	for _, part := range c.parts {
		if part.pane != pane {
			parts = append(parts, part.without(pane))
		}
	}
	return group(c.row, parts).scaled(c.row, c.length(c.row), 1)
}

// with makes room for a pane as the column at index. The width must not be more than spare.
func (c cell) with(pane string, index, width int) cell {
	columns := slices.Clone(c.scaled(true, c.width-width-1, usableWidth).along(true))
	added := cell{pane: pane, width: width, height: c.height}
	return group(true, slices.Insert(columns, min(index, len(columns)), added))
}

// spare is the width of the widest column that can be added.
func (c cell) spare() int { return c.width - c.least(true, usableWidth) - 1 }

// unsqueezed gives each row the proportions that it has in home, unless its widths have changed since it was seen.
func (c cell) unsqueezed(seen, home cell) cell {
	alike := func(other cell) bool { return c.row == other.row && len(c.parts) == len(other.parts) }
	if c.pane != "" || !alike(seen) || !alike(home) {
		return c
	}
	unchanged := c.row && slices.EqualFunc(c.parts, seen.parts, func(a, b cell) bool { return a.width == b.width })
	parts := slices.Clone(c.parts)
	for i, part := range parts {
		if unchanged {
			// Borders within the part are set from home as well, so this rounding does not add up.
			part = part.scaled(true, home.parts[i].width, 1)
			parts[i] = part.unsqueezed(seen.parts[i].scaled(true, part.width, 1), home.parts[i])
		} else {
			parts[i] = part.unsqueezed(seen.parts[i], home.parts[i])
		}
	}
	return group(c.row, parts).scaled(true, c.width, 1)
}
