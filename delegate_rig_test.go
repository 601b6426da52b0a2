package main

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
	"muster/internal/proc"
	"muster/internal/stage"
	"muster/internal/store"
)

// fakeChild runs its prompt as a shell script, in which say ends the turn as Claude would.
const fakeChild = `#!/bin/sh
say() { echo '{"type":"result","subtype":"success","session_id":"child-'$$'","result":"'"$*"'"}'; }
await() { until [ -e "$HOME/$1" ]; do sleep 0.02; done; }
[ "$1" = --resume ] && echo "resumed $2 in $PWD" && read -r line
prompt=$(cat)
eval "$prompt"
`

// delegating returns a stage whose claude is fakeChild, and ends every task with the test.
func delegating(t *testing.T) *stage.Stage {
	s := stage.New(t)
	s.Write(s.Bin+"/claude", fakeChild)
	s.Check(os.Chmod(s.Bin+"/claude", 0o700))
	t.Cleanup(func() {
		for _, task := range tasks(s) {
			proc.Signal(task.Supervisor, syscall.SIGTERM)
		}
		runs := func(task *board.Task) bool { return proc.Alive(task.Supervisor) || proc.Alive(task.Child) }
		s.Until("the supervisors and their children end", func() bool { return !slices.ContainsFunc(tasks(s), runs) })
	})
	return s
}

func tasks(s *stage.Stage) (all []*board.Task) {
	ledgers, _ := os.ReadDir(s.Store.Dir(store.Threads))
	for _, entry := range ledgers {
		if entry.IsDir() {
			all = append(all, s.Store.Ledger(entry.Name()).Tasks...)
		}
	}
	return all
}

// parent is an agent with muster's MCP server as its child.
type parent struct {
	*stage.Agent
	session *mcp.ClientSession
	// meta goes with each call.
	meta string
}

// connect starts a parent, which runs the commands in first before its server.
func connect(s *stage.Stage, provider board.Provider, client string, first ...string) *parent {
	cmd := exec.Command(s.Program(string(provider)), "-c", strings.Join(append(first, "muster mcp; true"), "; "))
	cmd.Dir = s.Repo
	mcpClient := mcp.NewClient(&mcp.Implementation{Name: client}, nil)
	session, err := mcpClient.Connect(context.Background(), &mcp.CommandTransport{Command: cmd}, nil)
	s.Check(err)
	s.T.Cleanup(func() { _ = session.Close() })
	return &parent{Agent: s.Adopt(provider, cmd.Process.Pid, ""), session: session, meta: "{}"}
}

func claudeParent(s *stage.Stage, mode string) *parent {
	p := connect(s, stage.Claude, "claude-code")
	p.Event("SessionStart")
	p.Event("Stop", `"permission_mode":"`+mode+`"`)
	return p
}

// try returns what a client that reads only text would get.
func (p *parent) try(ctx context.Context, tool, input string) (text string, refused bool) {
	call := &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(input)}
	p.Check(json.Unmarshal([]byte(p.meta), &call.Meta))
	result, err := p.session.CallTool(ctx, call)
	if err != nil {
		return err.Error(), true
	}
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func call[T any](p *parent, tool, input string) (report T) {
	p.T.Helper()
	text, refused := p.try(context.Background(), tool, input)
	if refused {
		p.T.Fatalf("%s %s: %s", tool, input, text)
	}
	p.Check(json.Unmarshal([]byte(text), &report))
	return report
}

func (p *parent) refuses(tool, input, because string) {
	p.T.Helper()
	if text, refused := p.try(context.Background(), tool, input); !refused || !strings.Contains(text, because) {
		p.T.Errorf("%s %s: got %s, want a refusal with %q", tool, input, text, because)
	}
}

// delegate starts a script. fields are further JSON members.
func (p *parent) delegate(script string, fields ...string) delegate.TaskReport {
	p.T.Helper()
	quoted, _ := json.Marshal(script)
	return call[delegate.TaskReport](p, "delegate_task", "{"+strings.Join(append(fields, `"task":`+string(quoted)), ",")+"}")
}

func (p *parent) ended(id string) delegate.TaskReport {
	p.T.Helper()
	return call[delegate.TaskReport](p, "task_status", `{"taskId":"`+id+`","timeoutMs":30000}`)
}

func (p *parent) group() delegate.GroupReport {
	p.T.Helper()
	return call[delegate.GroupReport](p, "workflow_status", `{"id":"g"}`)
}

const waiting = `"mode":"wait"`

// in puts a task in the group g.
func in(title string) string {
	return `"title":"` + title + `","workflow":{"id":"g"}`
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
