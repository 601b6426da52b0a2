package codex

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"

	"github.com/kballard/go-shellquote"

	"muster/internal/board"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/toolcall"
)

// The methods by which the daemon asks the user.
const (
	commandApproval    = "item/commandExecution/requestApproval"
	editApproval       = "item/fileChange/requestApproval"
	permissionApproval = "item/permissions/requestApproval"
	userInput          = "item/tool/requestUserInput"
	elicitation        = "mcpServer/elicitation/request"
)

// acceptForSession is the decision that Codex keeps in memory, for the thread.
const acceptForSession = "acceptForSession"

// request is one of the daemon's requests to the user.
type request struct {
	provider.Asked
	// number is what a reply names.
	number json.RawMessage
	// result words an answer for the daemon. It is of no use if Why is set.
	result func(board.Answer) any
}

// requestParams is the parameters of all those methods.
type requestParams struct {
	Thread  string       `json:"threadId"`
	Item    string       `json:"itemId"`
	Started lenient.Time `json:"startedAtMs"`
	Reason  string       `json:"reason"`

	Kind      string            `json:"kind"`
	Command   string            `json:"command"`
	Dir       string            `json:"cwd"`
	Network   *struct{}         `json:"networkApprovalContext"`
	Decisions []json.RawMessage `json:"availableDecisions"`

	GrantRoot string `json:"grantRoot"`

	Questions []question `json:"questions"`

	Server  string `json:"serverName"`
	Message string `json:"message"`
	Schema  struct {
		Properties map[string]json.RawMessage `json:"properties"`
	} `json:"requestedSchema"`
	Meta struct {
		Approval  string          `json:"codex_approval_kind"`
		Arguments json.RawMessage `json:"tool_params"`
	} `json:"_meta"`
}

type question struct {
	ID, Header, Question string
	IsOther, IsSecret    bool
	Options              []board.Option
}

// readRequest reads a message, and reports whether it is for the user. Agent is the thread that asks, even if that is the lead's.
func readRequest(m message, sessionDir string, edits map[string][]change) (r request, known bool) {
	p, _ := lenient.Decode[requestParams](m.Params)
	switch m.Method {
	case commandApproval:
		r = p.command(details(m.Params), sessionDir)
	case editApproval:
		r = p.edit(edits[p.Item], sessionDir)
	case userInput:
		r = p.questions()
	case elicitation:
		r = p.serverRequest()
	case permissionApproval:
		r.Request = spelledOut("request_permissions", details(m.Params))
		r.Why = "Codex would keep these permissions for the rest of the turn."
	default:
		return request{}, false
	}
	r.number = m.ID
	r.ID = p.Thread + "/" + p.Item + "/" + string(m.ID)
	r.Agent = p.Thread
	r.NoReason = true
	r.Request.State = cmp.Or(r.Request.State, session.Blocked)
	r.Request.At = p.Started.Time
	return r, true
}

// details returns the parameters that bear on a decision: all but the empty ones and those known not to.
func details(params json.RawMessage) map[string]any {
	fields, _ := lenient.Decode[map[string]any](params)
	unrelated := []string{
		"threadId", "turnId", "itemId", "approvalId", "startedAtMs", "kind", "commandActions",
		"availableDecisions", "proposedExecpolicyAmendment", "proposedNetworkPolicyAmendments",
	}
	maps.DeleteFunc(fields, func(name string, value any) bool {
		return value == nil || slices.Contains(unrelated, name) || name == "environmentId" && value == "local"
	})
	return fields
}

func spelledOut(tool string, fields map[string]any) board.OpenRequest {
	args, _ := json.Marshal(fields) // They came from JSON.
	return toolcall.Request(tool, args)
}

