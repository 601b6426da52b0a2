package mcp

import (
	"fmt"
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

const timeoutDescription = "Wait up to this long for the end."

func instructions(providers provider.Set) string {
	return "muster runs tasks for you on other coding agents (" + provider.List(providers.Children(), "and") + ").\n" +
		"Give every task of one feature the same workflow.id, and each its phase and its own title. " +
		"Declare a whole pipeline with after, then end your turn: muster wakes you when it rests, or a task fails, asks or goes quiet. " +
		"If you run headless, or a reply says that you will not be woken, wait with workflow_status and until. " +
		"Review with worktreeOf, after and read access. Send work back, or answer a question, with continue. " +
		"Compare with task_diff, bring work home with task_apply, and finish with workflow_update: discard, clean. " +
		`Before you stop to ask the user something, call workflow_update with status "waiting". ` +
		"Tasks outlive restarts. In a new conversation, first take the workflow over, with workflow_update and from."
}

func delegateTaskTool(providers provider.Set) tool {
	return tool{
		name: "delegate_task",
		description: "Start a task on a new headless agent, in the background, and return its taskId. Extra tasks queue. " +
			"Once status is completed, result is its answer. waiting: it has a question. denied lists what its access refused.",
		fields: map[string]string{
			"task":     "The whole prompt, with goal, context and the form of answer. The child sees nothing of your conversation.",
			"title":    "A short label. Repeating one within a phase is a retry, so give rivals different ones.",
			"provider": "Default: the one you run in.",
			"model":    "As that provider names it" + modelForms(providers) + ". Default: the user's setting.",
			"effort":   "As that provider names it, such as low or high.",
			"isolation": "shared (default): your directory. " +
				"worktree: a new one that starts from your files, uncommitted too. Use it for parallel edits.",
			"worktreeOf": "A taskId: run in its worktree, to review or fix its work, which task_diff shows.",
			"base":       "A ref at which a new worktree starts, in place of your files.",
			"after": "taskIds that must complete first. The child gets their answers and, unless placed otherwise, " +
				"a new worktree with their work. If one fails or asks, this waits for a later attempt of that row.",
			"access": "read: no writes. edit: files in its directory, but not git or agents' settings. full: anything. " +
				"Default and maximum: yours.",
			"check":             "false skips the user's check, which muster runs on changes in a worktree and has the child fix.",
			"deadlineMs":        "Fail the task this long after it starts. Its work is kept.",
			"maxTokens":         "The same for tokens spent, cached input included.",
			"fallback":          `What to try in turn at a usage limit: other providers, or "wait" for its end.`,
			"mode":              "async (default): return at once. wait: return when the task ends.",
			"timeoutMs":         "With mode wait, the longest wait. It never stops the child; deadlineMs does.",
			"continue":          "An ended or waiting task's id: follow up in its conversation, directory and row. access may be raised.",
			"clientRequestId":   "A repeat with the same value returns the same task.",
			"workflow.id":       "Your own name for the feature. The first use creates it. Empty: no group.",
			"workflow.name":     "What the dashboard calls it.",
			"workflow.phase":    "This task's phase. Default: index 0, or that of the row with agentKey.",
			"workflow.phases":   "The planned phases, for the user to see.",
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
		name:        "task_status",
		description: "Return a task's status, and its whole answer once it has one. pending and running mean that it goes on.",
		looks:       true,
		forAnyone:   true,
		fields:      map[string]string{"timeoutMs": timeoutDescription},
	}
}

func taskCancelTool() tool {
	return tool{
		name:        "task_cancel",
		description: "Stop a task of yours, and those that it delegated. What it has written stays.",
	}
}

func taskApplyTool() tool {
	return tool{
		name: "task_apply",
		description: "Merge the changes in a task's worktree into your working tree, uncommitted, " +
			"with the work that it came after. A conflict changes nothing and names the files; continue the task to have them settled. " +
			"A repeat brings only what is new.",
		fields: map[string]string{
			"clean": "Then remove that worktree and its branch.",
			"again": "Also bring what was applied before and has been undone.",
		},
	}
}

func taskDiffTool() tool {
	return tool{
		name:        "task_diff",
		description: "Return the files and the patch of a task's own changes in its worktree. If more is true, call again with nextOffset.",
		looks:       true,
		forAnyone:   true,
		fields: map[string]string{
			"taskId": "Default: the task in whose worktree you run.",
			"paths":  "Only these files or folders, from the top of the worktree.",
		},
	}
}

func taskAskTool() tool {
	return tool{
		name: "task_ask",
		description: "Only if you are a delegated task, and cannot go on without a decision or more access: " +
			"ask the agent that gave you the task, then end your turn. Its answer will be your next prompt.",
	}
}

func workflowUpdateTool() tool {
	return tool{
		name:        "workflow_update",
		description: "Tell the user how a workflow stands, or tidy it. Creates the group if it is new.",
		fields: map[string]string{
			"clean":   "Remove the ended tasks' worktrees, and the branches that are applied, merged or empty.",
			"discard": "taskIds whose work you reject: remove their worktrees and branches.",
			"from":    "Take the workflow over from this thread, which must not be live.",
			"phases":  "Merged with the known phases by index.",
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
		description: "Return how each of a workflow's tasks stands, and its result (if more is true, task_status has the middle). " +
			"With no id, list this repository's workflows, of every thread.",
		looks: true,
		fields: map[string]string{
			"timeoutMs": timeoutDescription,
			"since":     "The cursor of an earlier reply: give only the rows that have changed.",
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
