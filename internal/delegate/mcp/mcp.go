// Package mcp is the server that offers package delegate to agents, as tools.
package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"muster/internal/delegate"
	"muster/internal/provider"
)

// callerField is in every tool's input, since a schema allows no other members.
type callerField struct {
	Caller string `json:"caller,omitempty" jsonschema:"Leave out."`
}

type timeoutField struct {
	TimeoutMs int64 `json:"timeoutMs,omitempty"`
}

// The inputs of the tools.
type (
	delegateInput struct {
		delegate.Order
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
		delegate.ApplyOptions
	}
	diffInput struct {
		ID string `json:"taskId,omitempty"`
		delegate.DiffOptions
		callerField
	}
	askInput struct {
		Question string `json:"question"`
		callerField
	}
	updateInput struct {
		delegate.Update
		callerField
	}
	groupInput struct {
		ID    string `json:"id,omitempty"`
		Until string `json:"until,omitempty"`
		Since string `json:"since,omitempty"`
		timeoutField
		callerField
	}
)

func (in callerField) fromPlugin() string { return in.Caller }

// input is that of any tool.
type input interface{ fromPlugin() string }

// call is a call of a tool, with who made it.
type call struct {
	delegate.Service
	caller delegate.Caller
	// unknown says why the caller is not known.
	unknown     error
	longestWait time.Duration
}

// Serve serves the tools on stdio until the client leaves. Tasks go on without it.
func Serve(ctx context.Context, s delegate.Service, version string) error {
	options := &sdk.ServerOptions{Instructions: instructions(s.Providers)}
	server := sdk.NewServer(&sdk.Implementation{Name: "muster", Version: version}, options)
	server.AddReceivingMiddleware(omitNulls)
	go s.Waker().Watch(ctx)
	err := errors.Join(
		addTool(server, s, delegateTaskTool(s.Providers), call.delegateTask),
		addTool(server, s, taskStatusTool(), call.taskStatus),
		addTool(server, s, taskCancelTool(), call.taskCancel),
		addTool(server, s, taskApplyTool(), call.taskApply),
		addTool(server, s, taskDiffTool(), call.taskDiff),
		addTool(server, s, taskAskTool(), call.taskAsk),
		addTool(server, s, workflowUpdateTool(), call.workflowUpdate),
		addTool(server, s, workflowStatusTool(), call.workflowStatus),
	)
	if err != nil {
		return err
	}
	err = server.Run(ctx, &sdk.StdioTransport{})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// addTool leaves Content empty, so that the SDK copies the result there for clients that read only text.
func addTool[In input, Out delegate.Report](server *sdk.Server, s delegate.Service, t tool,
	handle func(call, context.Context, In) (Out, error)) error {
	described, err := describe[In](t)
	if err != nil {
		return err
	}
	// Some clients put a result's schema before the model, to which the result itself says as much.
	described.OutputSchema = &jsonschema.Schema{Type: "object"}
	answer := func(ctx context.Context, request *sdk.CallToolRequest, in In) (*sdk.CallToolResult, json.RawMessage, error) {
		c := newCall(s, request, in)
		if c.unknown != nil && !t.forAnyone {
			return nil, nil, c.unknown
		}
		if c.unknown == nil {
			defer s.HoldMessages(c.caller)()
		}
		report, err := handle(c, ctx, in)
		if err != nil {
			return nil, nil, err
		}
		// The result of a call that was given up reaches nobody.
		if c.unknown == nil && ctx.Err() == nil {
			s.Told(c.caller, report)
		}
		whole, err := json.Marshal(report)
		if _, isTask := delegate.Report(report).(delegate.TaskReport); isTask {
			// Programs read its result and its error without looking first.
			return nil, whole, err
		}
		return nil, without(whole, isEmpty), err
	}
	sdk.AddTool(server, described, answer)
	return nil
}

func newCall(s delegate.Service, request *sdk.CallToolRequest, in input) call {
	client := cmp.Or(request.ClientInfo(), &sdk.Implementation{}).Name
	meta, _ := json.Marshal(request.Params.Meta)
	c := call{Service: s, longestWait: s.LongestWait(client)}
	c.caller, c.unknown = s.ToolCaller(client, provider.ToolCall{Meta: meta, Caller: in.fromPlugin()})
	return c
}

func (c call) delegateTask(ctx context.Context, in delegateInput) (delegate.TaskReport, error) {
	return c.Delegate(ctx, c.caller, in.Order, c.longestWait)
}

func (c call) taskStatus(ctx context.Context, in statusInput) (delegate.TaskReport, error) {
	return c.Task(ctx, in.ID, min(delegate.Millis(in.TimeoutMs), c.longestWait))
}

func (c call) taskCancel(ctx context.Context, in taskInput) (delegate.TaskReport, error) {
	if err := c.CancelOwn(c.caller, in.ID); err != nil {
		return delegate.TaskReport{}, err
	}
	return c.Task(ctx, in.ID, 0)
}

func (c call) taskApply(_ context.Context, in applyInput) (delegate.ApplyReport, error) {
	return c.Apply(c.caller, in.ID, in.ApplyOptions)
}

func (c call) workflowUpdate(ctx context.Context, in updateInput) (delegate.GroupReport, error) {
	report, err := c.Update(ctx, c.caller, in.Update)
	return report.WithoutRows(), err
}

func (c call) taskDiff(_ context.Context, in diffInput) (report delegate.DiffReport, err error) {
	if in.ID == "" {
		if in.ID, err = c.caller.WorktreeTask(); err != nil {
			return report, err
		}
	}
	return c.DiffPage(in.ID, in.DiffOptions)
}

func (c call) taskAsk(_ context.Context, in askInput) (delegate.AskReport, error) {
	return c.Ask(c.caller, in.Question)
}

func (c call) workflowStatus(ctx context.Context, in groupInput) (delegate.StatusReply, error) {
	if in.ID == "" {
		return delegate.StatusReply{Groups: c.Groups(c.caller)}, nil
	}
	wait := delegate.Wait{Until: in.Until, Timeout: delegate.Millis(in.TimeoutMs), Longest: c.longestWait, Since: in.Since}
	g, err := c.Group(ctx, c.caller, in.ID, wait)
	return delegate.StatusReply{GroupReport: &g}, err
}
