package view

import (
	"regexp"
	"strings"
	"sync"

	"muster/internal/text"
)

// markdownSyntax is compiled on first use, so that a hook does not pay for it.
var markdownSyntax = sync.OnceValue(func() (syntax struct{ heading, item, rule, tableRule *regexp.Regexp }) {
	syntax.heading = regexp.MustCompile(`^ {0,3}#{1,6} +(.*?)(?: +#+)?$`)
	syntax.item = regexp.MustCompile(`^( *)([-*+]|\d{1,9}[.)]) +(.*)$`)
	syntax.rule = regexp.MustCompile(`^ {0,3}(?:-{3,}|\*{3,}|_{3,})$`)
	syntax.tableRule = regexp.MustCompile(`^ *\|?(?: *:?-+:? *\|)+(?: *:?-+:? *)?$`)
	return syntax
})

// markdown draws an agent's prose without its markup. Line breaks stay, and so does all that is not clearly markup.
func (p painter) markdown(source []string, width int) []line {
	var lines []line
	for rest := source; len(rest) > 0; {
		block, used := p.markdownBlock(rest, width)
		lines = append(lines, block...)
		rest = rest[used:]
	}
	return lines
}

// markdownBlock draws the block that source starts with, and returns how many of its lines that took.
func (p painter) markdownBlock(source []string, width int) (lines []line, used int) {
	syntax := markdownSyntax()
	first := source[0]
	if fence := fenceOf(first); fence != "" {
		return p.codeBlock(source, fence, width)
	}
	if len(source) > 1 && strings.Contains(first, "|") && syntax.tableRule.MatchString(source[1]) {
		return p.markdownTable(source, width)
	}
	if syntax.rule.MatchString(first) {
		return []line{{{strings.Repeat(p.rule, 3), p.dim}}}, 1
	}
	if match := syntax.heading.FindStringSubmatch(first); match != nil {
		return wrap(p.inline(match[1], p.bold), width), 1
	}
	if match := syntax.item.FindStringSubmatch(first); match != nil {
		indent, bullet, text := match[1], match[2], match[3]
		if len(bullet) == 1 {
			bullet = p.pick("•", "-")
		}
		return hang(line{blanks(min(len(indent), width/4)), {bullet + " ", p.dim}}, p.inline(text, p.normal), width), 1
	}
	if quoted, isQuote := strings.CutPrefix(first, "> "); isQuote {
		return behind(line{{p.guide + " ", p.dim}}, wrap(p.inline(quoted, p.normal), width-2)), 1
	}
	return wrap(p.inline(first, p.normal), width), 1
}

// fenceOf returns the backticks or tildes with which a line opens a block of code, if it does.
func fenceOf(text string) string {
	text = strings.TrimLeft(text, " ")
	for _, mark := range []string{"`", "~"} {
		language := strings.TrimLeft(text, mark)
		if length := len(text) - len(language); length >= 3 && !strings.Contains(language, mark) {
			return text[:length]
		}
	}
	return ""
}

func (p painter) codeBlock(source []string, fence string, width int) (lines []line, used int) {
	indent, language, _ := strings.Cut(source[0], fence)
	if len(strings.Fields(language)) > 1 {
		// That is more than the name of a language.
		lines = wrap(line{{language, p.dim}}, width)
	}
	for i, text := range source[1:] {
		text = strings.TrimPrefix(text, indent)
		if closing := strings.TrimSpace(text); strings.HasPrefix(closing, fence) && closing == fenceOf(closing) {
			return lines, i + 2
		}
		lines = append(lines, behind(line{{p.guide + " ", p.dim}}, wrap(line{plain(text)}, width-2))...)
	}
	return lines, len(source)
}

// markdownTable lines up a table's columns. Where they do not fit, each row becomes an item of a list.
func (p painter) markdownTable(source []string, width int) (lines []line, used int) {
	rows := [][]line{p.tableCells(source[0], p.bold)}
	for used = 2; used < len(source) && strings.Contains(source[used], "|"); used++ {
		rows = append(rows, p.tableCells(source[used], p.normal))
	}
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], cell.width())
		}
	}
	total := -columnGap
	for _, columnWidth := range widths {
		total += columnWidth + columnGap
	}
	for _, row := range rows {
		if total > width {
			lines = append(lines, hang(line{{p.pick("• ", "- "), p.dim}}, p.dotted(row...), width)...)
			continue
		}
		var l line
		for i, cell := range row {
			l = append(l, p.fill(cell, widths[i]+columnGap)...)
		}
		lines = append(lines, l[:len(l)-1])
	}
	return lines, used
}

func (p painter) tableCells(text string, ink ink) []line {
	const escapedBar = "\x00" // Harmless text holds none.
	text = strings.ReplaceAll(strings.TrimSpace(text), `\|`, escapedBar)
	var row []line
	for cell := range strings.SplitSeq(strings.TrimSuffix(strings.TrimPrefix(text, "|"), "|"), "|") {
		row = append(row, p.inline(strings.ReplaceAll(strings.TrimSpace(cell), escapedBar, "|"), ink))
	}
	return row
}

// inline turns code, emphasis and links into inks. A link keeps its address.
func (p painter) inline(content string, base ink) line {
	var l line
	for _, phrase := range text.Phrases(content) {
		switch phrase.Style {
		case text.PlainStyle:
			l = append(l, span{phrase.Text, base})
		case text.CodeStyle:
			l = append(l, span{phrase.Text, p.accent})
		case text.StrongStyle:
			l = append(l, span{phrase.Text, p.bold})
		case text.AddressStyle:
			l = append(l, span{" (" + phrase.Text + ")", p.dim})
		}
	}
	return l
}
