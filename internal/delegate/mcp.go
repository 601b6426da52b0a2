package delegate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"muster/internal/board"
	"muster/internal/lenient"
	"muster/internal/proc"
)

const instructions = `muster runs tasks for you on other coding agents (Claude Code, Codex, opencode) and shows them to the user as one workflow with phases.
Give every task of one feature the same workflow.id, and each its phase and title. Start a wave with several delegate_task calls, wait for it with
workflow_status and timeoutMs, then read each answer with task_status. Before you stop to ask the user something, call workflow_update with
status "waiting". Tasks and groups outlive this turn, this process and restarts. Nothing tells you when a task ends: you must ask.`

// callerField is in every tool's input, since a schema allows no other members.
type callerField struct {
	Caller string `json:"caller,omitempty" jsonschema:"Leave this out. muster's opencode plugin fills it in."`
}

type taskInput struct {
	ID string `json:"taskId"`
	callerField
}

type timeoutField struct {
	TimeoutMs int64 `json:"timeoutMs,omitempty" jsonschema:"Wait up to this long first. Long waits are cut short to suit your client; call again if it is still running."`
}

type (
	delegateInput struct {
		Request
		callerField
	}
	statusInput struct {
		taskInput
		timeoutField
	}
	updateInput struct {
		Update
		callerField
	}
	groupInput struct {
		ID string `json:"id" jsonschema:"The workflow id."`
		timeoutField
		callerField
	}
)

// ServeMCP serves the tools on stdio until the client leaves. Tasks go on without it.
func (s Service) ServeMCP(ctx context.Context, version string) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "muster", Version: version}, &mcp.ServerOptions{Instructions: instructions})
	server.AddReceivingMiddleware(omitNulls)
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true}
	err := errors.Join(
		addTool(server, &mcp.Tool{Name: "delegate_task", Description: "Start a task on a new headless Claude Code, Codex or opencode agent, " +
			"and return its taskId. It runs in the background and cannot ask questions; extra tasks queue. Once status is completed, result is its " +
			"final answer. failed, cancelled and interrupted are the other endings; denied lists the tools that its access refused. " +
			"Pass workflow to group it with the other tasks of a feature, whatever their providers."},
			func(ctx context.Context, call *mcp.CallToolRequest, in delegateInput) (TaskReport, error) {
				c, err := s.mcpCaller(call, in.Caller)
				if err != nil {
					return TaskReport{}, err
				}
				return s.Delegate(ctx, c, in.Request, longestWait(call))
			}),
		addTool(server, &mcp.Tool{Name: "task_status", Annotations: readOnly, Description: "Return a task's status, and its final answer " +
			"once it has completed. With timeoutMs, wait for its end first. pending and running mean that it goes on."},
			func(ctx context.Context, call *mcp.CallToolRequest, in statusInput) (TaskReport, error) {
				return s.Task(ctx, in.ID, min(Millis(in.TimeoutMs), longestWait(call)))
			}),
		addTool(server, &mcp.Tool{Name: "task_cancel", Description: "Stop a task, its processes and the tasks that it delegated. " +
			"What it has written stays. A task that has ended is left as it is."},
			func(ctx context.Context, _ *mcp.CallToolRequest, in taskInput) (TaskReport, error) {
				if err := s.Cancel(in.ID); err != nil {
					return TaskReport{}, err
				}
				return s.Task(ctx, in.ID, 0)
			}),
		addTool(server, &mcp.Tool{Name: "workflow_update", Description: "Tell the user how a workflow stands between waves: its name, phases, " +
			"a line of progress, or that it waits for them, is completed or is cancelled. Creates the group if it is new."},
			func(ctx context.Context, call *mcp.CallToolRequest, in updateInput) (GroupReport, error) {
				c, err := s.mcpCaller(call, in.Caller)
				if err != nil {
					return GroupReport{}, err
				}
				return s.Update(ctx, c, in.Update)
			}),
		addTool(server, &mcp.Tool{Name: "workflow_status", Annotations: readOnly, Description: "Return one of this conversation's workflows, " +
			"with each agent's state and taskId. With timeoutMs, wait until none is queued or running. Use it to wait for a wave, or to pick up " +
			"after a restart. Answers come from task_status."},
			func(ctx context.Context, call *mcp.CallToolRequest, in groupInput) (GroupReport, error) {
				c, err := s.mcpCaller(call, in.Caller)
				if err != nil {
					return GroupReport{}, err
				}
				return s.Group(ctx, c, in.ID, min(Millis(in.TimeoutMs), longestWait(call)))
			}))
	if err != nil {
		return err
	}
	if err := server.Run(ctx, &mcp.StdioTransport{}); ctx.Err() == nil {
		return err
	}
	return nil
}

