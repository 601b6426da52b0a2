// Package review turns a diff into a file to comment on, and what was written there into a prompt.
package review

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"muster/internal/text"
)

const instructions = `Write each comment on a line of its own, under the line that it is about. Then save and quit.
Quoted lines are not sent, and you may delete them. You will see the prompt before it goes.
`

// Review is a diff, line by line.
type Review struct {
	lines []line
	// places has the indexes of the lines that read alike.
	places map[string][]int
}

// line is one that the user is shown.
type line struct {
	text, file string
	// number is 0 unless it is a line of the file. It counts in the old file for one that was removed.
	number int
}

// New reads a diff, which may have other text before and between its files.
func New(diff string) Review {
	r := Review{places: map[string][]int{}}
	var at position
	for content := range strings.Lines(instructions + "\n" + diff) {
		l := at.next(strings.TrimSuffix(content, "\n"))
		r.places[squeezed(l.text)] = append(r.places[squeezed(l.text)], len(r.lines))
		r.lines = append(r.lines, l)
	}
	return r
}

// position is how far a diff has been read.
type position struct {
	file string
	// old and new are the next lines' numbers, and the hunk has oldLeft and newLeft lines to come.
	old, new, oldLeft, newLeft int
}

func (p *position) next(content string) line {
	l := line{text: content}
	inHunk := p.oldLeft > 0 || p.newLeft > 0
	switch {
	case strings.HasPrefix(content, `\`):
	case inHunk:
		l.number = p.count(content)
	case strings.HasPrefix(content, "@@ "):
		if fields := strings.Fields(content); len(fields) > 2 {
			p.old, p.oldLeft = span(fields[1])
			p.new, p.newLeft = span(fields[2])
		}
	case strings.HasPrefix(content, "diff --git "):
		// Both names are the same, unless the lines that follow give another.
		names := strings.TrimPrefix(content, "diff --git ")
		p.file = strings.TrimPrefix(unquoted(strings.TrimSpace(names[len(names)/2:])), "b/")
	case strings.HasPrefix(content, "rename to "):
		p.file = unquoted(strings.TrimPrefix(content, "rename to "))
	case content == "":
		p.file = ""
	}
	l.file = p.file
	return l
}

// count returns the number of a hunk's line.
func (p *position) count(content string) (number int) {
	if !strings.HasPrefix(content, "+") {
		number = p.old
		p.old++
		p.oldLeft--
	}
	if !strings.HasPrefix(content, "-") {
		number = p.new
		p.new++
		p.newLeft--
	}
	return number
}

// span reads one side of a hunk's heading, such as "+12,3".
func span(side string) (start, count int) {
	first, length, _ := strings.Cut(side[1:], ",")
	start, _ = strconv.Atoi(first)
	count, _ = strconv.Atoi(cmp.Or(length, "1"))
	return start, count
}

func unquoted(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return text.Line(plain)
	}
	return name
}

// squeezed is the same for two lines in which an editor has changed only the spacing.
func squeezed(content string) string { return strings.Join(strings.Fields(content), "") }

// Quoted returns the file for the editor.
func (r Review) Quoted() string {
	var file strings.Builder
	for _, l := range r.lines {
		file.WriteString("> " + l.text + "\n")
	}
	return file.String()
}

// Prompt returns the comments in the file as it was saved, each with its place and its code. It is "" if there are none.
func (r Review) Prompt(saved string) string {
	written := strings.Split(text.LineFeeds(saved), "\n")
	var comments, comment []string
	last := -1
	finish := func() {
		if words := strings.Join(comment, "\n"); strings.TrimSpace(words) != "" {
			comments = append(comments, r.heading(last)+strings.TrimSpace(strings.ReplaceAll(words, "\t", "    ")))
		}
		comment = nil
	}
	for i, content := range written {
		if found := r.find(written[i:], last+1); found >= 0 {
			finish()
			last = found
		} else {
			comment = append(comment, strings.TrimRight(content, " \t"))
		}
	}
	finish()
	if len(comments) == 0 {
		return ""
	}
	return "Comments on your changes:\n\n" + strings.Join(comments, "\n\n")
}

// find returns which line, from an index on, the first of some written ones quotes, or -1. Where lines
// have been deleted and several read alike, it takes the one that the next written lines follow furthest.
func (r Review) find(written []string, from int) int {
	const mostTried = 200
	quote, isQuote := strings.CutPrefix(strings.TrimLeft(written[0], " \t"), ">")
	if !isQuote {
		return -1
	}
	places := r.places[squeezed(quote)]
	first, _ := slices.BinarySearch(places, from)
	best, longest := -1, 0
	for _, place := range places[first:min(first+mostTried, len(places))] {
		if run := r.runAt(place, written); run > longest {
			best, longest = place, run
		}
		if longest == longestRun {
			break
		}
	}
	if best > from && longest == 1 && squeezed(quote) == "" {
		// It is a bare mark in a comment.
		return -1
	}
	return best
}

// longestRun is enough lines in a row to tell one place in a diff from another.
const longestRun = 8

// runAt counts the quotes at the start of some written lines that are the review's from an index on.
func (r Review) runAt(place int, written []string) (run int) {
	for _, content := range written[:min(len(written), 8*longestRun)] {
		quote, isQuote := strings.CutPrefix(strings.TrimLeft(content, " \t"), ">")
		switch {
		case !isQuote:
		case run == longestRun || place+run == len(r.lines) || squeezed(quote) != squeezed(r.lines[place+run].text):
			return run
		default:
			run++
		}
	}
	return run
}

// heading says what a comment under a line is about.
func (r Review) heading(index int) string {
	const longestCode = 300
	if index > 0 && strings.HasPrefix(r.lines[index].text, `\`) {
		index--
	}
	if index < 0 || r.lines[index].file == "" {
		return ""
	}
	l := r.lines[index]
	if l.number == 0 {
		return l.file + "\n"
	}
	removed := ""
	if strings.HasPrefix(l.text, "-") {
		removed = " (removed)"
	}
	code := []rune(strings.TrimSpace(strings.ReplaceAll(l.text[min(len(l.text), 1):], "\t", " ")))
	return fmt.Sprintf("%s:%d%s\n> %s\n", l.file, l.number, removed, string(code[:min(len(code), longestCode)]))
}
