package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"muster/internal/delegate"
	"muster/internal/provider"
	"muster/internal/session"
)

// tool is what a model is told of one MCP tool.
type tool struct {
	name        string
	description string
	// looks means that it only reports. It is not read-only: it commits the work of a task that a reboot has cut off.
	looks bool
	// forAnyone means that it also serves a caller whose thread is not known.
	forAnyone bool
	// fields describes the members of its input, and choices lists their values. A member's path has dots, as in workflow.id.
	fields  map[string]string
	choices map[string][]any
}

const timeoutDescription = "Wait up to this long first, or as long as your client allows."

func instructions(providers provider.Set) string {
	return "muster runs tasks for you on other coding agents (" + provider.List(providers.Children(), "and") + ") " +
		"and shows them to the user as one workflow with phases.\n" +
		"Give every task of one feature the same workflow.id, and each its phase and title. " +
		"Start a wave with several delegate_task calls, then end your turn: muster wakes you when it rests or a task fails. " +
		"If you run headless, or a reply says that you will not be woken, wait with workflow_status and until. " +
		"One workflow_status gives every answer. Review with worktreeOf, send work back with continue, " +
		"bring it home with task_apply, and finish with workflow_update and clean. " +
		`Before you stop to ask the user something, call workflow_update with status "waiting". ` +
		"Tasks and groups outlive this turn, this process and restarts. " +
		"In a new conversation, first take an earlier one's workflow over, with workflow_update and from."
}

func delegateTaskTool(providers provider.Set) tool {
	return tool{
		name: "delegate_task",
		description: "Start a task on a new headless " + provider.List(providers.Children(), "or") + " agent, and return its taskId. " +
			"It runs in the background and cannot ask questions; extra tasks queue. " +
			"Once status is completed, result is its final answer. " +
			"failed, cancelled and interrupted are the other endings; denied lists the tools that its access refused.",
		fields: map[string]string{
			"task": "The whole prompt. The child sees nothing of your conversation, " +
				"so give the goal, the context and the form of answer you want.",
			"title":    "A short label for the dashboard, such as the role. Repeating a title within a phase is a retry of that row.",
			"provider": "Which agent program runs it. Default: the one you run in.",
			"model":    "A model as that provider names it" + modelForms(providers) + ". Default: the user's own setting.",
			"isolation": "shared (default): your directory. worktree: a new git worktree and branch from your HEAD, " +
				"without your uncommitted changes. Use it for children that edit in parallel.",
			"worktreeOf": "A taskId: run in that task's worktree, to review or fix its work.",
			"base":       "The ref at which a new worktree starts. Default: your HEAD.",
			"access": "read: no writes. edit: files in its directory, but no git commits. full: anything. " +
				"Default and maximum: your own level.",
			"mode":              "async (default): return at once. wait: return when the task ends or the wait times out.",
			"timeoutMs":         "With mode wait, the longest wait. A time-out never stops the child.",
			"continue":          "An ended task's id: follow up in its conversation, directory and row, with at most its access.",
			"clientRequestId":   "Makes the call safe to repeat: the same value returns the same task and starts nothing.",
			"workflow":          "The group that the task belongs to. Use one for all the tasks of a feature.",
			"workflow.id":       "Your own stable name for the group, such as billing-export. The first use creates it. Empty: no group.",
			"workflow.name":     "What the dashboard calls it.",
			"workflow.phase":    "This task's phase. Default: index 0, or that of the row with agentKey.",
			"workflow.phases":   "The planned phases, so that the user sees what is to come.",
			"workflow.agentKey": "A stable name for this row. Using it again is a retry.",
		},
		choices: map[string][]any{
			"provider":  enum(providers.Children()...),
			"access":    enum(session.AccessLevels()...),
			"isolation": enum(delegate.IsolationShared, delegate.IsolationWorktree),
			"mode":      enum(delegate.ModeAsync, delegate.ModeWait),
		},
	}
}

func modelForms(providers provider.Set) string {
	forms := ""
	for _, p := range providers {
		if p.ModelForm != "" {
			forms += fmt.Sprintf(" (%s: %s)", p.Name, p.ModelForm)
		}
	}
	return forms
}

func taskStatusTool() tool {
	return tool{
		name: "task_status",
		description: "Return a task's status, and its final answer once it has completed. " +
			"With timeoutMs, wait for its end first. pending and running mean that it goes on.",
		looks:     true,
		forAnyone: true,
		fields:    map[string]string{"timeoutMs": timeoutDescription},
	}
}

