package claude

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/transcript"
)

// Limits on a task list, far above any that a model keeps.
const (
	maxTodos    = 500
	maxTodoFile = 256 << 10
)

// Transcript implements Spec.Transcript.
func (Provider) Transcript(c provider.Conversation) transcript.Source {
	source := transcript.Source{Format: transcript.Format{Entries: entries, MayHold: mayHold}}
	if c.Agent == "" {
		source.Paths = []string{c.Record.Transcript()}
		return source
	}
	var dirs []string
	for _, dir := range sessionDirs(c.Record) {
		dirs = append(dirs, filepath.Join(dir, "subagents"))
	}
	if c.Run != "" {
		dirs = dirsOfRun(c.Record, c.Run)
	}
	for _, dir := range dirs {
		source.Paths = append(source.Paths, filepath.Join(dir, "agent-"+lenient.ID(c.Agent)+".jsonl"))
	}
	return source
}

// OutputFormat implements Spec.OutputFormat.
func (Provider) OutputFormat() transcript.Format {
	return transcript.Format{Entries: entries, MayHold: mayHold}
}

// Todos implements Spec.Todos. Each entry is a file, named by its number.
func (Provider) Todos(r *session.Record) []board.Todo {
	list := cmp.Or(session.Unpack[memory](r.Private).TaskList, r.Thread)
	if r.Home == "" || list == "" {
		return nil
	}
	dir := filepath.Join(r.Home, "tasks", regexp.MustCompile(`[^\w-]`).ReplaceAllString(list, "-"))
	files, _ := os.ReadDir(dir)
	slices.SortStableFunc(files, func(a, b os.DirEntry) int { return cmp.Compare(len(a.Name()), len(b.Name())) })
	var todos []board.Todo
	for _, file := range files[:min(len(files), maxTodos)] {
		data, _ := disk.ReadFile(filepath.Join(dir, file.Name()), maxTodoFile)
		task, _ := lenient.Decode[struct{ Subject, Status string }](data)
		if task.Subject != "" && task.Status != "deleted" {
			todos = append(todos, transcript.Todo(task.Subject, task.Status))
		}
	}
	return todos
}
