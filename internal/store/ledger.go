package store

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"muster/internal/disk"
	"muster/internal/ledger"
	"muster/internal/proc"
)

// aMoment is too short a time for a pid to come round again.
const aMoment = 2 * time.Second

// Ledger is all that one thread has delegated. It is the user's data: it is
// synced to disk, and never moved or pruned.
//
//	threads/KEY/tasks/SEQ.json    threads/KEY/files/SEQ/{prompt,result}
//	threads/KEY/groups/HASH.json  threads/OTHER -> KEY, for a thread that continues it
//	threads/KEY/index, which is derived
type Ledger struct {
	Key string
	// Tasks are in order of Seq. One whose supervisor is lost reads as interrupted.
	Tasks  []*ledger.Task
	Groups []*ledger.Group
	// Faults name the records that cannot be read.
	Faults []error

	store  Store
	tasks  Mirror[ledger.Task]
	groups Mirror[ledger.GroupRecord]
	// supervisors are those of the active tasks, each with when it was last seen alive. Queued tasks share one, so they are few.
	supervisors map[proc.Process]time.Time
	// lost are the supervisors that were found dead while their tasks were active.
	lost map[proc.Process]bool
	// partial is true of a LedgerPart. followed has its tags, each with the last Seq that was searched for it.
	partial        bool
	followed       map[string]int
	followedGroups map[string]bool
	// pinned has the ids that were asked for. Another task gets the same Seq if the state directory is deleted.
	pinned  map[int]string
	indexed *index
	locked  bool
}

// Mark says that a ledger is on the board. Rewriting it tells watchers of a change.
type Mark struct {
	Key string `json:"key"`
}

// LedgerKey returns the key of a thread's ledger, whether or not it has one.
func (s Store) LedgerKey(thread string) string {
	key := Key(thread)
	if target, err := os.Readlink(filepath.Join(s.Dir(Threads), key)); err == nil {
		return filepath.Base(target)
	}
	return key
}

// HasLedger reports whether anything was delegated under a key.
func (s Store) HasLedger(key string) bool {
	return disk.Stat(filepath.Join(s.Dir(Threads), key)).Exists()
}

// ActiveTasks returns the tasks of every thread that have yet to end.
func (s Store) ActiveTasks() (active []*ledger.Task) {
	for _, key := range Names(s.Dir(Active)) {
		for _, t := range s.Ledger(key).Tasks {
			if t.Status.Active() {
				active = append(active, t)
			}
		}
	}
	return active
}

