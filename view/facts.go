package view

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"muster/internal/board"
	"muster/internal/session"
)

const (
	// mostFactLines bounds the figures under the selected row. The detail page has them all.
	mostFactLines = 3
	// nearlyFull is the percentage from which a context or a rate limit stands out.
	nearlyFull = 80
)

// factLines packs the selected row's facts into lines. None is broken in two.
func (p painter) factLines(r Row) []line {
	width := p.width - p.indent(r).width()
	var lines []line
	used := 0
	for _, fact := range p.facts(r) {
		// Every theme is measured by the widest separator, so that all need as many lines.
		used += len(" . ") + cells(fact.text)
		if last := len(lines) - 1; last >= 0 && used <= width {
			lines[last] = append(lines[last], span{p.dot, p.dim}, fact)
		} else {
			lines = append(lines, line{fact})
			used = cells(fact.text)
		}
	}
	return atMost(mostFactLines, lines)
}

// facts returns where a row runs and what it has used, the most wanted first.
func (p painter) facts(r Row) []span {
	var facts []span
	if r.Agent == nil && r.Group == nil {
		facts = append(facts, span{window(r.Session), p.dim}, span{took(r.Session), p.dim})
		facts = append(facts, p.rateLimits(r.Session.RateLimits)...)
	}
	if r.Agent != nil && !r.IsTask() && r.Group != nil && len(r.Group.Phases) > 1 {
		facts = append(facts, untrusted(r.Agent.Phase, p.dim))
	}
	context, usage := r.figures()
	if size := p.context(context); size.text != "" {
		facts = append(facts, span{size.text + " context", size.ink})
	}
	facts = append(facts, span{money(usage), p.dim})
	if usage.Tokens > 0 {
		facts = append(facts, span{shortCount(usage.Tokens) + " tokens spent", p.dim})
	}
	return slices.DeleteFunc(facts, func(s span) bool { return s.text == "" })
}

// window names a session's tmux window, as "work:3 refunds".
func window(s *board.Session) string { return harmless(s.Seat.Window + " " + s.Seat.Name) }

func took(s *board.Session) string {
	if s.State.Live() || s.PromptAt.IsZero() || s.Since.Sub(s.PromptAt) < time.Second || s.State == session.Idle {
		return ""
	}
	return "took " + shortDuration(s.Since.Sub(s.PromptAt))
}

// figures returns how large the row's conversation is, and what it has spent.
func (r Row) figures() (session.Context, session.Usage) {
	switch {
	case r.Kind == CountRow:
		return session.Context{}, session.Usage{}
	case r.Agent != nil:
		return r.Agent.Context, r.Agent.Usage
	case r.Group != nil:
		return session.Context{}, r.Group.Usage
	}
	return r.Session.Context, r.Session.Usage
}

// context is a percentage where the window's size is known, and else a count of tokens.
func (p painter) context(c session.Context) span {
	percent, known := c.Percent()
	switch {
	case !known:
		return span{shortCount(c.Tokens), p.dim}
	case percent >= nearlyFull:
		return span{strconv.Itoa(percent) + "%", p.red}
	}
	return span{strconv.Itoa(percent) + "%", p.dim}
}

// rateLimits returns the allowances that are nearly used up, and have not been reset since.
func (p painter) rateLimits(limits []session.RateLimit) []span {
	var spans []span
	for _, limit := range limits {
		if limit.UsedPercent >= nearlyFull && (limit.ResetsAt.IsZero() || limit.ResetsAt.After(p.now)) {
			spans = append(spans, untrusted(fmt.Sprintf("%.0f%% of %s limit", limit.UsedPercent, limit.Window), p.red))
		}
	}
	return spans
}

// money writes a stated cost in at most six cells.
func money(u session.Usage) string {
	switch cost := u.CostUSD; {
	case cost <= 0:
		return ""
	case cost < 0.01:
		return "<$0.01"
	case cost < 99.995:
		return fmt.Sprintf("$%.2f", cost)
	default:
		return fmt.Sprintf("$%.0f", min(cost, 99999))
	}
}