func taskCancelTool() tool {
	return tool{
		name: "task_cancel",
		description: "Stop a task of yours, its processes and the tasks that it delegated. " +
			"What it has written stays. A task that has ended is left as it is.",
	}
}

func taskApplyTool() tool {
	return tool{
		name: "task_apply",
		description: "Merge the changes in a task's worktree into your working tree, uncommitted. " +
			"A conflict changes nothing and names the files; continue the task to have them settled. A repeat brings only what is new.",
		fields: map[string]string{
			"clean": "Then remove that worktree and its branch.",
			"again": "Also bring what was applied before and has been undone.",
		},
	}
}

func workflowUpdateTool() tool {
	return tool{
		name: "workflow_update",
		description: "Tell the user how a workflow stands between waves: its name, phases, a line of progress, " +
			"or that it waits for them, is completed or is cancelled. Creates the group if it is new.",
		fields: map[string]string{
			"clean":  "Remove the ended tasks' worktrees, and the branches that are applied, merged or empty.",
			"from":   "Take the workflow over from this thread, which must not be live.",
			"phases": "Merged with the known phases by index.",
			"status": "unchanged is the default. waiting: you are stopping for the user's answer. completed: the whole feature is done. " +
				"cancelled: also cancels the active tasks. The next delegate_task clears it.",
			"progress": "A line for the dashboard, or your question to the user. An empty string clears it.",
		},
		choices: map[string][]any{"status": enum(delegate.SettableStatuses()...)},
	}
}

func workflowStatusTool() tool {
	return tool{
		name: "workflow_status",
		description: "Return a workflow's agents, each with its state, taskId, changes and the start of its result " +
			"(if more is true, task_status has the rest). With no id, list this repository's workflows, of every thread.",
		looks: true,
		fields: map[string]string{
			"timeoutMs": timeoutDescription,
			"until":     "Wait for all or any of the active tasks to end. none (default): wait only for timeoutMs, and then for all.",
		},
		choices: map[string][]any{"until": enum(delegate.UntilNone, delegate.UntilAll, delegate.UntilAny)},
	}
}

// describe returns a tool whose input is In.
func describe[In any](t tool) (*sdk.Tool, error) {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		return nil, err
	}
	singleTypes(schema)
	for path, description := range t.fields {
		field := schema
		for name := range strings.SplitSeq(path, ".") {
			field = field.Properties[name]
			if field == nil {
				return nil, fmt.Errorf("%s has no field %s", t.name, path)
			}
		}
		field.Description = description
		field.Enum = t.choices[path]
	}
	described := &sdk.Tool{Name: t.name, Description: t.description, InputSchema: schema}
	if t.looks {
		described.Annotations = &sdk.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true, OpenWorldHint: new(false)}
	}
	return described, nil
}

func enum[T ~string](values ...T) []any {
	list := make([]any, len(values))
	for i, value := range values {
		list[i] = string(value)
	}
	return list
}

// singleTypes takes "null" out of the types inferred for pointers and slices.
// Some clients turn a list of types into anyOf, for which some models' APIs refuse the whole request.
func singleTypes(schema *jsonschema.Schema) {
	if len(schema.Types) == 2 && schema.Types[0] == "null" {
		schema.Type = schema.Types[1]
		schema.Types = nil
	}
	for _, property := range schema.Properties {
		singleTypes(property)
	}
	if schema.Items != nil {
		singleTypes(schema.Items)
	}
}

// omitNulls takes a null argument, or an empty choice, for one that was left out, as models mean it, before the schema can refuse it.
func omitNulls(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		if call, ok := request.(*sdk.CallToolRequest); ok && call.Params != nil {
			call.Params.Arguments = withoutNulls(call.Params.Arguments)
		}
		return next(ctx, method, request)
	}
}

// withoutNulls leaves what it cannot read for the schema to refuse.
func withoutNulls(arguments json.RawMessage) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return arguments
	}
	deleteNulls(value)
	pruned, err := json.Marshal(value)
	if err != nil {
		return arguments
	}
	return pruned
}

func deleteNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(name string, member any) bool {
			// No list of choices has the empty string, which some services refuse there.
			isChoice := slices.Contains([]string{"provider", "access", "isolation", "mode", "status", "until"}, name)
			return member == nil || member == "" && isChoice
		})
		for _, member := range value {
			deleteNulls(member)
		}
	case []any:
		for _, item := range value {
			deleteNulls(item)
		}
	}
}
