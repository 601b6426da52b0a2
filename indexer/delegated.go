package indexer

import (
	"cmp"
	"os"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/join"
	"muster/internal/ledger"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
)

// maxFinishedRows is how many finished tasks without a group stay under their session.
const maxFinishedRows = 10

// ledgers follows what threads have delegated: those marked as on the board,
// and those of live sessions, so that a resumed thread gets its groups back.
type ledgers struct {
	store store.Store
	marks store.Mirror[ledger.Mark]
	open  map[string]*openLedger
	// keys has the key of each thread's ledger, or "" if it has none.
	keys map[string]string
	// taken has, by a key, the ledgers in which that thread has taken groups over.
	taken map[string][]*ledger.Takeover
}

type openLedger struct {
	*ledger.Ledger
	began time.Time
	parts []part
}

// part is what of a ledger is drawn under one thread: its own, or one that has taken a group over.
type part struct {
	join.Delegated
	parent ledger.Parent
	// unattended takes the place of Groups while the parent is not open.
	unattended []*board.Group
}

func (p *part) add(g *ledger.Group, key string) {
	drawn := g.Drawn(key)
	p.parent = g.Parent
	p.Groups = append(p.Groups, drawn)
	p.unattended = append(p.unattended, g.Unattended(drawn))
}

func newLedgers(s store.Store) ledgers {
	return ledgers{store: s, marks: store.Mirror[ledger.Mark]{Dir: s.Dir(store.Active)}}
}

// attach puts each ledger under the session that last held its thread, or under a new exited one.
func (x *ledgers) attach(facts *join.Facts, changed changes) {
	reread := facts.Check || changed[x.marks.Dir]
	marksChanged := reread && x.marks.Refresh()
	if marksChanged || x.keys == nil {
		x.keys = map[string]string{}
		x.taken = map[string][]*ledger.Takeover{}
	}
	holders := x.holders(facts.Sessions)
	for _, l := range x.follow(x.wanted(facts.Sessions), reread) {
		for _, fault := range l.Faults() {
			facts.Notices = append(slices.Clip(facts.Notices), fault.Error())
		}
		for _, part := range l.parts {
			// A task's own tasks go under the thread at the top.
			top := x.keyOf(part.parent.Thread)
			if _, held := holders[top]; !held {
				holders[top] = len(facts.Sessions)
				facts.Sessions = append(facts.Sessions, exitedSession(top, part.parent, l.began))
			}
			holder := &facts.Sessions[holders[top]]
			if !holder.Alive {
				part.Groups = part.unattended
			}
			holder.Groups = append(holder.Groups, part.Groups...)
			holder.Tasks = append(holder.Tasks, part.Tasks...)
		}
	}
}

// holders returns, by a ledger's key, the index of the session that last held its thread.
func (x *ledgers) holders(sessions []join.Observed) map[string]int {
	holders := map[string]int{}
	for i, o := range sessions {
		for _, thread := range o.Threads {
			key := x.keyOf(thread)
			earlier, held := holders[key]
			if key != "" && (!held || outlasts(o, sessions[earlier])) {
				holders[key] = i
			}
		}
	}
	return holders
}

// wanted returns the keys of the ledgers to follow. One may come twice.
func (x *ledgers) wanted(sessions []join.Observed) []string {
	var keys []string
	marks, _ := x.marks.All()
	for _, mark := range marks {
		keys = append(keys, mark.Key)
	}
	for _, o := range sessions {
		for _, thread := range o.Threads {
			if key := x.keyOf(thread); key != "" && o.Alive {
				keys = append(keys, key)
				for _, takeover := range x.taken[key] {
					keys = append(keys, takeover.Ledger)
				}
			}
		}
	}
	return keys
}

// exitedSession stands in for a parent of which no record is left.
func exitedSession(key string, parent ledger.Parent, began time.Time) join.Observed {
	return join.Observed{StandIn: true, Record: &session.Record{
		ID:        "thread-" + key,
		Origin:    session.Origin{Provider: parent.Provider},
		Thread:    parent.Thread,
		Dir:       parent.Dir,
		Title:     text.Line("thread " + parent.Thread),
		StartedAt: began,
	}}
}

// follow reads these ledgers and forgets the others. The oldest comes first,
// so that what a task delegates is listed after it.
func (x *ledgers) follow(keys []string, reread bool) []*openLedger {
	slices.Sort(keys)
	was := x.open
	x.open = make(map[string]*openLedger, len(keys))
	var all []*openLedger
	for _, key := range slices.Compact(keys) {
		x.open[key] = x.read(was[key], key, reread)
		all = append(all, x.open[key])
	}
	slices.SortStableFunc(all, func(a, b *openLedger) int { return a.began.Compare(b.began) })
	return all
}

func outlasts(a, b join.Observed) bool {
	if a.Alive != b.Alive {
		return a.Alive
	}
	return a.UpdatedAt.After(b.UpdatedAt)
}

func (x *ledgers) keyOf(thread string) string {
	key, known := x.keys[thread]
	if !known {
		key = ledger.KeyOf(x.store, thread)
		if !ledger.Exists(x.store, key) {
			key = ""
		} else {
			x.taken[key] = ledger.Takeovers(x.store, key)
		}
		x.keys[thread] = key
	}
	return key
}

// read brings a ledger's summary up to date. l is nil if it is not open yet.
func (x *ledgers) read(l *openLedger, key string, reread bool) *openLedger {
	if l == nil {
		l = &openLedger{Ledger: ledger.Open(x.store, key)}
	} else if !reread || !l.Refresh() {
		return l
	}
	l.parts = nil
	own := part{Delegated: join.Delegated{Tasks: ungroupedRows(l.Tasks())}}
	for _, g := range l.Groups() {
		l.began = cmp.Or(l.began, g.CreatedAt)
		if l.Owner(g) == key {
			own.add(g, key)
		} else {
			var taken part
			taken.add(g, key)
			l.parts = append(l.parts, taken)
		}
	}
	for _, t := range slices.Backward(l.Tasks()) {
		if l.TaskOwner(t) == key {
			own.parent = t.Parent
			break
		}
	}
	if len(l.Tasks()) > 0 {
		l.began = l.Tasks()[0].CreatedAt
	}
	if own.parent.Thread != "" {
		l.parts = append(l.parts, own)
	}
	return l
}

// ungroupedRows returns the rows of the tasks without a group: all that are active, and the last few that have finished.
func ungroupedRows(tasks []*ledger.Task) []*board.Agent {
	var rows []*board.Agent
	finished := 0
	for _, member := range slices.Backward(ledger.UngroupedRows(tasks)) {
		active := slices.ContainsFunc(member.Attempts, func(t *ledger.Task) bool { return t.Status.Active() }) ||
			member.Task().Status == ledger.TaskWaiting
		if !active {
			finished++
		}
		if active || finished <= maxFinishedRows {
			rows = append(rows, member.Agent())
		}
	}
	slices.Reverse(rows)
	return rows
}

// prepare makes the folder of marks, so that it can be watched.
func (x *ledgers) prepare() {
	_ = os.MkdirAll(x.marks.Dir, 0o700) // Without it the periodic check still works.
}
