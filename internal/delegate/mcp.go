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

	"muster/internal/provider"
	"muster/internal/session"
)

// unknownClientWait is the longest wait for a client that muster does not know. Many give up at a minute.
const unknownClientWait = 50 * time.Second

// callerField is in every tool's input, since a schema allows no other members.
type callerField struct {
	Caller string `json:"caller,omitempty" jsonschema:"Leave this out. muster's plugin fills it in."`
}

type timeoutField struct {
	TimeoutMs int64 `json:"timeoutMs,omitempty"`
}

// The inputs of the tools.
type (
	delegateInput struct {
		Request
		callerField
	}
	taskInput struct {
		ID string `json:"taskId"`
		callerField
	}
	statusInput struct {
		taskInput
		timeoutField
	}
	applyInput struct {
		taskInput
		ApplyOptions
	}
	updateInput struct {
		Update
		callerField
	}
	groupInput struct {
		ID    string `json:"id,omitempty"`
		Until string `json:"until,omitempty"`
		timeoutField
		callerField
	}
)

// ServeMCP serves the tools on stdio until the client leaves. Tasks go on without it.
func (s Service) ServeMCP(ctx context.Context, version string) error {
	options := &mcp.ServerOptions{Instructions: instructions(s.Providers)}
	server := mcp.NewServer(&mcp.Implementation{Name: "muster", Version: version}, options)
	server.AddReceivingMiddleware(omitNulls, s.noteResults)
	go s.office().Watch(ctx)
	err := errors.Join(
		addTool(server, delegateTaskTool(s.Providers), s.delegateTask),
		addTool(server, taskStatusTool(), s.taskStatus),
		addTool(server, taskCancelTool(), s.taskCancel),
		addTool(server, taskApplyTool(), s.taskApply),
		addTool(server, workflowUpdateTool(), s.workflowUpdate),
		addTool(server, workflowStatusTool(), s.workflowStatus),
	)
	if err != nil {
		return err
	}
	err = server.Run(ctx, &mcp.StdioTransport{})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// addTool leaves Content empty, so that the SDK copies the result there for clients that read only text.
func addTool[In, Out any](server *mcp.Server, t tool, handle func(context.Context, *mcp.CallToolRequest, In) (Out, error)) error {
	described, err := describe[In](t)
	if err != nil {
		return err
	}
	// Some clients put a result's schema before the model, to which the result itself says as much.
	described.OutputSchema = &jsonschema.Schema{Type: "object"}
	mcp.AddTool(server, described, func(ctx context.Context, call *mcp.CallToolRequest, in In) (*mcp.CallToolResult, Out, error) {
		out, err := handle(ctx, call, in)
		return nil, out, err
	})
	return nil
}

func (s Service) delegateTask(ctx context.Context, call *mcp.CallToolRequest, in delegateInput) (TaskReport, error) {
	c, err := s.toolCaller(call, in.Caller)
	if err != nil {
		return TaskReport{}, err
	}
	return s.Delegate(ctx, c, in.Request, s.longestWait(call))
}

func (s Service) taskStatus(ctx context.Context, call *mcp.CallToolRequest, in statusInput) (TaskReport, error) {
	return s.Task(ctx, in.ID, min(Millis(in.TimeoutMs), s.longestWait(call)))
}

func (s Service) taskCancel(ctx context.Context, call *mcp.CallToolRequest, in taskInput) (TaskReport, error) {
	c, err := s.toolCaller(call, in.Caller)
	if err != nil {
		return TaskReport{}, err
	}
	if err := s.CancelOwn(c, in.ID); err != nil {
		return TaskReport{}, err
	}
	return s.Task(ctx, in.ID, 0)
}

func (s Service) taskApply(_ context.Context, call *mcp.CallToolRequest, in applyInput) (ApplyReport, error) {
	c, err := s.toolCaller(call, in.Caller)
	if err != nil {
		return ApplyReport{}, err
	}
	return s.Apply(c, in.ID, in.ApplyOptions)
}

func (s Service) workflowUpdate(ctx context.Context, call *mcp.CallToolRequest, in updateInput) (GroupReport, error) {
	c, err := s.toolCaller(call, in.Caller)
	if err != nil {
		return GroupReport{}, err
	}
	return s.Update(ctx, c, in.Update)
}

// StatusReply is one group, or the list of them.
type StatusReply struct {
	*GroupReport
	Groups []GroupEntry `json:"groups,omitzero"`
}

func (s Service) workflowStatus(ctx context.Context, call *mcp.CallToolRequest, in groupInput) (StatusReply, error) {
	c, err := s.toolCaller(call, in.Caller)
	if err != nil {
		return StatusReply{}, err
	}
	if in.ID == "" {
		return StatusReply{Groups: s.Groups(c)}, nil
	}
	g, err := s.Group(ctx, c, in.ID, Wait{Until: in.Until, Timeout: Millis(in.TimeoutMs), Longest: s.longestWait(call)})
	return StatusReply{GroupReport: &g}, err
}

// parentOf returns the provider whose client made a call.
func (s Service) parentOf(call *mcp.CallToolRequest) (session.Provider, provider.Parent, error) {
	client := cmp.Or(call.ClientInfo(), &mcp.Implementation{}).Name
	for _, p := range s.Providers {
		if parent, ok := p.(provider.Parent); ok && strings.HasPrefix(client, string(p.Name())) {
			return p.Name(), parent, nil
		}
	}
	return "", nil, fmt.Errorf("muster cannot tell which thread of the client %q is calling; it knows %s. "+
		"From a shell, use `muster delegate --thread ID`", client, provider.List(s.Providers.Parents(), "and"))
}

// longestWait ends a wait before the client gives up on it.
func (s Service) longestWait(call *mcp.CallToolRequest) time.Duration {
	_, parent, err := s.parentOf(call)
	if err != nil {
		return unknownClientWait
	}
	return parent.LongestWait()
}

func (s Service) toolCaller(call *mcp.CallToolRequest, fromPlugin string) (Caller, error) {
	if id := s.Providers.TaskOf(os.Getppid()); id != "" {
		return s.taskCaller(id)
	}
	name, parent, err := s.parentOf(call)
	if err != nil {
		return Caller{}, err
	}
	meta, _ := json.Marshal(call.Params.Meta)
	account, err := parent.ToolCaller(s.Store, provider.ToolCall{Meta: meta, Caller: fromPlugin})
	if err != nil {
		return Caller{}, err
	}
	return s.threadCaller(name, account)
}
