package codex

import (
	"slices"
	"time"

	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
)

const (
	// spinnerStep is a little longer than one frame of the title's spinner.
	spinnerStep = 140 * time.Millisecond
	// screenLook is the least time between two looks at the text of a pane in which no dialog is expected.
	screenLook = 3 * time.Second
)

// dialogs leaves out the menus that the user opens, which need nobody.
func dialogs() *provider.Dialogs {
	const start = `(^|│)\s*`
	return &provider.Dialogs{Cursor: start + `[›>] \d+\. |Finish signing in via`, Input: start + `›( |$)`, Kinds: []provider.Dialog{
		{Shows: `\d\. Yes, implement this plan`, Asks: "Implement this plan?"},
		{Shows: `\d\. Review hooks`, Asks: "Hooks need review"},
		{Shows: `\d\. Trust and continue|Trust this folder\?|Do you trust`, Asks: "Trust this folder?"},
		{Shows: `\d\. Sign in |Finish signing in via`, Asks: "Sign in"},
		{Shows: `\d\. Keep current model|Approaching rate limits`, Asks: "Usage limit is near: switch the model?"},
		{Shows: `\d\. Update now`, Asks: "Update Codex?"},
	}}
}

// readPane learns from the pane what no hook tells: that a request was answered, or that a dialog is open after a turn.
func (progress *search) readPane(s provider.BoundSession, survey provider.Survey, now time.Time) {
	isPlan := func(q session.Request) bool { return q.ID == planRequest }
	plan := slices.IndexFunc(s.Requests, isPlan)
	if plan < 0 && len(s.Requests) > 0 {
		progress.noticeApproval(s, survey, now)
		return
	}
	if s.Turn == session.Working || s.Binding.Behind {
		s.Binding.Sighting = provider.Sighting{}
		return
	}
	planIsOpen := plan >= 0 && !s.Requests[plan].At.Before(s.Binding.AnsweredBy)
	due := planIsOpen || s.Dialog() != "" || now.Sub(progress.lookedAt).Abs() >= screenLook
	if !due || now.Sub(s.UpdatedAt).Abs() <= titleLag {
		return
	}
	progress.lookedAt = now
	s.NoticeDialog(survey, dialogs(), now)
	if planIsOpen && s.Binding.Sighting.Prompts {
		s.Binding.AnsweredBy = s.Requests[plan].At.Add(time.Nanosecond)
	}
}

// noticeApproval takes for an answer a title that has asked and no longer does. One that has never asked counts only while
// it spins: Codex holds a dialog back while the user types, and draws nothing at all while they are in their editor.
func (progress *search) noticeApproval(s provider.BoundSession, survey provider.Survey, now time.Time) {
	request := s.Requests[len(s.Requests)-1]
	answered := request.At.Before(s.Binding.AnsweredBy)
	if answered && s.Activity[request.Agent].Final {
		return
	}
	if request != progress.request {
		progress.request = request
		progress.busyTitle = ""
	}
	shown := title(s.PaneTitle(survey))
	unseen := func(q session.Request) bool {
		return (q == request || !q.At.Before(s.Binding.AnsweredBy)) && !shown.speaksFor(s.Record, q)
	}
	if s.Binding.Behind && shown.threadInFront(s.Record) == "" || shown.asks() && !shown.speaksFor(s.Record, request) {
		return
	}
	switch {
	case shown.asks():
		s.Binding.AskedAt = request.At
		answered = false
	case now.Sub(request.At).Abs() <= titleLag, slices.ContainsFunc(s.Requests, unseen):
	case s.Binding.AskedAt.Equal(request.At):
		answered = true
	case shown.busy():
		answered = progress.spins(s, survey, shown, answered)
	}
	if answered {
		s.Binding.AnsweredBy = request.At.Add(time.Nanosecond)
	} else if request.At.Before(s.Binding.AnsweredBy) {
		s.Binding.AnsweredBy = request.At
	}
}

// spins reports whether a busy title is changing. A second's wait can bring the same frame again, so unless it
// was found still before, it looks once more.
func (progress *search) spins(s provider.BoundSession, survey provider.Survey, shown title, answered bool) bool {
	last := progress.busyTitle
	progress.busyTitle = shown
	if last != "" && (last != shown || !answered) {
		return last != shown
	}
	time.Sleep(spinnerStep)
	_, next := survey.Capture(s.Binding.Pane)
	return title(next).busy() && title(next) != shown
}

// noticeSwitches follows which of a terminal's threads is in front, while it has several.
func noticeSwitches(sessions []provider.BoundSession, survey provider.Survey, check bool, now time.Time) {
	shares := map[proc.Process]bool{}
	for _, s := range sessions {
		if check && s.Binding.Behind && !s.Binding.Left {
			shares[s.Binding.Client] = true
		}
	}
	for _, s := range sessions {
		if !shares[s.Binding.Client] || s.Binding.Left || !atWork(s) && !s.MayHaveDrawn(survey, now) {
			continue
		}
		if shown := title(s.PaneTitle(survey)); shown.holdsID() {
			s.Binding.Behind = shown.threadInFront(s.Record) == ""
		}
	}
}
