package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/provider"
)

const (
	// reportEvery bounds the synced writes of a talkative child.
	reportEvery = 500 * time.Millisecond
	// exitGrace is how long a child that has finished may take to exit.
	exitGrace = 3 * time.Second
	// wakeGrace takes its place once a child has had background work, whose end may start another turn.
	wakeGrace = 15 * time.Second
)

// errLingered is why a child that has finished is ended.
var errLingered = errors.New("the child did not exit")

// runningChild is a child that has started, and the means to read it.
type runningChild struct {
	process proc.Process
	reader  provider.Child
	command provider.Command
	// dismiss ends it, with all that it has started.
	dismiss context.CancelCauseFunc
	// before is what the task's earlier turns have shown.
	before provider.Output
}

// wholeTask adds what the earlier turns have spent to this one's progress.
func (c runningChild) wholeTask(progress provider.Output) provider.Output {
	progress.Usage = progress.Usage.Plus(c.before.Usage)
	progress.Total = cmp.Or(progress.Total, c.before.Total)
	progress.Thread = cmp.Or(progress.Thread, c.before.Thread)
	return progress
}

func (c runningChild) supplement(progress *provider.Output) {
	if c.command.Supplement != nil {
		c.command.Supplement(progress)
	}
}

// follow reads the child's output to its end, and keeps the record up to date. It never waits for the ledger meanwhile:
// that would hold the child up, and what is still unread pipeGrace after its exit is lost.
func (v supervisor) follow(t *ledger.Task, child runningChild, output <-chan []byte) provider.Output {
	progress := provider.Output{Dir: t.Dir, Model: t.Model, Tokens: child.before.Tokens, Denied: child.before.Denied}
	progress.Earlier = cmp.Or(child.before.Total, child.before.Earlier)
	child.supplement(&progress)
	record := recorder{ledger: v.ledger, seq: t.Seq, child: child.process}
	var deadline exitDeadline
	unsaved := true
	// saved is nil unless a save is under way.
	var saved <-chan bool
	report := time.NewTimer(0)
	defer report.Stop()
	for {
		select {
		case line, open := <-output:
			if !open {
				if saved != nil {
					<-saved
				}
				child.supplement(&progress)
				return child.wholeTask(progress)
			}
			child.reader.ReadOutput(&progress, line)
			deadline.update(progress)
			unsaved = true
		case <-deadline.passed:
			child.dismiss(errLingered)
		case <-report.C:
			report.Reset(reportEvery)
			if unsaved && saved == nil {
				child.supplement(&progress)
				saved = record.beginSave(child.wholeTask(progress))
				unsaved = false
			}
			if err := checkTokens(t, child.wholeTask(progress)); err != nil {
				child.dismiss(err)
			}
		case ok := <-saved:
			saved = nil
			// If a write fails, the next one or the last says the same and more.
			unsaved = unsaved || !ok
		}
	}
}

// recorder writes down a running child's progress.
type recorder struct {
	ledger *ledger.Ledger
	seq    int
	child  proc.Process
	// answer is the one that was saved last.
	answer string
}

// beginSave has the ledger to itself until it reports whether it succeeded.
func (r *recorder) beginSave(p provider.Output) <-chan bool {
	saved := make(chan bool, 1)
	go func() { saved <- r.save(p) == nil }()
	return saved
}

func (r *recorder) save(p provider.Output) error {
	// An answer that is saved now outlasts this process.
	if p.Resting && p.Answer != r.answer && r.ledger.SaveSideFile(r.seq, ledger.ResultFile, p.Answer) == nil {
		r.answer = p.Answer
	}
	return r.ledger.AmendProgress(r.seq, func(t *ledger.Task) {
		noteProgress(t, p)
		if t.Status.Active() {
			t.Child = r.child
			t.UpdatedAt = time.Now().UTC()
		}
	})
}

// noteProgress copies what the child has shown so far into its record.
func noteProgress(t *ledger.Task, p provider.Output) {
	t.Thread = cmp.Or(p.Thread, t.Thread)
	t.Model = cmp.Or(p.Model, t.Model)
	t.Preview = cmp.Or(p.Preview, t.Preview)
	t.Tokens = cmp.Or(p.Tokens, t.Tokens)
	t.Denied = p.Denied
	t.Retry = p.Retry
	t.Context = p.Context.Or(t.Context)
	t.Usage = p.Usage
	t.ThreadUsage = p.Total
}

// finished reports whether a child has ended its turn and waits for nothing.
func finished(p provider.Output) bool {
	return p.Resting && !slices.ContainsFunc(p.Unfinished, func(work provider.Work) bool { return !work.Stopped })
}

// exitDeadline passes when a child has finished and still does not exit.
type exitDeadline struct {
	// passed is nil while the child is at work.
	passed <-chan time.Time
}

func (d *exitDeadline) update(p provider.Output) {
	switch {
	case !finished(p):
		d.passed = nil
	case d.passed != nil:
	case p.MayWake:
		d.passed = time.After(wakeGrace)
	default:
		d.passed = time.After(exitGrace)
	}
}
