package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/session"
)

// facts adds what stands under the title: how the row is, where it is, what it has used, and the notes.
func (w *sheetWriter) facts() {
	d := w.detail
	if title := w.subjectTitle(d.Subject); title.width() > w.width {
		w.add(wrap(line{untrusted(d.Title, w.normal)}, w.width)...)
	}
	state := line{untrusted(stateInWords(d.State), w.mark(RowOf(d.Subject).State()).ink)}
	who := w.quiet(strings.TrimSpace(string(d.Provider) + " " + w.shortModel(d.Model)))
	standing := slices.Concat([]line{state}, w.timing(), []line{who}, w.whereabouts())
	if spent := w.spending(); w.dotted(slices.Concat(standing, spent)...).width() <= w.width {
		w.add(w.dotted(slices.Concat(standing, spent)...))
	} else {
		w.add(w.flow(w.dot, standing)...)
		w.add(w.flow(w.dot, spent)...)
	}
	w.add(w.flow(w.arrow, w.phaseCounts())...)
	notes := d.Notes
	if d.Subject.Card.Stale {
		notes = append(slices.Clip(notes), "the link to "+d.Host+" is down, so this may be out of date")
	}
	for _, note := range notes {
		w.add(beside(line{{"! ", w.yellow}}, verbatim(note, w.dim, w.proseWidth()-2))...)
	}
}

func stateInWords(state session.State) string {
	switch state {
	case session.Blocked:
		return "needs permission"
	case session.Waiting:
		return "has a question"
	}
	return string(state)
}

func (w *sheetWriter) quiet(text string) line { return line{untrusted(text, w.dim)} }

// flow fills lines with whole parts, and wraps only a part that is wider than a line.
func (p painter) flow(separator string, parts []line) []line {
	var lines []line
	for _, part := range parts {
		last := len(lines) - 1
		switch {
		case part.width() == 0:
		case last >= 0 && lines[last].width()+cells(separator)+part.width() <= p.width:
			lines[last] = slices.Concat(lines[last], line{{separator, p.dim}}, part)
		default:
			lines = append(lines, wrap(part, p.width)...)
		}
	}
	return lines
}

func (w *sheetWriter) timing() []line {
	d := w.detail
	switch {
	case d.State.Live() && (d.StartedAt.IsZero() || d.Subject.Card.Stale):
		return nil
	case d.State == session.Working:
		return []line{w.quiet("for " + exactDuration(w.now.Sub(d.StartedAt)))}
	case d.State.Live():
		return []line{w.quiet("began " + shortDuration(w.now.Sub(d.StartedAt)) + " ago")}
	case d.EndedAt.IsZero():
		return nil
	}
	age := w.quiet(shortDuration(w.now.Sub(d.EndedAt)) + " ago")
	if w.now.Sub(d.EndedAt) < time.Minute {
		age = w.quiet("just now")
	}
	if d.StartedAt.IsZero() {
		return []line{age}
	}
	return []line{age, w.quiet("took " + exactDuration(d.EndedAt.Sub(d.StartedAt)))}
}

// exactDuration writes a duration in its two largest units, in at most six cells.
func exactDuration(d time.Duration) string {
	d = min(max(d, 0), 99*day)
	switch {
	case d < time.Second:
		return "<1s"
	case d < time.Minute:
		return shortDuration(d)
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	case d < day:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd%02dh", d/day, d%day/time.Hour)
}

func (w *sheetWriter) whereabouts() []line {
	d, s := w.detail, w.detail.Subject
	place := s.Card.Title()
	if s.Card.Host != "" {
		place = s.Card.Host + ":" + place
	}
	parts := []line{w.quiet(place)}
	if s.Agent == nil && s.Group == nil {
		parts = append(parts, w.quiet(window(s.Session)))
	}
	if s.Agent != nil && s.Group != nil {
		parts = append(parts, w.quiet(s.Group.Name), w.quiet(d.Phase))
	}
	if d.Access != "" {
		parts = append(parts, w.quiet(string(d.Access)+" access"))
	}
	return parts
}

// spending names each figure for what it is: the context is how large a conversation has grown, not what it has spent.
func (w *sheetWriter) spending() []line {
	d, s := w.detail, w.detail.Subject
	context, _ := RowOf(s).figures()
	var limits []session.RateLimit
	if s.Agent == nil && s.Group == nil {
		limits = s.Session.RateLimits
	}
	var parts []line
	if percent, known := context.Percent(); known {
		parts = append(parts, w.quiet(fmt.Sprintf("%s context (%d%%)", shortCount(context.Tokens), percent)))
	} else if context.Tokens > 0 {
		parts = append(parts, w.quiet(shortCount(context.Tokens)+" context"))
	}
	if d.Usage.Tokens > 0 {
		parts = append(parts, w.quiet(shortCount(d.Usage.Tokens)+" tokens spent"))
	}
	if len(parts) == 0 && d.Tokens > 0 {
		parts = append(parts, w.quiet(shortCount(d.Tokens)+" tokens"))
	}
	parts = append(parts, w.quiet(money(d.Usage)))
	for _, limit := range limits {
		if limit.ResetsAt.IsZero() || limit.ResetsAt.After(w.now) {
			parts = append(parts, w.rateLimit(limit))
		}
	}
	return parts
}

func (w *sheetWriter) rateLimit(limit session.RateLimit) line {
	text := fmt.Sprintf("%.0f%% of %s limit", limit.UsedPercent, limit.Window)
	if !limit.ResetsAt.IsZero() {
		text += ", resets in " + shortDuration(limit.ResetsAt.Sub(w.now))
	}
	return w.quiet(text)
}

func (w *sheetWriter) phaseCounts() []line {
	var parts []line
	for _, phase := range w.detail.Phases {
		title := untrusted(phase.Title, w.dim)
		if phase.Live() > 0 {
			title.ink = w.bold
		} else if phase.Total > 0 {
			title.ink = w.normal
		}
		parts = append(parts, append(line{title}, w.count(phase.Tally)...))
	}
	return parts
}
