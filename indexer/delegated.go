package indexer

import (
	"cmp"
	"os"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/store"
)

// flatShown is how many finished tasks without a group stay under their session.
const flatShown = 10

// ledgers follows what threads have delegated: those marked as on the board,
// and those of live sessions, so that a resumed thread gets its groups back.
type ledgers struct {
	store store.Store
	marks store.Folder[store.Mark]
	open  map[string]*ledger
	// keys has the key of each thread's ledger, or "" if it has none.
	keys map[string]string
}

type ledger struct {
	*store.Ledger
	parent  board.Parent
	began   time.Time
	summary board.Delegated
}

func newLedgers(s store.Store) ledgers {
	return ledgers{store: s, marks: store.Folder[store.Mark]{Dir: s.Dir(store.Active)}}
}

// attach puts each ledger under the session that last held its thread, or under a new exited one.
func (x *ledgers) attach(facts *board.Facts, changed changes) {
	reread := facts.Check || changed[x.marks.Dir]
	if reread && x.marks.Refresh() || x.keys == nil {
		x.keys = map[string]string{}
	}
	marks, _ := x.marks.All()
	wanted := make([]string, len(marks))
	for i, m := range marks {
		wanted[i] = m.Key
	}
	holders := map[string]int{}
	for i, o := range facts.Sessions {
		for _, thread := range o.Threads {
			key := x.keyOf(thread)
			if j, held := holders[key]; key != "" && (!held || outlasts(o, facts.Sessions[j])) {
				holders[key] = i
			}
			if key != "" && o.Alive {
				wanted = append(wanted, key)
			}
		}
	}
	for _, l := range x.follow(wanted, reread) {
		for _, fault := range l.Faults {
			facts.Notices = append(slices.Clip(facts.Notices), fault.Error())
		}
		if l.parent.Thread == "" {
			continue
		}
		// A task's own tasks go under the thread at the top.
		top := x.keyOf(l.parent.Thread)
		if _, held := holders[top]; !held {
			holders[top] = len(facts.Sessions)
			facts.Sessions = append(facts.Sessions, board.Observed{Record: &board.Record{
				ID: "thread-" + top, Origin: board.Origin{Provider: l.parent.Provider}, Thread: l.parent.Thread, Dir: l.parent.Dir,
				Title: board.Text("thread " + l.parent.Thread), StartedAt: l.began,
			}})
		}
		o := &facts.Sessions[holders[top]]
		o.Groups, o.Tasks = append(o.Groups, l.summary.Groups...), append(o.Tasks, l.summary.Tasks...)
	}
}

// follow reads these ledgers and forgets the others. The oldest comes first,
// so that what a task delegates is listed after it.
func (x *ledgers) follow(keys []string, reread bool) []*ledger {
	slices.Sort(keys)
	was := x.open
	x.open = make(map[string]*ledger, len(keys))
	var all []*ledger
	for _, key := range slices.Compact(keys) {
		x.open[key] = x.read(was[key], key, reread)
		all = append(all, x.open[key])
	}
	slices.SortStableFunc(all, func(a, b *ledger) int { return a.began.Compare(b.began) })
	return all
}

func outlasts(a, b board.Observed) bool {
	return a.Alive && !b.Alive || a.Alive == b.Alive && a.UpdatedAt.After(b.UpdatedAt)
}

func (x *ledgers) keyOf(thread string) string {
	key, known := x.keys[thread]
	if !known {
		if key = x.store.LedgerKey(thread); !x.store.HasLedger(key) {
			key = ""
		}
		x.keys[thread] = key
	}
	return key
}

func (x *ledgers) read(l *ledger, key string, reread bool) *ledger {
	if l == nil {
		l = &ledger{Ledger: x.store.Ledger(key)}
	} else if !reread || !l.Refresh() {
		return l
	}
	l.summary = board.Delegated{}
	for _, g := range l.Groups {
		l.began = cmp.Or(l.began, g.CreatedAt)
		l.parent, l.summary.Groups = g.Parent, append(l.summary.Groups, g.Group(key))
	}
	finished := 0
	for _, t := range slices.Backward(l.Tasks) {
		if t.Workflow == nil && (t.Status.Active() || finished < flatShown) {
			if l.summary.Tasks = append(l.summary.Tasks, t.Agent()); !t.Status.Active() {
				finished++
			}
		}
	}
	slices.Reverse(l.summary.Tasks)
	if len(l.Tasks) > 0 {
		l.parent, l.began = l.Tasks[len(l.Tasks)-1].Parent, l.Tasks[0].CreatedAt
	}
	return l
}

// prepare makes the folder of marks, so that it can be watched.
func (x *ledgers) prepare() {
	_ = os.MkdirAll(x.marks.Dir, 0o700) // Without it the periodic check still works.
}
