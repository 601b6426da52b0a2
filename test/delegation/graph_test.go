package delegation

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/store"
	"muster/test/rig"
	"muster/test/stage"
)

// graph is a parent that delegates, retries, cancels and kills at random.
type graph struct {
	*stage.Stage
	random *rand.Rand
	// gates counts the tasks that it has delegated, each of which waits for a file of its number.
	gates int
	// told counts the messages that have named each task.
	told map[string]int
}

// mostTasks keeps a message from counting the tasks that it has no room to name.
const mostTasks = 10

func (g *graph) tasks() []*ledger.Task { return ledger.Open(g.Store, store.Key("lead")).Tasks() }

func (g *graph) pick(fits func(*ledger.Task) bool) *ledger.Task {
	fitting := slices.DeleteFunc(g.tasks(), func(t *ledger.Task) bool { return !fits(t) })
	if len(fitting) == 0 {
		return nil
	}
	return fitting[g.random.IntN(len(fitting))]
}

func (g *graph) delegate(title string, flags ...string) {
	if len(g.tasks()) >= mostTasks {
		return
	}
	g.gates++
	limitOnce := `if mkdir ~/limited; then echo "usage limit" >&2; exit 1; fi; say ok`
	ending := []string{"say ok", "say ok", "say ok", "exit 1", "muster task ask why >/dev/null; say asked", limitOnce}[g.random.IntN(6)]
	for range g.random.IntN(3) {
		if before := g.pick(func(*ledger.Task) bool { return true }); before != nil {
			flags = append(flags, "--after", before.ID)
		}
	}
	script := fmt.Sprintf(`echo "${MUSTER_TASK%%@*}" >> ~/starts; await %d; %s; exit`, g.gates, ending)
	args := []string{"delegate", "--thread", "lead", "--provider", "claude", "--workflow", "g", "--fallback", "claude", "--title", title}
	_, err := g.Try("muster", slices.Concat(args, flags, []string{script})...)
	if err != nil && !regexp.MustCompile("was cancelled|this very row").MatchString(err.Error()) {
		g.Fatalf("%v", err)
	}
}

// listen takes the message that waits, as a Claude does whose user has just given it a prompt.
func (g *graph) listen() {
	const payload = `echo '{"hook_event_name":"UserPromptSubmit","session_id":"lead","prompt":"go"}' | muster`
	heard := g.Run(g.Program("claude"), "-c", "export CLAUDE_CODE_ENTRYPOINT=cli; "+payload+" hook claude; "+payload+" wake claude "+
		"2>&1; true")
	for _, id := range regexp.MustCompile(`task-[\w-]+`).FindAllString(heard, -1) {
		g.told[id]++
	}
}

func (g *graph) step() {
	isActive := func(t *ledger.Task) bool { return t.Status.Active() }
	switch dice := g.random.IntN(20); {
	case dice < 6:
		g.delegate(fmt.Sprint("row-", g.gates))
	case dice < 11:
		g.Write(g.Home+"/"+strconv.Itoa(1+g.random.IntN(g.gates+1)), "")
	case dice < 14:
		g.listen()
	case dice < 17:
		if t := g.pick(func(t *ledger.Task) bool { return g.told[t.ID] > 0 && t.Status != ledger.TaskCompleted }); t != nil {
			g.delegate(t.Title)
		}
	case dice < 19:
		if t := g.pick(isActive); t != nil {
			g.Run("muster", "task", "cancel", t.ID)
		}
	default:
		// A pending task's is the waiter of all.
		if t := g.pick(isActive); t != nil {
			proc.Signal(t.Supervisor, syscall.SIGKILL)
		}
	}
}

// completedBy returns the attempts that completed on a task's row, from that task on.
func completedBy(tasks []*ledger.Task, id string) (completed []*ledger.Task) {
	named := slices.IndexFunc(tasks, func(t *ledger.Task) bool { return t.ID == id })
	for _, t := range tasks[named:] {
		if t.Title == tasks[named].Title && t.Status == ledger.TaskCompleted {
			completed = append(completed, t)
		}
	}
	return completed
}

// unsettled names a task that runs, or that waits though all before it have completed.
func unsettled(tasks []*ledger.Task) string {
	for _, t := range tasks {
		mustWait := slices.ContainsFunc(t.After, func(id string) bool { return len(completedBy(tasks, id)) == 0 })
		if t.Status.Active() && (!mustWait || !t.Halted) {
			return fmt.Sprintf("task %d is %s, after %v", t.Seq, t.Status, t.After)
		}
	}
	return ""
}

func (g *graph) judge(t *ledger.Task, tasks []*ledger.Task) {
	if starts := strings.Count(g.Read(g.Home+"/starts"), t.ID); starts > 1 || starts == 0 && t.Status == ledger.TaskCompleted {
		g.T.Errorf("task %d started %d times", t.Seq, starts)
	}
	for _, id := range t.After {
		inTime := slices.ContainsFunc(completedBy(tasks, id), func(before *ledger.Task) bool { return before.EndedAt.Before(t.StartedAt) })
		if !t.StartedAt.IsZero() && !inTime {
			g.T.Errorf("task %d started before %s had completed", t.Seq, id)
		}
	}
	// A parent that retries a row has looked at it.
	retried := slices.ContainsFunc(tasks[t.Seq:], func(later *ledger.Task) bool {
		return later.Title == t.Title && (later.CreatedAt.After(t.EndedAt) || later.FallbackOf == t.ID)
	})
	mustHear := !t.Status.Active() && !retried && (t.Status != ledger.TaskCancelled || t.Halts)
	if told := g.told[t.ID]; told > 1 || told == 0 && mustHear || told > 0 && (t.Status.Active() || t.Successor != "") {
		g.T.Errorf("task %d is %s, and was told %d times", t.Seq, t.Status, told)
	}
}

func TestNoTaskStartsEarlyOrTwiceAndEveryEndingIsToldOnce(t *testing.T) {
	seeds := uint64(8)
	if asked, err := strconv.ParseUint(os.Getenv("GRAPHS"), 10, 64); err == nil {
		seeds = asked
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := &graph{Stage: rig.Delegating(t), random: rand.New(rand.NewPCG(seed, 0)), told: map[string]int{}}
			g.Write(g.Home+"/.config/muster/config.toml", "[delegation]\nmax_parallel = 2\n")
			g.listen()
			g.delegate("first")
			for range 40 {
				g.step()
			}
			for gate := range g.gates {
				g.Write(g.Home+"/"+strconv.Itoa(gate+1), "")
			}
			g.Settles(func() string { return unsettled(g.tasks()) })
			g.listen()
			g.listen()
			tasks := g.tasks()
			for _, task := range tasks {
				g.judge(task, tasks)
			}
		})
	}
}
