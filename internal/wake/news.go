package wake

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/ledger"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

const (
	// Endings make one message until there is a lull, or the first has waited long enough.
	lull          = 400 * time.Millisecond
	longestGather = time.Second
	// mostListed keeps a message short. The rest are counted.
	mostListed = 12
)

// news is what a ledger has for an inbox.
type news struct {
	// due are the tasks to tell of, failures first.
	due []*ledger.Task
	// silent are the ids of the due tasks that have not ended, and only gone quiet.
	silent []string
	// moot are the ids of those that will never be worth a message.
	moot []string
}

func failed(t *ledger.Task) bool { return t.Status.State() == session.Failed }

// ledgers follows the tasks of one inbox. Those of a group that was taken over lie in another thread's ledger.
type ledgers struct {
	store store.Store
	byKey map[string]*ledger.Ledger
}

func newLedgers(s store.Store) *ledgers {
	return &ledgers{store: s, byKey: map[string]*ledger.Ledger{}}
}

// refresh brings what has been read up to date, and reports whether anything changed.
func (ls *ledgers) refresh() (changed bool) {
	for _, l := range ls.byKey {
		changed = l.Refresh() || changed
	}
	return changed
}

// follow reads what is lacking of the tasks with some ids.
func (ls *ledgers) follow(ids []string) {
	seqs := map[string][]int{}
	for _, id := range ids {
		key, seq, _ := ledger.ParseTaskID(id)
		seqs[key] = append(seqs[key], seq)
	}
	for key := range seqs {
		if ls.byKey[key] == nil {
			ls.byKey[key] = ledger.Open(ls.store, key)
		}
		ls.byKey[key].Load(seqs[key]...)
	}
}

// newsFor sorts the tasks that the thread with a key has not heard of. One that is neither due nor moot is still to come.
// warned are those of whose silence it has heard.
func (ls *ledgers) newsFor(owner string, ids []string, warned ...string) news {
	ls.follow(ids)
	var n news
	var completed []*ledger.Task
	groups := map[string]groupNews{}
	for _, id := range ids {
		key, seq, _ := ledger.ParseTaskID(id)
		l := ls.byKey[key]
		t := l.Task(seq)
		if t != nil && t.IsQuiet() && !slices.Contains(warned, id) && l.TaskOwner(t) == owner {
			n.due = append(n.due, t)
			n.silent = append(n.silent, id)
		}
		if t == nil || t.Status.Active() {
			continue
		}
		var group groupNews
		if t.Workflow != nil {
			name := key + t.Workflow.ID
			if _, seen := groups[name]; !seen {
				groups[name] = newsOfGroup(l.Group(t.Workflow.ID))
			}
			group = groups[name]
		}
		// Reading its group may have shown what waits for it.
		t = cmp.Or(l.Task(seq), t)
		replaced := t.Successor != "" || t.EndedAt.Before(group.retriedAt[id])
		switch {
		case t.Status == ledger.TaskCancelled && !t.Halts, group.cancelled, cmp.Or(group.owner, key) != owner, replaced:
			n.moot = append(n.moot, id)
		case t.Status != ledger.TaskCompleted:
			n.due = append(n.due, t)
		case !group.active:
			completed = append(completed, t)
		}
	}
	n.due = append(n.due, completed...)
	return n
}

// groupNews is what a group means for the endings of its tasks.
type groupNews struct {
	active bool
	// owner is the key of the thread that has taken it over, if any.
	owner     string
	cancelled bool
	// retriedAt is when each earlier attempt was replaced. If it had ended by then, the parent knew.
	retriedAt map[string]time.Time
}

func newsOfGroup(g *ledger.Group) groupNews {
	if g == nil {
		return groupNews{}
	}
	n := groupNews{active: len(g.Progressing()) > 0, owner: g.Owner, retriedAt: map[string]time.Time{}}
	n.cancelled = g.Status == ledger.GroupCancelled
	for _, m := range g.Rows {
		for i, t := range m.Attempts[1:] {
			n.retriedAt[m.Attempts[i].ID] = t.CreatedAt
		}
	}
	return n
}

// gathered reports whether the endings that come together have all come.
func (n news) gathered(now, dueSince time.Time) bool {
	fresh := func(t *ledger.Task) bool { return now.Sub(t.EndedAt).Abs() < lull }
	return !slices.ContainsFunc(n.due, fresh) || now.Sub(dueSince) >= longestGather
}

func (n news) ids() []string {
	ids := make([]string, len(n.due))
	for i, t := range n.due {
		ids[i] = t.ID
	}
	return ids
}

// message holds only what muster itself has written: an agent may take it for the user's words.
func (n news) message() string {
	var endings []string
	for _, t := range n.due {
		switch {
		case t.Status.Active():
		case t.Status == ledger.TaskWaiting:
			endings = append(endings, t.ID+" waiting with a question")
		case t.Failure.Kind != "" && t.Failure.Kind != board.FailedOtherwise:
			endings = append(endings, fmt.Sprintf("%s %s (%s)", t.ID, t.Status, t.Failure.Kind))
		default:
			endings = append(endings, t.ID+" "+string(t.Status))
		}
	}
	message := provider.WakeMark
	if len(endings) > 0 {
		message += " Delegated tasks ended: " + listed(endings) + "."
	}
	if len(n.silent) > 0 {
		message += " Still running, but quiet for long: " + listed(n.silent) + "."
	}
	if slices.ContainsFunc(n.due, func(t *ledger.Task) bool { return t.Halts }) {
		message += " Tasks that come after are held."
	}
	return message + " Read the results with workflow_status or task_status."
}

func listed(items []string) string {
	if rest := len(items) - mostListed; rest > 0 {
		return fmt.Sprintf("%s, and %d more", strings.Join(items[:mostListed], ", "), rest)
	}
	return strings.Join(items, ", ")
}

// ended returns the ids of the due tasks that have ended.
func (n news) ended() []string {
	return slices.DeleteFunc(n.ids(), func(id string) bool { return slices.Contains(n.silent, id) })
}