// addTool leaves Content empty, so that the SDK copies the result there for clients that read only text.
func addTool[In, Out any](server *mcp.Server, tool *mcp.Tool, handle func(context.Context, *mcp.CallToolRequest, In) (Out, error)) error {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		return err
	}
	choices(schema, "provider", board.Providers()...)
	choices(schema, "access", board.AccessLevels()...)
	choices(schema, "isolation", shared, isolated)
	choices(schema, "mode", async, wait)
	choices(schema, "status", settableStatuses()...)
	singleTypes(schema)
	tool.InputSchema = schema
	mcp.AddTool(server, tool, func(ctx context.Context, call *mcp.CallToolRequest, in In) (*mcp.CallToolResult, Out, error) {
		out, err := handle(ctx, call, in)
		return nil, out, err
	})
	return nil
}

func choices[T ~string](schema *jsonschema.Schema, field string, values ...T) {
	if property := schema.Properties[field]; property != nil {
		for _, v := range values {
			property.Enum = append(property.Enum, string(v))
		}
	}
}

func clientOf(call *mcp.CallToolRequest) (name string, provider board.Provider) {
	name = cmp.Or(call.ClientInfo(), &mcp.Implementation{}).Name
	for _, p := range board.Providers() {
		if strings.HasPrefix(name, string(p)) {
			return name, p
		}
	}
	return name, ""
}

// longestWait ends a wait before the client gives up on it: Claude moves a call
// to the background at 120 s, Codex drops it at 300 s and opencode 1.x at 60 s.
func longestWait(call *mcp.CallToolRequest) time.Duration {
	switch _, provider := clientOf(call); provider {
	case board.Claude:
		return 110 * time.Second
	case board.Codex:
		return 280 * time.Second
	}
	return 50 * time.Second
}

// callMeta is what the clients say of their caller in _meta.
type callMeta struct {
	ClaudeCall      string          `json:"claudecode/toolUseId"`
	CodexRoot       string          `json:"sessionId"`
	CodexThread     string          `json:"threadId"`
	CodexTurn       json.RawMessage `json:"x-codex-turn-metadata"`
	OpenCodeSession string          `json:"ai.opencode/sessionID"`
}

func (s Service) mcpCaller(call *mcp.CallToolRequest, fromPlugin string) (Caller, error) {
	if id := proc.Task(os.Getppid()); id != "" {
		return s.taskCaller(id)
	}
	raw, _ := json.Marshal(call.Params.Meta)
	meta, _ := lenient.Decode[callMeta](raw)
	name, provider := clientOf(call)
	switch provider {
	case board.Claude:
		host, _ := proc.Host(provider, os.Getppid())
		c, err := s.claudeCaller(host, meta.ClaudeCall)
		hooked := s.record(board.SessionID(provider, host.Process)).Thread != ""
		if first := os.Getenv("CLAUDE_CODE_SESSION_ID"); err == nil && first != "" && !hooked {
			// No hook has seen a /clear, but the environment still names the thread from before it.
			err = s.Store.Continue(first, c.Thread)
		}
		return s.settle(c, err)
	case board.Codex:
		turn, _ := lenient.Decode[codexTurn](meta.CodexTurn)
		turn.Sandbox = cmp.Or(turn.Sandbox, "unknown")
		return s.settle(s.codexCaller(cmp.Or(meta.CodexRoot, meta.CodexThread), turn))
	case board.OpenCode:
		if meta.OpenCodeSession != "" {
			return s.settle(s.opencodeCaller(meta.OpenCodeSession, accessWait))
		}
		return s.settle(s.opencodeCaller(fromPlugin, 0))
	}
	return Caller{}, fmt.Errorf("muster cannot tell which thread of the client %q is calling; it knows Claude Code, Codex and opencode. "+
		"From a shell, use `muster delegate --thread ID`", name)
}
