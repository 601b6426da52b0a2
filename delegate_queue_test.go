package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/proc"
	"muster/internal/stage"
	"muster/internal/store"
)

func oneAtATime(t *testing.T) *stage.Stage {
	s := delegating(t)
	s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\nmax_parallel = 1\n")
	return s
}

func TestQueuedTasksShareAProcessAndKeepTheirCallersEnvironments(t *testing.T) {
	s := oneAtATime(t)
	p := claudeParent(s, "default")
	p.delegate("await go; say ok")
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
	waiter := tasks(s)[1].Supervisor
	equal(t, "the last task's process", tasks(s)[3].Supervisor, waiter)
	_ = filepath.WalkDir(s.Store.Root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(s.Read(path), "hush-") {
			t.Errorf("%s holds the environment", path)
		}
		return nil
	})
	s.Write(s.Home+"/go", "")
	equal(t, "the last task", p.ended(ids[2]).Result, "ok")
	equal(t, "whether each saw its own, in order", s.Read(s.Home+"/seen") == strings.Join(secrets, "\n")+"\n", true)
	s.Until("the waiter exits", func() bool { return !proc.Alive(waiter) })
}

func TestALostWaiterCostsOnlyItsQueuedTasks(t *testing.T) {
	s := oneAtATime(t)
	p := claudeParent(s, "default")
	p.delegate("await go; say ok", in("a"))
	p.delegate("say ok", in("b"))
	proc.Signal(tasks(s)[1].Supervisor, syscall.SIGKILL)
	equal(t, "the queued task", p.ended(tasks(s)[1].ID).Status, board.TaskInterrupted)
	p.delegate("say ok", in("c"))
	s.Shows(s.Board, "working [g:working a:working b:failed c:queued]")
	// A supervisor that is killed frees its place too.
	proc.Signal(tasks(s)[0].Supervisor, syscall.SIGKILL)
	equal(t, "the task that was queued later", p.ended(tasks(s)[2].ID).Result, "ok")
}

func TestAWorktreeHasOneWriter(t *testing.T) {
	s := delegating(t)
	s.Repository()
	p := claudeParent(s, "acceptEdits")
	first := p.delegate("await go; echo first > work; say ok", in("first"), `"isolation":"worktree"`)
	there := `"worktreeOf":"` + first.ID + `"`
	second := p.delegate(`say "$(cat work)"`, in("second"), there)
	p.delegate("say ok", in("reader"), there, `"access":"read"`)
	p.delegate("say ok", in("other"))
	s.Shows(s.Board, "working [g:working first:working second:queued reader:done other:done]")
	s.Write(s.Home+"/go", "")
	equal(t, "what the second writer found", p.ended(second.ID).Result, "first")
}

func TestAConversationHasOneTaskAtATime(t *testing.T) {
	s := delegating(t)
	p := claudeParent(s, "default")
	followUp := `"continue":"` + p.delegate("say ok", waiting).ID + `"`
	p.delegate(`await go; echo first > "$HOME/turn"; say ok`, followUp)
	second := p.delegate(`say "$(cat "$HOME/turn")"`, followUp)
	p.delegate("say ok", waiting)
	equal(t, "whether the second follow-up waits", tasks(s)[2].Queued, true)
	s.Write(s.Home+"/go", "")
	equal(t, "what it found", p.ended(second.ID).Result, "first")
}

func TestCancellingAGroupReachesWhatEndedChildrenDelegated(t *testing.T) {
	s := oneAtATime(t)
	p := claudeParent(s, "default")
	p.delegate(`for n in 1 2 3; do muster delegate --title inner$n "await turn$n; say ok"; done >&2; say ok`, in("outer"), waiting)
	// The queue outlives the child that began it.
	s.Write(s.Home+"/turn1", "")
	s.Shows(s.Board, "working {inner1:done inner2:working inner3:queued} [g:done outer:done]")
	call[delegate.GroupReport](p, "workflow_update", `{"id":"g","status":"cancelled"}`)
	s.Shows(s.Board, "done {inner1:done inner2:stopped inner3:stopped} [g:stopped outer:done]")
}

func TestCancellingAGroupReachesTheLedgerOfEachChild(t *testing.T) {
	s := delegating(t)
	p := claudeParent(s, "default")
	for _, child := range []string{"a", "b"} {
		p.delegate(`muster delegate --title below-`+child+` "await never" >&2; say ok`, in(child), waiting)
	}
	s.Shows(s.Board, "working {below-a:working below-b:working} [g:done a:done b:done]")
	call[delegate.GroupReport](p, "workflow_update", `{"id":"g","status":"cancelled"}`)
	s.Shows(s.Board, "done {below-a:stopped below-b:stopped} [g:stopped a:done b:done]")
}

func TestAnIDIsNeverReused(t *testing.T) {
	s := delegating(t)
	p := claudeParent(s, "default")
	old := p.delegate("say ok", waiting)
	s.Until("its supervisor exits", func() bool { return !proc.Alive(tasks(s)[0].Supervisor) })
	s.Check(os.RemoveAll(s.Store.Dir(store.Threads)))
	p.delegate("await never", in("new"))
	p.refuses("task_cancel", `{"taskId":"`+old.ID+`"}`, "there is no task")
	s.Shows(s.Board, "working [g:working new:working]")
}

func TestAnUnreadableTaskCostsOnlyItsGroup(t *testing.T) {
	s := delegating(t)
	p := claudeParent(s, "default")
	const audit = `"title":"old","workflow":{"id":"audit"}`
	old := p.delegate("say ok", audit, waiting)
	path := s.Store.Ledger(store.Key(p.Thread)).TaskPath(1)
	s.Write(path, "{")
	p.refuses("workflow_status", `{"id":"audit"}`, path)
	p.refuses("delegate_task", `{"task":"x",`+audit+"}", path)
	equal(t, "another group's task", p.delegate("say ok", in("a"), waiting).Result, "ok")
	equal(t, "that group", p.group().Status, board.GroupCompleted)
	equal(t, "the record", s.Read(path), "{")
	s.Check(os.Truncate(path, 1<<30))
	p.refuses("task_status", naming(old), path)
}

func TestARaisedLimitStartsQueuedTasksInOrder(t *testing.T) {
	s := oneAtATime(t)
	p := claudeParent(s, "default")
	p.delegate("await never")
	p.delegate("await never")
	s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\nmax_parallel = 2\n")
	s.Run("muster", "delegate", "--thread", p.Thread, "await never")
	s.Until("the queued task starts", func() bool { return tasks(s)[1].Status == board.TaskRunning })
	equal(t, "the newest task", tasks(s)[2].Status, board.TaskPending)
}
