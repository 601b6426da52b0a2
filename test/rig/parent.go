package rig

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/store"
	"muster/test/stage"
)

// fakeChild runs its prompt as a shell script, in which say ends the turn as Claude would.
// To a failed check it answers with the script ~/on-check.
const fakeChild = `#!/bin/sh
say() { echo '{"type":"result","subtype":"success","session_id":"child-'$$'","result":"'"$*"'"}'; }
await() { until [ -e "$HOME/$1" ]; do sleep 0.02; done; }
[ "$1" = --resume ] && echo "resumed $2 in $PWD" && read -r line
prompt=$(cat)
case $prompt in "[From muster]"*) . "$HOME/on-check"; exit;; esac
eval "$prompt"
`

// Delegating returns a stage whose claude is fakeChild, and ends every task with the test.
func Delegating(t *testing.T) *stage.Stage {
	s := stage.New(t)
	s.Write(s.Bin+"/claude", fakeChild)
	s.Check(os.Chmod(s.Bin+"/claude", 0o700))
	t.Cleanup(func() {
		for _, task := range Tasks(s) {
			proc.Signal(task.Supervisor, syscall.SIGTERM)
		}
		runs := func(task *ledger.Task) bool { return proc.Alive(task.Supervisor) || proc.Alive(task.Child) }
		s.Until("the supervisors and their children end", func() bool { return !slices.ContainsFunc(Tasks(s), runs) })
	})
	return s
}

// Tasks returns every thread's tasks.
func Tasks(s *stage.Stage) (all []*ledger.Task) {
	ledgers, _ := os.ReadDir(s.Store.Dir(store.Threads))
	for _, entry := range ledgers {
		if entry.IsDir() {
			all = append(all, ledger.Open(s.Store, entry.Name()).Tasks()...)
		}
	}
	return all
}

// Parent is an agent with muster's MCP server as its child.
type Parent struct {
	*stage.Agent
	Session *mcp.ClientSession
	// Meta goes with each call.
	Meta string
}

// Connect starts a parent, which runs the commands in first before its server.
func Connect(s *stage.Stage, provider session.Provider, client string, first ...string) *Parent {
	cmd := exec.Command(s.Program(string(provider)), "-c", strings.Join(append(first, "muster mcp; true"), "; "))
	cmd.Dir = s.Repo
	mcpClient := mcp.NewClient(&mcp.Implementation{Name: client}, nil)
	session, err := mcpClient.Connect(context.Background(), &mcp.CommandTransport{Command: cmd}, nil)
	s.Check(err)
	s.T.Cleanup(func() { _ = session.Close() })
	return &Parent{Agent: s.Adopt(provider, cmd.Process.Pid, ""), Session: session, Meta: "{}"}
}

// ClaudeParent starts a Claude in a permission mode.
func ClaudeParent(s *stage.Stage, mode string) *Parent {
	p := Connect(s, stage.Claude, "claude-code")
	p.Event("SessionStart")
	p.Event("Stop", `"permission_mode":"`+mode+`"`)
	return p
}

// Try returns what a client that reads only text would get.
func (p *Parent) Try(ctx context.Context, tool, input string) (text string, refused bool) {
	call := &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(input)}
	p.Check(json.Unmarshal([]byte(p.Meta), &call.Meta))
	result, err := p.Session.CallTool(ctx, call)
	if err != nil {
		return err.Error(), true
	}
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

// Call calls a tool that must not refuse, and decodes its result.
func Call[T any](p *Parent, tool, input string) (report T) {
	p.T.Helper()
	text, refused := p.Try(context.Background(), tool, input)
	if refused {
		p.T.Fatalf("%s %s: %s", tool, input, text)
	}
	p.Check(json.Unmarshal([]byte(text), &report))
	return report
}

// Refuses calls a tool that must refuse, with some words in its reason.
func (p *Parent) Refuses(tool, input, because string) {
	p.T.Helper()
	if text, refused := p.Try(context.Background(), tool, input); !refused || !strings.Contains(text, because) {
		p.T.Errorf("%s %s: got %s, want a refusal with %q", tool, input, text, because)
	}
}

// Delegate starts a script. fields are further JSON members.
func (p *Parent) Delegate(script string, fields ...string) delegate.TaskReport {
	p.T.Helper()
	quoted, _ := json.Marshal(script)
	return Call[delegate.TaskReport](p, "delegate_task", "{"+strings.Join(append(fields, `"task":`+string(quoted)), ",")+"}")
}

// Ended waits for a task.
func (p *Parent) Ended(id string) delegate.TaskReport {
	p.T.Helper()
	return Call[delegate.TaskReport](p, "task_status", `{"taskId":"`+id+`","timeoutMs":30000}`)
}

// Group reports on the group g.
func (p *Parent) Group() delegate.GroupReport {
	p.T.Helper()
	return Call[delegate.GroupReport](p, "workflow_status", `{"id":"g"}`)
}

// Waiting has delegate_task wait for its task.
const Waiting = `"mode":"wait"`

// In puts a task in the group g.
func In(title string) string {
	return `"title":"` + title + `","workflow":{"id":"g"}`
}

// HasNote reports whether a note holds some text.
func HasNote(notes []string, text string) bool {
	return slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, text) })
}

// SessionsWithGroups returns those on the board that have any.
func SessionsWithGroups(s *stage.Stage) (all []*board.Session) {
	for _, session := range s.Board().Sessions() {
		if len(session.Groups) > 0 {
			all = append(all, session)
		}
	}
	return all
}

// Continuing makes a task the follow-up of another.
func Continuing(task delegate.TaskReport) string { return `"continue":"` + task.ID + `"` }

// OwnWorktree gives a task a new worktree.
const OwnWorktree = `"isolation":"worktree"`

// InWorktreeOf puts a task in another's worktree.
func InWorktreeOf(task delegate.TaskReport) string { return `"worktreeOf":"` + task.ID + `"` }

// After has a task wait for others.
func After(tasks ...delegate.TaskReport) string {
	var ids []string
	for _, task := range tasks {
		ids = append(ids, task.ID)
	}
	return `"after":` + JSON(ids)
}

// Naming is the input of a tool that takes only a task.
func Naming(task delegate.TaskReport) string { return `{"taskId":"` + task.ID + `"}` }

// Clean cleans the group g.
func (p *Parent) Clean() *delegate.Cleaning {
	p.T.Helper()
	return Call[delegate.GroupReport](p, "workflow_update", `{"id":"g","clean":true}`).Cleaned
}
