// Package ledger keeps what each thread has delegated: its tasks, their groups and its queue.
//
// Open returns a thread's Ledger, and Find a task with the Ledger that holds it. Every change runs inside Ledger.Change.
package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"muster/internal/disk"
	"muster/internal/proc"
	"muster/internal/store"
	"muster/internal/text"
)

// aMoment is too short a time for a pid to come round again.
const aMoment = 2 * time.Second

// Ledger is all that one thread has delegated. It is the user's data: it is
// synced to disk, and never moved or pruned.
//
//	threads/KEY/tasks/SEQ.json    threads/KEY/files/SEQ/{prompt,result}
//	threads/KEY/groups/HASH.json  threads/OTHER -> KEY, for a thread that continues it
//	threads/KEY/index, which is derived
//
// Each method reads the records that its answer needs and no others, so that a question about one row
// costs the same however long the thread's history is. Refresh keeps what has been read up to date.
// A task whose supervisor is lost reads as interrupted.
type Ledger struct {
	Key string

	store        store.Store
	taskRecords  store.Mirror[Task]
	groupRecords store.Mirror[GroupRecord]
	// tasks, in order of Seq, groups and faults are derived from the records that have been read.
	tasks  []*Task
	groups []*Group
	faults []error
	// followed has the index's tags that were asked about, each with the last Seq that was searched for it.
	followed       map[string]int
	followedGroups map[string]bool
	// supervisors are those of the active tasks, each with when it was last seen alive. Queued tasks share one, so they are few.
	supervisors map[proc.Process]time.Time
	// lost are the supervisors that were found dead while their tasks were active.
	lost map[proc.Process]bool
	// pinned has the ids that were asked for. Another task gets the same Seq if the state directory is deleted.
	pinned  map[int]string
	indexed *index
	locked  bool
}

// Open returns the ledger with a key, whether or not anything was delegated under it. It reads nothing yet.
func Open(s store.Store, key string) *Ledger {
	l := &Ledger{Key: key, store: s, lost: map[proc.Process]bool{}, followed: map[string]int{}, followedGroups: map[string]bool{}}
	l.taskRecords = store.Mirror[Task]{Dir: l.path("tasks"), OnlyIncluded: true}
	l.groupRecords = store.Mirror[GroupRecord]{Dir: l.path("groups"), OnlyIncluded: true}
	return l
}

// Mark says that a ledger is on the board. Rewriting it tells watchers of a change.
type Mark struct {
	Key string `json:"key"`
}

// KeyOf returns the key of a thread's ledger, whether or not it has one.
func KeyOf(s store.Store, thread string) string {
	key := store.Key(thread)
	if target, err := os.Readlink(filepath.Join(s.Dir(store.Threads), key)); err == nil {
		return filepath.Base(target)
	}
	return key
}

// Exists reports whether anything was delegated under a key.
func Exists(s store.Store, key string) bool {
	return disk.Stat(filepath.Join(s.Dir(store.Threads), key)).Exists()
}

// ActiveTasks returns the tasks of every thread that have yet to end.
func ActiveTasks(s store.Store) (active []*Task) {
	for _, key := range store.Names(s.Dir(store.Active)) {
		for _, t := range Open(s, key).Tasks() {
			if t.Status.Active() {
				active = append(active, t)
			}
		}
	}
	return active
}

