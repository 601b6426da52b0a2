package codex

import (
	"cmp"
	"time"

	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/toolcall"
)

// transcriptReader knows a transcript's first row and its latest turn.
type transcriptReader struct {
	join.Activity
	tail              disk.Tail
	turn              string
	hasHead, terminal bool
	limits            []session.RateLimit
	// open means that a turn is under way. turn is empty if that began too far back to be read.
	open  bool
	spent spending
	// plan is the preview of the latest one, which planTurn proposed. goalTurn is the latest turn that a goal began.
	plan, planTurn, goalTurn string
	// review is the outcome of the latest /review, whose turn ends with no last words and no hook.
	review     string
	reviewedAt time.Time
	// nickname is what Codex calls a subagent that has no name of its own.
	nickname string
}

// read leaves the hooks' word standing if the transcript is missing or unreadable.
func (t *transcriptReader) read(path string) {
	if !t.hasHead {
		t.readHead(path)
	}
	var foundTurn, foundTokens, foundLimits, foundPlan, foundReview bool
	var spent spending
	rows := 0
	_ = t.tail.Backward(path, disk.Reader{Line: func(line []byte) bool {
		row, _ := lenient.Decode[transcriptRow](line)
		foundTurn = foundTurn || t.noteTurn(row)
		foundPlan = foundPlan || t.notePlan(row)
		foundReview = foundReview || t.noteReview(row)
		if row.Payload.Attribution.Trigger == "goal" && row.Payload.Turn == t.turn {
			t.goalTurn = t.turn
		}
		spent = spent.or(row.spending())
		if row.Payload.Info.Total.Tokens > 0 && !foundTokens {
			foundTokens = true
			t.Context = row.Context()
		}
		if row.Payload.Info.Total.Tokens > 0 && row.Payload.Limits.ofAccount() && !foundLimits {
			foundLimits = true
			t.limits = row.RateLimits()
		}
		rows++
		if rows == tailRows && !foundTurn {
			// So many rows with no ending among them belong to a turn under way.
			t.End = ""
			t.turn = ""
			t.open = true
		}
		// After an overflow, the recorded total lies in an earlier turn.
		lacksTotal := spent.recorded == 0 && t.spent.recorded == 0
		return rows < endRows || rows < tailRows && (!foundTurn || !foundTokens || !foundLimits || lacksTotal)
	}})
	t.spent = spent.or(t.spent)
	t.Tokens = t.spent.tokens()
	t.Usage.Tokens = t.Tokens
}

func (t *transcriptReader) readHead(path string) {
	head := firstLine(path)
	if head == nil {
		return
	}
	row, _ := lenient.Decode[transcriptRow](head)
	t.hasHead = true
	t.Label = row.Label()
	t.nickname = text.Line(row.Payload.Nickname)
	t.terminal = row.Payload.Originator == "codex-tui"
}

// notePlan reports whether the row proposes a plan.
func (t *transcriptReader) notePlan(row transcriptRow) bool {
	if row.Payload.Item.Type != "Plan" {
		return false
	}
	t.plan = toolcall.Input{Plan: row.Payload.Item.Text}.Preview(planRequest, "")
	t.planTurn = row.Payload.Turn
	return true
}

// noteReview reports whether the row ends a /review.
func (t *transcriptReader) noteReview(row transcriptRow) bool {
	if row.Payload.Item.Type != "ExitedReviewMode" {
		return false
	}
	t.review = text.Prose(row.Payload.Item.Review.words())
	t.reviewedAt = row.At.Time
	return true
}

// noteTurn reports whether the row begins or ends a turn.
func (t *transcriptReader) noteTurn(row transcriptRow) bool {
	state, text := row.Turn()
	if state == "" {
		return false
	}
	t.turn = row.Payload.Turn
	t.Preview = text
	t.UpdatedAt = row.At.Time
	t.End = state
	t.open = state == session.Working
	if t.open {
		t.End = ""
	}
	return true
}

// goesOn reports whether the transcript shows a turn to be under way still.
func (t *transcriptReader) goesOn(turn string) bool {
	return t.open && (t.turn == turn || t.turn == "")
}

// ended reports whether the transcript closes the turn that the hooks last spoke of, or a later one.
func (t *transcriptReader) ended(turn string, hookAt time.Time) bool {
	return t.End != "" && (t.turn == turn || t.UpdatedAt.After(hookAt))
}

// withTurn corrects the hooks' record by the transcript's latest turn.
func (t *transcriptReader) withTurn(r *session.Record) *session.Record {
	at := session.Latest(t.UpdatedAt, r.UpdatedAt)
	unheardOf := t.turn != r.TurnID && r.Turn != session.Working && t.UpdatedAt.After(r.UpdatedAt)
	// SessionStart fires once the first turn has begun.
	unheardOf = unheardOf || r.TurnID == "" && r.Turn == session.Idle && r.UpdatedAt.Sub(t.UpdatedAt) < startLag
	betweenTurns := t.End == session.Done && t.turn == t.goalTurn && time.Since(t.UpdatedAt).Abs() < goalGap
	broke := t.End == session.Failed || t.End == session.Stopped
	amended := r.Clone()
	switch {
	case r.Turn == session.Done && t.goesOn(r.TurnID), betweenTurns:
		amended.Turn = session.Working
		amended.Preview = ""
	case unheardOf && t.open:
		amended.Apply(session.Event{Kind: session.Prompted, At: at, Access: r.Access})
	case r.Turn == session.Working && t.ended(r.TurnID, r.UpdatedAt),
		r.Turn == session.Done && t.turn == r.TurnID && broke,
		unheardOf && (broke || t.End == session.Done && t.Preview != ""):
		ending := session.Event{Kind: session.Finished, State: t.End, Text: t.Preview, At: at}
		if ending.State == session.Done && t.reviewedAt.After(r.UpdatedAt) {
			ending.Text = cmp.Or(ending.Text, t.review)
		}
		if ending.State == session.Stopped {
			ending.State = session.Idle
		}
		amended.Apply(ending)
	default:
		return r
	}
	return amended
}

// withPlan opens a request for a plan that the latest turn has left. Codex asks whether to carry it out, and fires no hook for that.
func (t *transcriptReader) withPlan(r *session.Record) *session.Record {
	if r.Turn != session.Done || t.End != session.Done || t.plan == "" || t.planTurn != t.turn {
		return r
	}
	r = r.Clone()
	r.Preview = cmp.Or(r.Preview, t.plan)
	r.Requests = append(r.Requests, session.Request{ID: planRequest, State: session.Blocked, Text: t.plan, At: t.UpdatedAt})
	return r
}
