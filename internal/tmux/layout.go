package tmux

import (
	"math"
	"slices"
)

// usableWidth is the fewest columns that the sidebar squeezes a pane to.
const usableWidth = 20

// axis is a direction in which cells lie next to each other, or are measured.
type axis bool

const (
	horizontal axis = true
	vertical   axis = false
)

// cell is a window's layout or a part of it: a pane, a row of cells, or a stack of them.
// A border of one column or line lies between neighbours. The zero cell is no layout.
type cell struct {
	width, height int
	pane          string
	// axis is horizontal for a row, and vertical for a stack.
	axis  axis
	parts []cell
}

// group puts cells side by side, or one above the other. A row in a row is dissolved, as is a stack in a stack.
func group(direction axis, parts []cell) cell {
	switch len(parts) {
	case 0:
		return cell{}
	case 1:
		return parts[0]
	}
	c := cell{axis: direction, width: parts[0].width, height: parts[0].height}
	length := len(parts) - 1 // The borders.
	for _, part := range parts {
		c.parts = append(c.parts, part.along(direction)...)
		length += part.length(direction)
	}
	return c.withLength(direction, length)
}

// along returns the cell's columns, or its tiers.
func (c cell) along(direction axis) []cell {
	if c.pane == "" && c.axis == direction {
		return c.parts
	}
	return []cell{c}
}

func (c cell) length(direction axis) int {
	if direction == horizontal {
		return c.width
	}
	return c.height
}

func (c cell) withLength(direction axis, length int) cell {
	if direction == horizontal {
		c.width = length
	} else {
		c.height = length
	}
	return c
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
	return slices.IndexFunc(c.along(horizontal), func(part cell) bool { return part.pane == pane })
}

// sameShape says whether two cells differ in nothing but sizes.
func (c cell) sameShape(other cell) bool {
	return c.pane == other.pane && c.axis == other.axis && slices.EqualFunc(c.parts, other.parts, cell.sameShape)
}

// minLength returns the width or height at which each pane still has floor, or all it has now if that is less.
func (c cell) minLength(direction axis, floor int) int {
	if c.pane != "" {
		return min(c.length(direction), floor)
	}
	borders := len(c.parts) - 1
	var sum, longest int
	for _, part := range c.parts {
		least := part.minLength(direction, floor)
		sum += least
		longest = max(longest, least)
	}
	if c.axis == direction {
		return sum + borders
	}
	return longest
}

// scaled gives the cell a new width or height, in proportion as far as floor allows. It rounds the
// borders' places and not the sizes, so that scaling to and fro moves no border further each time.
func (c cell) scaled(direction axis, length, floor int) cell {
	length = max(length, c.minLength(direction, floor))
	if c.pane != "" {
		return c.withLength(direction, length)
	}
	parts := slices.Clone(c.parts)
	if c.axis != direction {
		for i, part := range parts {
			parts[i] = part.scaled(direction, length, floor)
		}
		return group(c.axis, parts)
	}
	// Each part is counted with the border after it. reserved is what the parts still to come need.
	ratio := float64(length+1) / float64(c.length(direction)+1)
	reserved := c.minLength(direction, floor) + 1
	oldEnd, start := 0, 0
	for i, part := range parts {
		least := part.minLength(direction, floor) + 1
		reserved -= least
		oldEnd += part.length(direction) + 1
		end := int(math.Round(float64(oldEnd) * ratio))
		end = min(max(end, start+least), length+1-reserved)
		parts[i] = part.scaled(direction, end-start-1, floor)
		start = end
	}
	return group(direction, parts)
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
	return group(c.axis, parts).scaled(c.axis, c.length(c.axis), 1)
}

// with makes room for a pane as the column at index. The width must not be more than spare.
func (c cell) with(pane string, index, width int) cell {
	squeezed := c.scaled(horizontal, c.width-width-1, usableWidth)
	columns := slices.Clone(squeezed.along(horizontal))
	added := cell{pane: pane, width: width, height: c.height}
	return group(horizontal, slices.Insert(columns, min(index, len(columns)), added))
}

// spare is the width of the widest column that can be added.
func (c cell) spare() int { return c.width - c.minLength(horizontal, usableWidth) - 1 }

// unsqueezed gives each row the proportions that it has in home, unless its widths have changed since it was seen.
func (c cell) unsqueezed(seen, home cell) cell {
	alike := func(other cell) bool { return c.axis == other.axis && len(c.parts) == len(other.parts) }
	if c.pane != "" || !alike(seen) || !alike(home) {
		return c
	}
	sameWidth := func(a, b cell) bool { return a.width == b.width }
	unchanged := c.axis == horizontal && slices.EqualFunc(c.parts, seen.parts, sameWidth)
	parts := slices.Clone(c.parts)
	for i, part := range parts {
		if unchanged {
			// Borders within the part are set from home as well, so this rounding does not add up.
			part = part.scaled(horizontal, home.parts[i].width, 1)
			parts[i] = part.unsqueezed(seen.parts[i].scaled(horizontal, part.width, 1), home.parts[i])
		} else {
			parts[i] = part.unsqueezed(seen.parts[i], home.parts[i])
		}
	}
	return group(c.axis, parts).scaled(horizontal, c.width, 1)
}
