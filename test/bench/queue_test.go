//go:build bench

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/provider/all"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/wake"
	"muster/test/stage"
)

// sleepyChild runs until it is cancelled, unless it is asked to answer.
const sleepyChild = `#!/bin/sh
[ "$(cat)" = answer ] || exec sleep 3600
echo '{"type":"result","subtype":"success","session_id":"child-'$$'","result":"ok"}'
`

func delegatingRig(b *testing.B) rig {
	r := newRig(b)
	r.Write(r.Bin+"/claude", sleepyChild)
	r.Check(os.Chmod(r.Bin+"/claude", 0o700))
	return r
}

func (r rig) delegate(thread string, args ...string) {
	r.Run("muster", slices.Concat([]string{"delegate", "--thread", thread, "--provider", "claude", "--workflow", "g"}, args)...)
}

// fill takes a thread's four places and queues that many tasks more. It returns the process that waits for them.
func (r rig) fill(thread string, queued int) proc.Process {
	for _, title := range labels("task", 4+queued) {
		r.delegate(thread, "--title", title, "wait")
	}
	waiting := ledger.Open(r.Store, store.Key(thread)).Tasks()[4:]
	for _, t := range waiting {
		if t.Status != ledger.TaskPending || t.Supervisor != waiting[0].Supervisor {
			r.Fatalf("task %d is %s, with process %v", t.Seq, t.Status, t.Supervisor)
		}
	}
	return waiting[0].Supervisor
}

func (r rig) cancel(thread string) {
	r.Run("muster", "workflow", "update", "g", "--thread", thread, "--status", "cancelled")
}

// server starts `muster mcp` under an agent, and returns both.
func (r rig) server() (server dashboard, agent proc.Process) {
	// The last command keeps the shell from handing its process over.
	shell := r.Spawn(exec.Command(r.Program("claude"), "-c", "muster mcp; true"))
	r.Until("the server starts", func() bool {
		for _, p := range proc.All() {
			if p.Parent == shell.PID {
				server = dashboard{rig: r, pid: strconv.Itoa(p.PID)}
			}
		}
		return server.pid != ""
	})
	info, _ := proc.Lookup(shell.PID)
	return server, info.Process
}

// serverAwaiting starts the server of an agent that has a thread open, and is owed word of all its tasks.
func (r rig) serverAwaiting(thread string) dashboard {
	server, agent := r.server()
	listener := map[string]any{"provider": stage.Claude, "process": agent, "thread": thread}
	r.Check(store.Write(r.Store, r.Store.Path(store.Listeners, session.IDOf(stage.Claude, agent)), &listener))
	var ids []string
	for _, t := range ledger.Open(r.Store, store.Key(thread)).Tasks() {
		ids = append(ids, t.ID)
	}
	r.Check(wake.Waker{Store: r.Store, Providers: all.Providers()}.Expect(ledger.Parent{Provider: stage.Claude, Thread: thread}, ids...))
	return server
}

// end keeps a process out of the next measurement.
func (d dashboard) end() {
	pid, err := strconv.Atoi(d.pid)
	d.Check(err)
	d.Check(syscall.Kill(pid, syscall.SIGTERM))
}

func BenchmarkServer(b *testing.B) {
	const span = 30 * time.Second
	server, _ := newRig(b).server()
	time.Sleep(time.Second)
	spent := server.cpu(func() { time.Sleep(span) })
	judge(b, "CPU of an idle MCP server", 100*spent.Seconds()/span.Seconds(), 0.03, "%", fmt.Sprintf("%.1f MB", server.megabytes()))
}

func BenchmarkQueue(b *testing.B) {
	const span = 30 * time.Second
	r := delegatingRig(b)
	b.Cleanup(func() {
		r.cancel("few")
		r.cancel("many")
	})
	r.fill("few", 100)
	few := timed(func() { r.cancel("few") })
	waiter := r.fill("many", 1000)
	process := dashboard{rig: r, pid: strconv.Itoa(waiter.PID)}
	server := r.serverAwaiting("many")
	time.Sleep(rest)
	var spent time.Duration
	served := server.cpu(func() { spent = process.cpu(func() { time.Sleep(span) }) })
	judge(b, "CPU of the MCP server that awaits them", 100*served.Seconds()/span.Seconds(), 0.1, "%",
		fmt.Sprintf("%.1f MB", server.megabytes()))
	server.end()
	judge(b, "CPU, 1,000 queued tasks", 100*float64(spent)/float64(span), 0.1, "%", "")
	judge(b, "Resident memory, the same", process.megabytes(), 40, "MB", "")
	ratio(b, "Cancelling 1,000 queued tasks, against 100", timed(func() { r.cancel("many") }), few, 10)
	r.Until("the waiter exits", func() bool { return !proc.Alive(waiter) })
}

// chain is fill with ten chains, each behind a task that runs.
func (r rig) chain(thread string, waiting int) proc.Process {
	const chains = 10
	l := ledger.Open(r.Store, store.Key(thread))
	for i, title := range labels("task", 4+waiting) {
		if i < 4 {
			r.delegate(thread, "--title", title, "wait")
			continue
		}
		r.delegate(thread, "--title", title, "--after", l.Task(max(i+1-chains, 1)).ID, "wait")
	}
	return ledger.Open(r.Store, l.Key).Latest().Supervisor
}

func BenchmarkChains(b *testing.B) {
	// Go collects garbage every two minutes, which costs a third of a minute's waiting. So each process does that once.
	const span = 2 * time.Minute
	r := delegatingRig(b)
	b.Cleanup(func() {
		r.cancel("queued")
		r.cancel("chained")
	})
	queued := dashboard{rig: r, pid: strconv.Itoa(r.fill("queued", 1000).PID)}
	chained := dashboard{rig: r, pid: strconv.Itoa(r.chain("chained", 1000).PID)}
	time.Sleep(rest)
	var inChains time.Duration
	inQueue := queued.cpu(func() { inChains = chained.cpu(func() { time.Sleep(span) }) })
	// Two processes that do the same differ by a tenth.
	ratio(b, "CPU of 1,000 tasks that wait in chains, against queued", inChains, inQueue, 1.1)
	judge(b, "Resident memory, the same", chained.megabytes()/queued.megabytes(), 1.1, "x", fmt.Sprintf("%.1f MB", chained.megabytes()))
}

func BenchmarkHistory(b *testing.B) {
	r := delegatingRig(b)
	r.delegate("old", "--wait", "answer")
	l := ledger.Open(r.Store, store.Key("old"))
	past := *l.Tasks()[0]
	for i, title := range labels("past", 9999) {
		past.Seq = i + 2
		past.ID = fmt.Sprintf("task-%s-%d", l.Key, past.Seq)
		past.Title = title
		r.Check(store.Write(r.Store, l.TaskPath(past.Seq), &past))
	}
	give := func(thread string, round int) time.Duration {
		took := timed(func() { r.delegate(thread, "--title", fmt.Sprint("new-", round), "answer") })
		r.Until("the task ends", func() bool {
			running, _ := filepath.Glob(r.Store.Path(store.Places, "*"))
			return len(running) == 0
		})
		return took
	}
	t := medians(21,
		func(n int) time.Duration { return give("old", n) },
		func(n int) time.Duration { return give(fmt.Sprint("empty-", n), n) })
	ratio(b, "Delegating after 10,000 tasks, against none", t[0], t[1], 2)
}