// Continue makes thread share the ledger of an earlier one, unless it has its own.
func Continue(s store.Store, earlier, thread string) error {
	key := KeyOf(s, earlier)
	if earlier == thread || !Exists(s, key) {
		return nil
	}
	if err := os.Symlink(key, filepath.Join(s.Dir(store.Threads), store.Key(thread))); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// taskID is a ledger's key, a Seq and, in all but the oldest records, a random ending.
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

// Lookup returns the task with an id, or nil, and its ledger. That is nil only if id is no task's id.
func Lookup(s store.Store, id string) (*Ledger, *Task) {
	key, seq, ok := ParseTaskID(id)
	if !ok {
		return nil, nil
	}
	l := Open(s, key)
	l.pinned = map[int]string{seq: id}
	return l, l.Task(seq)
}

// Find is Lookup, with an error that says why there is no task.
func Find(s store.Store, id string) (*Ledger, *Task, error) {
	l, t := Lookup(s, id)
	if t != nil {
		return l, t, nil
	}
	if _, seq, ok := ParseTaskID(id); ok {
		if _, err := store.Read[Task](l.TaskPath(seq)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
	}
	return nil, nil, fmt.Errorf("there is no task %q; use a taskId that delegate_task or workflow_status returned", text.Line(id))
}

// KeyOfTask returns the key of the ledger that holds the task with an id.
func KeyOfTask(id string) string {
	key, _, _ := ParseTaskID(id)
	return key
}

func (l *Ledger) groupPath(id string) string { return l.path("groups", store.Key(id)+store.Extension) }

func (l *Ledger) path(parts ...string) string {
	return filepath.Join(l.store.Dir(store.Threads), l.Key, filepath.Join(parts...))
}

// TaskPath returns where a task's record lies.
func (l *Ledger) TaskPath(seq int) string { return l.path("tasks", strconv.Itoa(seq)+store.Extension) }

// Refresh rereads what has changed, and reports whether anything has.
func (l *Ledger) Refresh() bool {
	groupsChanged := l.groupRecords.Refresh()
	tasksChanged := l.taskRecords.Refresh()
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
		l.taskRecords.Reread()
		l.derive()
	}
	return anyLost
}

func activeHere(t *Task) bool { return t.Status.Active() && t.Elsewhere == "" }

// derive works out the tasks and groups from the records that have been read.
func (l *Ledger) derive() {
	tasks, taskFaults := l.taskRecords.All()
	groups, groupFaults := l.groupRecords.All()
	slices.SortFunc(tasks, func(a, b *Task) int { return cmp.Compare(a.Seq, b.Seq) })
	l.supervisors = map[proc.Process]time.Time{}
	silent := l.silentSandboxes(tasks)
	for i, t := range tasks {
		t.Elsewhere = proc.Elsewhere(t.Machine)
		if activeHere(t) && l.lost[t.Supervisor] || t.Status.Active() && silent[t.Machine] {
			interrupted := *t
			interrupted.Elsewhere = ""
			interrupted.Status = TaskInterrupted
			interrupted.Error = "its supervisor was lost"
			interrupted.EndedAt = l.lastAlive(t)
			tasks[i] = &interrupted
		} else if activeHere(t) {
			l.supervisors[t.Supervisor] = time.Time{}
		}
	}
	l.tasks = tasks
	l.groups = DeriveGroups(groups, tasks)
	linkChains(l.groups, tasks)
	l.faults = slices.Concat(taskFaults, groupFaults)
}

// IdleSince reports whether nothing runs or waits, and nothing has changed since a time.
func (l *Ledger) IdleSince(since time.Time) bool {
	busyTask := func(t *Task) bool { return t.BusySince(since) }
	busyGroup := func(g *Group) bool { return g.Status == GroupWaiting || g.UpdatedAt.After(since) }
	return !slices.ContainsFunc(l.Tasks(), busyTask) && !slices.ContainsFunc(l.Groups(), busyGroup)
}

// silentSandboxes returns the other pid namespaces of this kernel whose running tasks have all stopped leaving signs of life.
// So a restart of WSL looks from within.
func (l *Ledger) silentSandboxes(tasks []*Task) map[proc.Machine]bool {
	const longestSilence = time.Minute
	silent := map[proc.Machine]bool{}
	for _, t := range tasks {
		if soFar, seen := silent[t.Machine]; t.Status == TaskRunning && t.Machine.IsSandbox() && (soFar || !seen) {
			silent[t.Machine] = time.Since(l.lastAlive(t)) > longestSilence
		}
	}
	return silent
}
