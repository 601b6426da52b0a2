package wake

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/provider"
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
	due []*board.Task
	// moot are the ids of those that will never be worth a message.
	moot []string
}

func failed(t *board.Task) bool { return t.Status.State() == board.Failed }

// newsIn sorts the tasks that a thread has not heard of. One that is neither due nor moot is still to come.
func newsIn(l *store.Ledger, ids []string) news {
	var n news
	var completed []*board.Task
	groups := map[string]groupNews{}
	for _, id := range ids {
		_, seq, _ := store.ParseTaskID(id)
		t := l.Task(seq)
		if t == nil || t.Status.Active() {
			continue
		}
		var group groupNews
		if t.Workflow != nil {
			if _, seen := groups[t.Workflow.ID]; !seen {
				groups[t.Workflow.ID] = newsOfGroup(l.Group(t.Workflow.ID))
			}
			group = groups[t.Workflow.ID]
		}
		switch {
		case t.Status == board.TaskCancelled, group.cancelled, t.EndedAt.Before(group.retriedAt[id]):
			n.moot = append(n.moot, id)
		case failed(t):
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
	// cancelled means that the group was, or that a cancel brought it to rest.
	cancelled bool
	// retriedAt is when each earlier attempt was replaced. If it had ended by then, the parent knew.
	retriedAt map[string]time.Time
}

func newsOfGroup(g *board.TaskGroup) groupNews {
	if g == nil {
		return groupNews{}
	}
	n := groupNews{active: len(g.Active()) > 0, retriedAt: map[string]time.Time{}}
	last := &board.Task{}
	for _, m := range g.Members {
		for i, t := range m.Attempts {
			if i > 0 {
				n.retriedAt[m.Attempts[i-1].ID] = t.CreatedAt
			}
			if t.EndedAt.After(last.EndedAt) {
				last = t
			}
		}
	}
	n.cancelled = g.Status == board.GroupCancelled || !n.active && last.Status == board.TaskCancelled
	return n
}

// gathered reports whether the endings that come together have all come.
func (n news) gathered(now, dueSince time.Time) bool {
	fresh := func(t *board.Task) bool { return now.Sub(t.EndedAt).Abs() < lull }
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
	for _, t := range n.due[:min(len(n.due), mostListed)] {
		endings = append(endings, t.ID+" "+string(t.Status))
	}
	if rest := len(n.due) - mostListed; rest > 0 {
		endings = append(endings, fmt.Sprintf("and %d more", rest))
	}
	return fmt.Sprintf("%s Delegated tasks ended: %s. Read the results with workflow_status or task_status.",
		provider.WakeMark, strings.Join(endings, ", "))
}
