package claude

import (
	"time"

	format "muster/detector/claude"
	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/lenient"
	"muster/internal/session"
)

// leadPause tells a lead that waits out a usage limit from one that has failed. Their hooks are alike; only the transcript differs.
type leadPause struct {
	path string
	tail disk.Tail
	// last is what the transcript's last message says, and current the same while it holds.
	last, current session.Pause
}

// read returns the record with its turn at rest, and not failed, for as long as the lead is paused.
func (p *leadPause) read(r *session.Record, alive bool) *session.Record {
	if !alive || r.Turn != session.Failed {
		*p = leadPause{}
		return r
	}
	if p.path != r.Transcript() {
		*p = leadPause{path: r.Transcript()}
	}
	p.readLastMessage()
	p.current = session.Pause{}
	if !p.last.Holds(time.Now()) {
		return r
	}
	p.current = p.last
	resting := *r
	resting.Turn = session.Idle
	return &resting
}

func (p *leadPause) readLastMessage() {
	const mostRows = 200
	rows := 0
	// Without a transcript, the failure stands.
	_ = p.tail.Backward(p.path, disk.Reader{Line: func(line []byte) bool {
		row, _ := lenient.Decode[format.Row](line)
		// A user's row may be a local command, such as /usage. A real prompt ends the failed turn by itself.
		if row.Type == "assistant" {
			p.last = row.Pause()
			return false
		}
		rows++
		return rows < mostRows
	}})
}

// withPauseJudged takes a subagent's usage limit for a pause while it can still go on, and otherwise for its failure.
func withPauseJudged(seen join.Activity, s session.Subagent, status *join.Status) join.Activity {
	givenUp := status != nil && status.State == session.Idle && status.At.After(seen.Pause.Since)
	if s.State.Live() && !givenUp && seen.Pause.Holds(time.Now()) {
		seen.End = ""
	} else {
		seen.Pause = session.Pause{}
	}
	return seen
}