// Continue makes thread share the ledger of an earlier one, unless it has its own.
func (s Store) Continue(earlier, thread string) error {
	key := s.LedgerKey(earlier)
	if earlier == thread || !s.HasLedger(key) {
		return nil
	}
	if err := os.Symlink(key, filepath.Join(s.Dir(Threads), Key(thread))); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Ledger reads all of the ledger with a key. LedgerPart costs less.
func (s Store) Ledger(key string) *Ledger {
	l := s.emptyLedger(key)
	l.Refresh()
	return l
}

func (s Store) emptyLedger(key string) *Ledger {
	l := &Ledger{Key: key, store: s, lost: map[proc.Process]bool{}}
	l.followed = map[string]int{}
	l.followedGroups = map[string]bool{}
	l.tasks.Dir = l.path("tasks")
	l.groups.Dir = l.path("groups")
	return l
}

// taskID is a ledger's key, a Seq and, but for the first release's, a random ending.
var taskID = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^task-([0-9a-f]{16})-([1-9]\d{0,8})(?:-[a-z2-7]+)?$`)
})

// ParseTaskID takes a task's id apart.
func ParseTaskID(id string) (key string, seq int, ok bool) {
	m := taskID().FindStringSubmatch(id)
	if m == nil {
		return "", 0, false
	}
	seq, _ = strconv.Atoi(m[2])
	return m[1], seq, true
}

// Task returns the task with an id, or nil, and the part of its ledger that holds it. That is nil only if id is no task's id.
func (s Store) Task(id string) (*Ledger, *ledger.Task) {
	key, seq, ok := ParseTaskID(id)
	if !ok {
		return nil, nil
	}
	l := s.LedgerPart(key)
	l.pinned = map[int]string{seq: id}
	return l, l.Task(seq)
}

func (l *Ledger) groupPath(id string) string { return l.path("groups", Key(id)+extension) }

func (l *Ledger) path(parts ...string) string {
	return filepath.Join(l.store.Dir(Threads), l.Key, filepath.Join(parts...))
}

// TaskPath returns where a task's record lies.
func (l *Ledger) TaskPath(seq int) string { return l.path("tasks", strconv.Itoa(seq)+extension) }

// Refresh rereads what has changed, and reports whether anything has.
func (l *Ledger) Refresh() bool {
	groupsChanged := l.groups.Refresh()
	tasksChanged := l.tasks.Refresh()
	tasksChanged = l.catchUp() || tasksChanged
	if groupsChanged || tasksChanged {
		l.derive()
	}
	anyLost := l.noteLostSupervisors()
	return groupsChanged || tasksChanged || anyLost
}

func (l *Ledger) noteLostSupervisors() (anyLost bool) {
	for supervisor, seen := range l.supervisors {
		alive := proc.Alive
		if time.Since(seen) < aMoment {
			alive = proc.StillAlive
		}
		l.supervisors[supervisor] = time.Now()
		if !alive(supervisor) {
			l.lost[supervisor] = true
			anyLost = true
		}
	}
	if anyLost {
		// They may have ended their tasks, or handed them on, since the records were read.
		l.tasks.settled = false
		l.tasks.Refresh()
		l.derive()
	}
	return anyLost
}

func activeHere(t *ledger.Task) bool { return t.Status.Active() && t.Elsewhere == "" }

// derive works out the exported fields from the records.
func (l *Ledger) derive() {
	tasks, taskFaults := l.tasks.All()
	groups, groupFaults := l.groups.All()
	slices.SortFunc(tasks, func(a, b *ledger.Task) int { return cmp.Compare(a.Seq, b.Seq) })
	l.supervisors = map[proc.Process]time.Time{}
	for i, t := range tasks {
		t.Elsewhere = proc.Elsewhere(t.Machine)
		if activeHere(t) && l.lost[t.Supervisor] {
			interrupted := *t
			interrupted.Status = ledger.TaskInterrupted
			interrupted.Error = "its supervisor was lost"
			interrupted.EndedAt = l.lastAlive(t)
			tasks[i] = &interrupted
		} else if activeHere(t) {
			l.supervisors[t.Supervisor] = time.Time{}
		}
	}
	l.Tasks = tasks
	l.Groups = ledger.DeriveGroups(groups, tasks)
	l.Faults = slices.Concat(taskFaults, groupFaults)
}

// Task returns a task, or nil.
func (l *Ledger) Task(seq int) *ledger.Task {
	if l.load(seq) {
		l.settle()
	}
	i, found := slices.BinarySearchFunc(l.Tasks, seq, func(t *ledger.Task, seq int) int { return t.Seq - seq })
	if id, pinned := l.pinned[seq]; !found || pinned && l.Tasks[i].ID != id {
		return nil
	}
	return l.Tasks[i]
}

// Group returns the whole of a group, or nil.
func (l *Ledger) Group(id string) *ledger.Group {
	recordIsNew := l.followGroupRecord(id)
	if l.follow(groupTag(id)) || recordIsNew {
		l.settle()
	}
	return l.derivedGroup(id)
}

func (l *Ledger) derivedGroup(id string) *ledger.Group {
	if i := slices.IndexFunc(l.Groups, func(g *ledger.Group) bool { return g.ID == id }); i >= 0 {
		return l.Groups[i]
	}
	return nil
}

// IdleSince reports whether nothing runs or waits, and nothing has changed since a time.
func (l *Ledger) IdleSince(since time.Time) bool {
	busyTask := func(t *ledger.Task) bool { return t.BusySince(since) }
	busyGroup := func(g *ledger.Group) bool { return g.Status == ledger.GroupWaiting || g.UpdatedAt.After(since) }
	return !slices.ContainsFunc(l.Tasks, busyTask) && !slices.ContainsFunc(l.Groups, busyGroup)
}