func (p requestParams) command(fields map[string]any, sessionDir string) request {
	if p.Dir == sessionDir {
		delete(fields, "cwd")
	}
	// Codex quotes the model's script as one argument of a shell, which makes it hard to read.
	if words, err := shellquote.Split(p.Command); err == nil && len(words) == 3 && isShell(words[0], words[1]) {
		fields["command"] = words[2]
		if !slices.Contains([]string{"/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"}, filepath.Dir(words[0])) {
			fields["shell"] = words[0] + " " + words[1]
		}
	}
	r := request{result: decision}
	r.Request = spelledOut("Bash", fields)
	r.Request.Partial = p.Command == "" && p.Network == nil
	if slices.ContainsFunc(p.Decisions, func(d json.RawMessage) bool { return string(d) == `"`+acceptForSession+`"` }) {
		r.Request.Lasting = "this same command"
	}
	allowsOnce := func(d json.RawMessage) bool { return string(d) == `"accept"` }
	switch {
	case p.Kind != "" && p.Kind != "command":
		r.Why = "Codex asks about more than running a command."
	case p.Decisions != nil && !slices.ContainsFunc(p.Decisions, allowsOnce):
		r.Why = "Codex does not offer to allow this just once."
	}
	return r
}

// isShell reports whether a program and its flag run the next argument as a script.
func isShell(program, flag string) bool {
	return slices.Contains([]string{"bash", "zsh", "sh"}, filepath.Base(program)) && (flag == "-c" || flag == "-lc")
}

// decision denies with "decline", after which the turn goes on. The pane's own "cancel" would end it.
func decision(a board.Answer) any {
	if a.ForSession {
		return map[string]string{"decision": acceptForSession}
	}
	return map[string]string{"decision": verdict(a)}
}

func verdict(a board.Answer) string {
	if a.Allow {
		return "accept"
	}
	return "decline"
}

func (p requestParams) edit(changes []change, dir string) request {
	r := request{result: decision}
	changes = slices.Clone(changes)
	for i, c := range changes {
		changes[i].Path = toolcall.Relative(c.Path, dir)
		changes[i].Kind.MoveTo = toolcall.Relative(c.Kind.MoveTo, dir)
	}
	content, whole := diffOf(changes)
	if p.Reason != "" {
		content += "\n\nreason: " + p.Reason
	}
	if p.GrantRoot != "" {
		r.Why = "Codex would also keep the right to write under " + text.Line(p.GrantRoot) + "."
	}
	r.Request = board.OpenRequest{Tool: editTool, Text: content, Partial: !whole, Lasting: "further edits to these files"}
	return r
}

func (p requestParams) questions() request {
	var r request
	r.Request = board.OpenRequest{State: session.Waiting, Tool: "request_user_input", Partial: len(p.Questions) == 0}
	for _, q := range p.Questions {
		shown := board.Question{Header: q.Header, Text: q.Question, Options: q.Options, OptionsOnly: !q.IsOther && len(q.Options) > 0}
		r.Request.Questions = append(r.Request.Questions, shown)
		if q.IsSecret {
			r.Why = "The answer is a secret, which a dashboard would show and keep."
		}
	}
	r.result = func(a board.Answer) any {
		type words struct {
			Answers []string `json:"answers"`
		}
		// A denial has no replies, which tells the model that the questions went unanswered.
		answers := map[string]words{}
		for i, reply := range a.Replies {
			answers[p.Questions[i].ID] = words{reply.Words(r.Request.Questions[i])}
		}
		return map[string]any{"answers": answers}
	}
	return r
}

// serverRequest reads either Codex's own prompt before a call to an MCP server, or a form from that server.
func (p requestParams) serverRequest() request {
	var r request
	r.Request = board.OpenRequest{Tool: p.Server, Text: p.Message}
	if p.Meta.Approval != "mcp_tool_call" || len(p.Schema.Properties) > 0 {
		r.Why = "An MCP server asks this through a form of its own."
		return r
	}
	if arguments := toolcall.Request("mcp__"+p.Server, p.Meta.Arguments).Text; arguments != "" {
		r.Request.Text += "\n\n" + arguments
	}
	r.result = func(a board.Answer) any { return map[string]any{"action": verdict(a), "content": nil} }
	return r
}
