package view

import (
	"slices"
	"strings"

	"muster/internal/board"
)

// gitWords says what a worktree holds: "2 ahead · +120 -14 · 1 untracked".
func (p painter) gitWords(git *board.GitFacts) line {
	var words line
	for _, part := range []line{
		figure("", git.Ahead, " ahead", p.normal),
		figure("", git.Behind, " behind", p.dim),
		p.changedLines(git.Insertions+git.NewLines, git.Deletions),
		figure("", git.Changed, " uncommitted", p.dim),
		figure("", git.Untracked, " untracked", p.dim),
	} {
		if len(words) > 0 && len(part) > 0 {
			words = append(words, p.separator())
		}
		words = append(words, part...)
	}
	return words
}

// separator goes before a figure, which brings its own blank.
func (p painter) separator() span { return span{strings.TrimRight(p.dot, " "), p.dim} }

// gitMarks says the same in as many marks as fit in width cells: "↑2 +120 -14 ?1".
func (p painter) gitMarks(git *board.GitFacts, width int) line {
	ahead := figure(p.up, git.Ahead, "", p.normal)
	behind := figure(p.down, git.Behind, "", p.dim)
	lines := p.changedLines(git.Insertions+git.NewLines, git.Deletions)
	files := slices.Concat(figure("*", git.Changed, "", p.dim), figure("?", git.Untracked, "", p.dim))
	return firstThatFits(width,
		slices.Concat(ahead, behind, lines, files), slices.Concat(ahead, lines, files),
		slices.Concat(ahead, lines), slices.Concat(ahead, files), ahead, nil)
}

func (p painter) changedLines(insertions, deletions int) line {
	return slices.Concat(figure("+", insertions, "", p.green), figure("-", deletions, "", p.red))
}

// figure is a count after a blank, or nothing for zero.
func figure(before string, count int, after string, ink ink) line {
	if count <= 0 {
		return nil
	}
	return line{blanks(1), {before + shortCount(count) + after, ink}}
}
