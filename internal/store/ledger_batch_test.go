package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/disk"
	"muster/internal/ledger"
)

func TestATaskThatCannotBeRewrittenKeepsNoOtherBack(t *testing.T) {
	s, key := Store{t.TempDir()}, Key("thread")
	var tasks []*ledger.Task
	for range 2 * syncsAtOnce {
		task := &ledger.Task{Title: "old"}
		commit(t, s, key, task)
		task.Title = "new"
		tasks = append(tasks, task)
	}
	l := s.Ledger(key)
	stuck := tasks[3]
	for _, err := range []error{
		os.Mkdir(l.draftPath(stuck), 0o700),
		// A crash has left this one.
		os.WriteFile(l.draftPath(tasks[5]), []byte(strings.Repeat("x", 10_000)), 0o600),
		os.Remove(s.Path(Active, key)),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}

	err := l.Change(func() error { return l.RewriteTasks(tasks) })
	if err == nil || !strings.Contains(err.Error(), l.TaskPath(stuck.Seq)) {
		t.Errorf("the fault is %v", err)
	}
	read := s.Ledger(key).Tasks
	if len(read) != len(tasks) {
		t.Errorf("%d of %d tasks are readable", len(read), len(tasks))
	}
	for _, task := range read {
		if (task.Title == "old") != (task.Seq == stuck.Seq) {
			t.Errorf("task %d is the %s one", task.Seq, task.Title)
		}
	}
	if drafts, _ := filepath.Glob(l.path("tasks", "*.draft")); len(drafts) > 0 {
		t.Errorf("left behind: %v", drafts)
	}
	if !disk.Stat(s.Path(Active, key)).Exists() {
		t.Error("no watcher was told")
	}
}
