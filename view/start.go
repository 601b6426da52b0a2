package view

import (
	"slices"
	"strings"
	"time"

	"charm.land/bubbles/v2/textarea"
	"charm.land/lipgloss/v2"

	"muster/internal/text"
)

// StartForm is the form that starts work, below its prompt.
type StartForm struct {
	Fields []Field
	// Fault says why the last try was refused.
	Fault string
}

// Field is a line to type, or a row of choices.
type Field struct {
	Label   string
	Focused bool
	Choices []Choice
	// Text has AfterCursor characters after the cursor. Placeholder says what holds while it is empty.
	Text, Placeholder string
	AfterCursor       int
}

// Choice is one of a field's. A pinned one stays chosen when another is.
type Choice struct {
	Label          string
	Chosen, Pinned bool
}

// TextArea returns an empty text area in the theme's looks.
func (t *Theme) TextArea(placeholder string) textarea.Model {
	area := textarea.New()
	area.Placeholder = placeholder
	area.Prompt = strings.Repeat(" ", gutterCells) + t.guide + " "
	area.ShowLineNumbers = false
	area.DynamicHeight = true
	area.MinHeight = 3
	area.MaxContentHeight = 10_000
	area.SetStyles(textarea.Styles{
		Focused: textarea.StyleState{Prompt: t.styles.accent, Placeholder: t.styles.dim, Selection: lipgloss.NewStyle().Reverse(true)},
		Blurred: textarea.StyleState{Prompt: t.styles.dim, Placeholder: t.styles.dim},
	})
	return area
}

// TextAreaLines fits a text area to a screen's width and at most so many lines, and draws it.
func (t *Theme) TextAreaLines(area *textarea.Model, width, most int) []string {
	area.MaxHeight = max(most, 1)
	area.MinHeight = min(3, area.MaxHeight)
	area.SetWidth(t.painter(width, time.Time{}).proseWidth() + gutterCells)
	// This scrolls the cursor into sight.
	*area, _ = area.Update(nil)
	return strings.Split(area.View(), "\n")
}

// StartFormLines draws the form in a height. prompt draws its text area in the lines that are left.
func (t *Theme) StartFormLines(f StartForm, prompt func(most int) []string, width, height int) []string {
	const tallestPrompt = 12
	p := t.painter(width, time.Time{})
	title := p.render(line{blanks(gutterCells), {"New work", p.bold}})
	var below []line
	if f.Fault != "" {
		below = paragraph(text.Lines(f.Fault), p.red, width)
	}
	below = append(below, nil)
	focusEnd := 0
	for _, field := range f.Fields {
		if below = append(below, p.field(field)...); field.Focused {
			focusEnd = len(below)
		}
	}
	lines := slices.Concat([]string{title}, prompt(min(height-1-len(below), tallestPrompt)))
	// A low screen scrolls to the field that has the keys.
	hidden := max(len(lines)+focusEnd-height, 0)
	return append(lines, p.renderAll(below)...)[hidden:]
}

func (p painter) field(f Field) []line {
	const labelCells = 6
	lead := line{blanks(gutterCells), {f.Label, p.dim}, blanks(labelCells - cells(f.Label))}
	if f.Focused {
		lead[0], lead[1].ink = span{p.cursor, p.accent}, p.boldAccent
	}
	p.width -= labelCells
	if f.Choices == nil {
		return []line{append(lead, p.typedLine(f)...)}
	}
	var parts []line
	for _, c := range f.Choices {
		switch {
		case c.Pinned && c.Chosen && f.Focused:
			parts = append(parts, line{{"+" + c.Label, p.boldAccent}})
		case c.Pinned:
			parts = append(parts, line{{"+" + c.Label, p.bold}})
		case c.Chosen && f.Focused:
			parts = append(parts, line{{"[" + c.Label + "]", p.boldAccent}})
		case c.Chosen:
			parts = append(parts, line{{c.Label, p.normal}})
		case f.Focused:
			parts = append(parts, line{{c.Label, p.dim}})
		}
	}
	return beside(lead, p.flow(" ", parts))
}

// typedLine keeps the cursor in sight, or else the text's end.
func (p painter) typedLine(f Field) line {
	letters := []rune(f.Text)
	cursor := max(len(letters)-f.AfterCursor, 0)
	before := text.Shaped(string(letters[:cursor]))
	if cells(before) > p.width-1 {
		before = p.ellipsis + end(before, p.width-2)
	}
	l := line{plain(before)}
	if f.Focused {
		l = append(l, span{"_", p.accent})
	}
	if f.Text == "" {
		return append(l, untrusted(f.Placeholder, p.dim))
	}
	return append(l, plain(text.Shaped(string(letters[cursor:]))))
}
