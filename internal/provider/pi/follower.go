package pi

import (
	"bytes"
	"cmp"
	"time"

	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// follower adds what no event tells: a thread's usage, the end of a command of the user's, and how its background subagents fare.
type follower struct {
	store  store.Store
	record *session.Record

	usage     provider.Meter
	subagents map[string]*subagentStatus
	activity  map[string]join.Activity
}

// NewFollower implements Spec.NewFollower.
func (Provider) NewFollower(s store.Store) provider.Follower { return &follower{store: s} }

func (f *follower) Refresh(o join.Observed) provider.Following {
	f.record = o.Record
	watch := f.readSubagents(o)
	if c := session.Unpack[memory](o.Private).Command; o.Alive && c != nil && o.Turn != session.Working && c.runs(o.Transcript()) {
		f.record = o.Clone()
		f.record.Apply(session.Event{Kind: session.Started, At: session.Latest(c.At, o.UpdatedAt), Text: c.Preview})
		f.record.PromptAt = c.At
		watch = append(watch, o.Transcript())
	}
	return provider.Following{Watch: watch}
}

// runs reports whether the transcript has yet to record the command's end. A quick one's may come before its event.
func (c *command) runs(transcript string) bool {
	const hookLag = time.Second
	ended := false
	_, err := disk.LastLines(transcript, 1<<20, func(line []byte) bool {
		row, _ := lenient.Decode[transcriptRow](line)
		isRecent := row.At.After(c.At.Add(-hookLag))
		ended = isRecent && row.Message.Role == "bashExecution"
		return !ended && (isRecent || row.At.IsZero())
	})
	return err == nil && !ended
}

func (f *follower) Describe(o *join.Observed) {
	o.Record = f.record
	o.Activity = f.activity
	o.Figures.Usage = f.usage.Usage
}

// Count implements provider.Follower.
func (f *follower) Count() (behind bool) {
	return f.usage.Count(f.store, f.record.Transcript(), countLine)
}

// readSubagents returns the files of those that still run.
func (f *follower) readSubagents(o join.Observed) (watch []string) {
	known := f.subagents
	f.subagents, f.activity = nil, nil
	if !o.Alive || len(o.Subagents) == 0 {
		return nil
	}
	f.subagents = map[string]*subagentStatus{}
	f.activity = map[string]join.Activity{}
	children := session.Unpack[memory](o.Private).Children
	for _, s := range o.Subagents {
		runDir := children[s.ID].RunDir
		if runDir == "" || !s.State.Live() {
			continue
		}
		status := cmp.Or(known[s.ID], &subagentStatus{})
		f.subagents[s.ID] = status
		f.activity[s.ID] = status.read(subagentStatusPath(runDir), children[s.ID].Exited)
		if !f.activity[s.ID].Final {
			watch = append(watch, subagentStatusPath(runDir))
		}
	}
	return watch
}

// countLine counts an answer, or a summary that Pi asked for. Events would miss those from before the thread was resumed.
// What a subagent spent is its own.
func countLine(t *provider.Tally, line []byte) {
	if !bytes.Contains(line, []byte(`"usage"`)) {
		return
	}
	row, _ := lenient.Decode[transcriptRow](line)
	t.Usage = t.Usage.Plus(row.Usage.usage())
	if row.Message.Role == "assistant" {
		t.Usage = t.Usage.Plus(row.Message.Usage.usage())
	}
}
