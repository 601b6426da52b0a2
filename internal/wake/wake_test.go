package wake

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"muster/internal/config"
	"muster/internal/disk"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
	"muster/test/stage"
)

// agent is a provider.Messenger that keeps what it is sent.
type agent struct {
	closed bool
	fault  error
	heard  []string
}

func (a *agent) Shown(string, *session.Record) bool     { return !a.closed }
func (a *agent) Reachable(string, *session.Record) bool { return !a.closed }

func (a *agent) Send(_ context.Context, _, message string) error {
	if a.fault == nil {
		a.heard = append(a.heard, message)
	}
	return a.fault
}

// rig is one thread, whose watcher runs on the test's clock.
type rig struct {
	*stage.Stage
	*agent
	office  Waker
	watcher *watcher
	ledger  *ledger.Ledger
	parent  ledger.Parent
	now     time.Time
	seq     int
}

func newRig(t *testing.T) *rig {
	r := &rig{Stage: stage.New(t), agent: &agent{}, parent: ledger.Parent{Provider: "agent", Thread: "t"}, now: time.Now()}
	r.office = Waker{Store: r.Store, Providers: provider.Set{{Name: "agent", Messenger: r.agent}}}
	r.watcher = r.office.newWatcher("agent", proc.Process{})
	r.ledger = ledger.Open(r.Store, store.Key("t"))
	return r
}

func (r *rig) save(t *ledger.Task) {
	r.Check(r.ledger.Change(func() error { return r.ledger.SaveTask(t) }))
}

// start delegates a task. With a title, it is in the group g.
func (r *rig) start(title string) *ledger.Task {
	self, _ := proc.Lookup(os.Getpid())
	r.seq++
	r.now = r.now.Add(time.Millisecond)
	t := &ledger.Task{
		ID: fmt.Sprintf("task-%s-%d", r.ledger.Key, r.seq), Seq: r.seq, Parent: r.parent, Title: title,
		Status: ledger.TaskRunning, Supervisor: self.Process, CreatedAt: r.now, Preview: "the child's words",
	}
	if title != "" {
		t.Workflow = &ledger.Membership{ID: "g"}
	}
	r.save(t)
	r.Check(r.office.Expect(r.parent, t.ID))
	return t
}

func (r *rig) end(t *ledger.Task, status ledger.TaskStatus) *ledger.Task {
	r.now = r.now.Add(time.Millisecond)
	t.Status = status
	t.EndedAt = r.now
	r.save(t)
	return t
}

func (r *rig) session(record session.Record) {
	record.Provider = "agent"
	record.Threads = []string{"t"}
	r.Check(store.Write(r.Store, r.Store.Path(store.Sessions, "s"), &record))
}

// hears lets a minute pass, and checks the messages since the last check, each given as "SEQ STATUS, ...".
func (r *rig) hears(want ...string) {
	r.T.Helper()
	for range 3 {
		r.now = r.now.Add(sendTimeout)
		r.watcher.look(context.Background(), r.now)
	}
	var got []string
	for _, message := range r.heard {
		if !strings.HasPrefix(message, provider.WakeMark) || strings.Contains(message, "words") {
			r.T.Errorf("not muster's own: %s", message)
		}
		got = append(got, strings.Join(regexp.MustCompile(`\b\d+ [a-z]+`).FindAllString(message, -1), ", "))
	}
	r.heard = nil
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		r.T.Errorf("heard %q, want %q", got, want)
	}
}

