package delegation

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"muster/internal/delegate"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/store"
	"muster/test/rig"
	"muster/test/stage"
)

func oneAtATime(t *testing.T) *stage.Stage {
	s := rig.Delegating(t)
	s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\nmax_parallel = 1\n")
	return s
}

func TestQueuedTasksShareAProcessAndKeepTheirCallersEnvironments(t *testing.T) {
	s := oneAtATime(t)
	p := rig.ClaudeParent(s, "default")
	p.Delegate("await go; say ok")
	// The last is more than a pipe holds.
	secrets := []string{"hush-one", "hush-two\xff", "hush-" + strings.Repeat("x", 100_000)}
	var ids []string
	for _, secret := range secrets {
		t.Setenv("SECRET", secret)
		var task delegate.TaskReport
		script := `printf '%s\n' "$SECRET" >> "$HOME/seen"; say ok`
		s.Check(json.Unmarshal([]byte(s.Run("muster", "delegate", "--thread", p.Thread, "--json", script)), &task))
		ids = append(ids, task.ID)
	}
	waiter := rig.Tasks(s)[1].Supervisor
	rig.Equal(t, "the last task's process", rig.Tasks(s)[3].Supervisor, waiter)
	_ = filepath.WalkDir(s.Store.Root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(s.Read(path), "hush-") {
			t.Errorf("%s holds the environment", path)
		}
		return nil
	})
	s.Write(s.Home+"/go", "")
	rig.Equal(t, "the last task", p.Ended(ids[2]).Result, "ok")
	rig.Equal(t, "whether each saw its own, in order", s.Read(s.Home+"/seen") == strings.Join(secrets, "\n")+"\n", true)
	s.Until("the waiter exits", func() bool { return !proc.Alive(waiter) })
}

func TestALostWaiterCostsOnlyItsQueuedTasks(t *testing.T) {
	s := oneAtATime(t)
	p := rig.ClaudeParent(s, "default")
	p.Delegate("await go; say ok", rig.In("a"))
	p.Delegate("say ok", rig.In("b"))
	proc.Signal(rig.Tasks(s)[1].Supervisor, syscall.SIGKILL)
	rig.Equal(t, "the queued task", p.Ended(rig.Tasks(s)[1].ID).Status, ledger.TaskInterrupted)
	p.Delegate("say ok", rig.In("c"))
	s.Shows(s.Board, "working [g:working a:working b:failed c:queued]")
	// A supervisor that is killed frees its place too.
	proc.Signal(rig.Tasks(s)[0].Supervisor, syscall.SIGKILL)
	rig.Equal(t, "the task that was queued later", p.Ended(rig.Tasks(s)[2].ID).Result, "ok")
}

func TestAWorktreeHasOneWriter(t *testing.T) {
	s := rig.Delegating(t)
	s.Repository()
	p := rig.ClaudeParent(s, "acceptEdits")
	first := p.Delegate("await go; echo first > work; say ok", rig.In("first"), `"isolation":"worktree"`)
	there := `"worktreeOf":"` + first.ID + `"`
	second := p.Delegate(`say "$(cat work)"`, rig.In("second"), there)
	p.Delegate("say ok", rig.In("reader"), there, `"access":"read"`)
	p.Delegate("say ok", rig.In("other"))
	s.Shows(s.Board, "working [g:working first:working second:queued reader:done other:done]")
	s.Write(s.Home+"/go", "")
	rig.Equal(t, "what the second writer found", p.Ended(second.ID).Result, "first")
}

func TestAConversationHasOneTaskAtATime(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	followUp := `"continue":"` + p.Delegate("say ok", rig.Waiting).ID + `"`
	p.Delegate(`await go; echo first > "$HOME/turn"; say ok`, followUp)
	second := p.Delegate(`say "$(cat "$HOME/turn")"`, followUp)
	p.Delegate("say ok", rig.Waiting)
	rig.Equal(t, "whether the second follow-up waits", rig.Tasks(s)[2].Queued, true)
	s.Write(s.Home+"/go", "")
	rig.Equal(t, "what it found", p.Ended(second.ID).Result, "first")
}

func TestCancellingAGroupReachesWhatEndedChildrenDelegated(t *testing.T) {
	s := oneAtATime(t)
	p := rig.ClaudeParent(s, "default")
	p.Delegate(`for n in 1 2 3; do muster delegate --title inner$n "await turn$n; say ok"; done >&2; say ok`, rig.In("outer"), rig.Waiting)
	// The queue outlives the child that began it.
	s.Write(s.Home+"/turn1", "")
	s.Shows(s.Board, "working {inner1:done inner2:working inner3:queued} [g:done outer:done]")
	rig.Call[delegate.GroupReport](p, "workflow_update", `{"id":"g","status":"cancelled"}`)
	s.Shows(s.Board, "done {inner1:done inner2:stopped inner3:stopped} [g:stopped outer:done]")
}

func TestCancellingAGroupReachesTheLedgerOfEachChild(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	for _, child := range []string{"a", "b"} {
		p.Delegate(`muster delegate --title below-`+child+` "await never" >&2; say ok`, rig.In(child), rig.Waiting)
	}
	s.Shows(s.Board, "working {below-a:working below-b:working} [g:done a:done b:done]")
	rig.Call[delegate.GroupReport](p, "workflow_update", `{"id":"g","status":"cancelled"}`)
	s.Shows(s.Board, "done {below-a:stopped below-b:stopped} [g:stopped a:done b:done]")
}

func TestAnIDIsNeverReused(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	old := p.Delegate("say ok", rig.Waiting)
	s.Until("its supervisor exits", func() bool { return !proc.Alive(rig.Tasks(s)[0].Supervisor) })
	s.Check(os.RemoveAll(s.Store.Dir(store.Threads)))
	p.Delegate("await never", rig.In("new"))
	p.Refuses("task_cancel", `{"taskId":"`+old.ID+`"}`, "there is no task")
	s.Shows(s.Board, "working [g:working new:working]")
}

func TestAnUnreadableTaskCostsOnlyItsGroup(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	const audit = `"title":"old","workflow":{"id":"audit"}`
	old := p.Delegate("say ok", audit, rig.Waiting)
	path := ledger.Open(s.Store, store.Key(p.Thread)).TaskPath(1)
	s.Write(path, "{")
	p.Refuses("workflow_status", `{"id":"audit"}`, path)
	p.Refuses("delegate_task", `{"task":"x",`+audit+"}", path)
	rig.Equal(t, "another group's task", p.Delegate("say ok", rig.In("a"), rig.Waiting).Result, "ok")
	rig.Equal(t, "that group", p.Group().Status, ledger.GroupCompleted)
	rig.Equal(t, "the record", s.Read(path), "{")
	s.Check(os.Truncate(path, 1<<30))
	p.Refuses("task_status", rig.Naming(old), path)
}

func TestARaisedLimitStartsQueuedTasksInOrder(t *testing.T) {
	s := oneAtATime(t)
	p := rig.ClaudeParent(s, "default")
	p.Delegate("await never")
	p.Delegate("await never")
	s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\nmax_parallel = 2\n")
	s.Run("muster", "delegate", "--thread", p.Thread, "await never")
	s.Until("the queued task starts", func() bool { return rig.Tasks(s)[1].Status == ledger.TaskRunning })
	rig.Equal(t, "the newest task", rig.Tasks(s)[2].Status, ledger.TaskPending)
}