func TestWhatWakes(t *testing.T) {
	for name, play := range map[string]func(r *rig){
		"a flat task, once": func(r *rig) {
			task := r.start("")
			r.hears()
			r.end(task, ledger.TaskCompleted)
			r.hears("1 completed")
			r.hears()
		},
		"a failure at once, and the rest with the group": func(r *rig) {
			a, b, c := r.start("a"), r.start("b"), r.start("c")
			r.end(a, ledger.TaskCompleted)
			r.hears()
			r.end(b, ledger.TaskFailed)
			r.hears("2 failed")
			r.end(c, ledger.TaskCompleted)
			r.hears("1 completed, 3 completed")
		},
		"endings that come together": func(r *rig) {
			a, b := r.start(""), r.start("")
			r.end(a, ledger.TaskCompleted)
			r.watcher.look(context.Background(), r.now.Add(lull/2))
			r.end(b, ledger.TaskFailed)
			r.hears("2 failed, 1 completed")
		},
		"a lost supervisor": func(r *rig) {
			task := r.start("")
			task.Supervisor.Start++
			r.save(task)
			r.hears("1 interrupted")
		},
		"not what a tool's result tells": func(r *rig) {
			release, err := r.office.Hold("t")
			r.Check(err)
			told := r.end(r.start(""), ledger.TaskCompleted)
			r.end(r.start(""), ledger.TaskCompleted)
			r.hears()
			r.Check(r.office.Told("t", told.ID))
			r.Check(release())
			r.hears("2 completed")
		},
		"not cancelled work, but what completed beside it": func(r *rig) {
			a, b := r.start("a"), r.start("b")
			r.end(a, ledger.TaskCompleted)
			r.hears()
			r.end(b, ledger.TaskCancelled)
			r.end(r.start(""), ledger.TaskCancelled)
			r.hears("1 completed")
		},
		"nothing of a group that was cancelled": func(r *rig) {
			r.end(r.start("a"), ledger.TaskCompleted)
			cancelled := &ledger.GroupRecord{ID: "g", Status: ledger.GroupCancelled, After: 1}
			r.Check(r.ledger.Change(func() error { return r.ledger.SaveGroup(cancelled) }))
			r.hears()
		},
		"each failure of one wave": func(r *rig) {
			var wave []*ledger.Task
			for i := range 2 * mostFailures {
				wave = append(wave, r.start(fmt.Sprint("task", i)))
			}
			for _, task := range wave {
				r.hears(fmt.Sprint(r.end(task, ledger.TaskFailed).Seq, " failed"))
			}
		},
		"not a failure that was retried": func(r *rig) {
			r.end(r.start("a"), ledger.TaskFailed)
			r.end(r.start("a"), ledger.TaskCompleted)
			r.hears("2 completed")
		},
		"not a group that another thread has taken": func(r *rig) {
			r.end(r.start("a"), ledger.TaskCompleted)
			r.Check(r.ledger.Change(func() error { return r.ledger.SaveGroup(&ledger.GroupRecord{ID: "g", Owner: "other"}) }))
			r.hears()
		},
		"a closed parent when it is back": func(r *rig) {
			r.closed = true
			r.end(r.start(""), ledger.TaskCompleted)
			r.hears()
			r.closed = false
			r.hears("1 completed")
		},
		"again after a fault": func(r *rig) {
			r.fault = errors.New("no daemon")
			r.end(r.start(""), ledger.TaskCompleted)
			r.hears()
			r.fault = nil
			r.hears("1 completed")
		},
		"after Esc, only with the next prompt": func(r *rig) {
			var record session.Record
			record.Apply(session.Event{Kind: session.Finished, State: session.Idle, At: r.now})
			r.session(record)
			r.end(r.start(""), ledger.TaskCompleted)
			r.hears()
			record.Apply(session.Event{Kind: session.Prompted, At: r.now})
			r.session(record)
			r.hears("1 completed")
		},
		"after three failures, only with the next prompt": func(r *rig) {
			for range mostFailures {
				r.hears(fmt.Sprint(r.end(r.start(""), ledger.TaskFailed).Seq, " failed"))
			}
			r.end(r.start(""), ledger.TaskFailed)
			r.hears()
			r.session(session.Record{PromptAt: time.Now()})
			r.hears("4 failed")
		},
		"nothing when it is turned off": func(r *rig) {
			r.end(r.start(""), ledger.TaskCompleted)
			r.Write(config.Path(), "[delegation]\nwake = false\n")
			r.hears()
		},
	} {
		t.Run(name, func(t *testing.T) { play(newRig(t)) })
	}
}

func TestAGroupWhoseParentIsNotWokenNeedsTheUser(t *testing.T) {
	r := newRig(t)
	state := func() session.State { return ledger.Open(r.Store, r.ledger.Key).Group("g").Drawn(r.ledger.Key).State }
	for range mostFailures {
		r.hears(fmt.Sprint(r.end(r.start("a"), ledger.TaskFailed).Seq, " failed"))
	}
	if state() != session.Failed || !r.office.HoldsFailures(r.parent) {
		t.Errorf("the group is %s, and the next failure is held: %v", state(), r.office.HoldsFailures(r.parent))
	}
	r.end(r.start("a"), ledger.TaskFailed)
	r.hears()
	if state() != session.Waiting {
		t.Errorf("while its news is held, the group is %s", state())
	}
	r.session(session.Record{PromptAt: time.Now()})
	r.hears("4 failed")
	if state() != session.Failed {
		t.Errorf("once its news is told, the group is %s", state())
	}
}

func TestABellIsLeftToSettle(t *testing.T) {
	r := newRig(t)
	r.office.Providers = provider.Set{{Name: "agent", Listener: struct{ provider.Listener }{}}}
	self, _ := proc.Lookup(os.Getpid())
	r.watcher = r.office.newWatcher("agent", self.Process)
	if r.office.Reaches(r.parent) {
		t.Error("a parent that does not listen is within reach")
	}
	l := &listener{Provider: "agent", Process: self.Process, Thread: "t"}
	r.Check(store.Write(r.Store, r.Store.Path(store.Listeners, l.session()), l))
	if !r.office.Reaches(r.parent) {
		t.Error("a parent that listens is out of reach")
	}
	r.Write(r.office.bell(l), "")
	ended := r.end(r.start(""), ledger.TaskCompleted).EndedAt
	var rings []time.Duration
	for last := ""; len(rings) < 2 && r.now.Sub(ended) < time.Minute; {
		pause := r.watcher.look(context.Background(), r.now)
		if rung := r.Read(r.office.bell(l)); rung != last {
			last = rung
			rings = append(rings, r.now.Sub(ended))
		}
		r.now = r.now.Add(pause)
	}
	if len(rings) != 2 || rings[0] != lull || rings[1]-rings[0] < time.Second {
		t.Errorf("rung after %v", rings)
	}
}

func TestAnEndingCutsTheWaitShort(t *testing.T) {
	r := newRig(t)
	defer r.watcher.endings.ignore()
	// A wait that nothing cuts short ends only with this context.
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	hearsOf := func(what string, change func()) {
		r.watcher.look(ctx, r.now)
		change()
		if !r.watcher.endings.await(ctx, time.Hour) {
			t.Fatalf("no word of %s", what)
		}
	}
	first, second := r.start(""), r.start("")
	if disk.Stat(r.Store.Dir(store.Endings)).Exists() {
		t.Error("a task that runs was announced as ended")
	}
	hearsOf("the folder's removal", func() { r.Check(os.Remove(r.Store.Dir(store.Endings))) })
	hearsOf("an ending", func() { r.end(first, ledger.TaskCompleted) })
	r.end(second, ledger.TaskCompleted)
	r.hears("1 completed, 2 completed")
	if r.watcher.endings.watcher != nil {
		t.Error("a watch is held for a thread that is owed nothing")
	}
}

func TestASilentTaskWakesItsParentOnce(t *testing.T) {
	r := newRig(t)
	task := r.start("hung")
	task.QuietSince = r.now
	r.save(task)
	r.now = r.now.Add(time.Minute)
	r.watcher.look(context.Background(), r.now)
	if len(r.heard) != 1 || !strings.Contains(r.heard[0], "quiet for long: "+task.ID) {
		t.Fatalf("it heard %q", r.heard)
	}
	r.heard = nil
	r.hears()
	r.end(task, ledger.TaskCompleted)
	r.hears("1 completed")
}
