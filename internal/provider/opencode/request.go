package opencode

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/toolcall"
)

// requestData is a request for permission, or questions, of either line.
type requestData struct {
	// Of each pair, the first is 1.x's and the second 2.x's.
	Permission, Action  string
	Patterns, Resources []string
	Tool                struct{ CallID string }
	Source              struct{ ID string }
	Questions           []question
	// Always has the patterns that 1.x can allow until it quits. 2.x would save its own for the project.
	Always []string
	Form   form

	Metadata json.RawMessage
}

// metadata is what a tool adds to its request for permission.
type metadata struct {
	Command, Diff string
	Files         []struct {
		Patch string
		// These are 1.x's.
		FilePath, Type, MovePath string
		// These are 2.x's.
		File, Status string
	}
}

// question is 1.x's.
type question struct {
	Header, Question string
	Multiple         bool
	Options          []board.Option
	// Custom says whether the user may type an answer, which is the default.
	Custom *bool
}

// form is how 2.x asks questions. MCP servers and plugins can make other kinds.
type form struct {
	Title    string
	ID       string
	Session  string `json:"sessionID"`
	Metadata struct{ Kind string }
	Fields   []field
}

type field struct {
	Key, Title, Description, Type string
	Options                       []struct{ Value, Label, Description string }
	Custom                        bool
}

// toolCall is the call that a request comes from.
type toolCall struct {
	Name  string
	Input json.RawMessage
}

func (r requestData) tool() string { return cmp.Or(r.Permission, r.Action) }

// subjects are what opencode's rules match: the pieces of a command, files, folders or addresses.
func (r requestData) subjects() []string { return slices.Concat(r.Patterns, r.Resources) }

func (r requestData) metadata() metadata {
	m, _ := lenient.Decode[metadata](r.Metadata)
	return m
}

// diff returns an edit's diff, without the banner above each file.
func (m metadata) diff() string {
	var patches strings.Builder
	for _, file := range m.Files {
		patches.WriteString(file.Patch)
	}
	diff := cmp.Or(m.Diff, patches.String())
	if diff == "" {
		return ""
	}
	return regexp.MustCompile(`(?m)^Index: .*\n=+\n`).ReplaceAllString(diff, "")
}

// cutHeader splits a diff whose old and new file are the same into that file's path and the rest.
func cutHeader(diff string) (path, hunks string, ok bool) {
	first, rest, _ := strings.Cut(diff, "\n")
	path, named := strings.CutPrefix(first, "--- ")
	hunks, same := strings.CutPrefix(rest, "+++ "+path+"\n")
	return path, hunks, named && same && hunks != ""
}

// permissionTexts returns what a request for permission says by itself, a line or more to each text.
func (r requestData) permissionTexts() []string {
	m := r.metadata()
	texts := r.subjects()
	if m.Command != "" {
		texts = []string{m.Command}
	}
	diff := m.diff()
	if path, hunks, ok := cutHeader(diff); ok && len(texts) == 1 && len(m.Files) <= 1 {
		// One file needs naming only once.
		texts, diff = []string{path}, hunks
	}
	for _, file := range m.Files {
		if file.MovePath != "" {
			texts = append(texts, "moves "+file.FilePath+" to "+file.MovePath)
		}
		if file.Type == "delete" || file.Status == "deleted" {
			texts = append(texts, "deletes "+cmp.Or(file.FilePath, file.File))
		}
	}
	if diff != "" {
		texts = append(texts, "", diff)
	}
	return texts
}

// permission returns all that allowing would let happen. call is nil if the plugin did not see it begin.
func (r requestData) permission(call *toolCall) board.OpenRequest {
	request := board.OpenRequest{State: session.Blocked, Tool: r.tool()}
	m := r.metadata()
	if m.diff() != "" {
		request.Text = strings.TrimSuffix(strings.Join(r.permissionTexts(), "\n"), "\n")
		return request
	}
	var texts []string
	if call != nil {
		texts = append(texts, arguments(call.Input))
	}
	// Metadata repeats a call's arguments, unless the call is a script or another plugin has rewritten its command.
	if call == nil || call.Name == "execute" || !strings.Contains(texts[0], strings.TrimSpace(m.Command)) {
		texts = append(texts, arguments(r.Metadata))
	}
	shown := strings.Join(texts, "\n")
	for _, subject := range r.subjects() {
		if subject != "*" && !strings.Contains(shown, subject) {
			texts = append(texts, subject)
		}
	}
	request.Text = strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
	request.Partial = call == nil && m.Command == "" && cmp.Or(r.Tool.CallID, r.Source.ID) != ""
	return request
}

// arguments writes out every argument of a call, a command first.
func arguments(input json.RawMessage) string {
	described := toolcall.Request("", input)
	if described.Plan != "" || len(described.Questions) > 0 {
		// Here they are only arguments that happen to have those names.
		return text.Indented(input)
	}
	return described.Text
}

func (r requestData) questions() []board.Question {
	var questions []board.Question
	for _, q := range r.Questions {
		optionsOnly := q.Custom != nil && !*q.Custom
		questions = append(questions, board.Question{
			Header: q.Header, Text: q.Question, Multiple: q.Multiple, Options: q.Options, OptionsOnly: optionsOnly,
		})
	}
	for _, f := range r.Form.Fields {
		q := board.Question{Header: f.Title, Text: f.Description, Multiple: f.Type == "multiselect"}
		for _, option := range f.Options {
			q.Options = append(q.Options, board.Option{Label: option.Label, Description: option.Description})
		}
		q.OptionsOnly = len(q.Options) > 0 && !f.Custom
		questions = append(questions, q)
	}
	return questions
}

// rule is a permission rule. 1.x has permission, pattern and action;
// 2.x has action, resource and effect.
type rule struct {
	Permission, Pattern, Action, Resource, Effect string
}

func accessOf(rules []rule) session.Access {
	if edit, _ := allows(rules, "edit"); !edit {
		return session.Read
	}
	if shell, except := allows(rules, "bash", "shell"); !shell || except {
		return session.Edit
	}
	return session.Full
}

// allows reports whether a tool runs without asking, and whether some
// uses of it are excepted. The last rule that matches wins.
func allows(rules []rule, names ...string) (allowed, except bool) {
	for _, r := range rules {
		allow := cmp.Or(r.Effect, r.Action) == "allow"
		switch {
		case !slices.ContainsFunc(names, r.covers):
		case cmp.Or(r.Pattern, r.Resource) == "*":
			allowed, except = allow, false
		case !allow:
			except = true
		}
	}
	return allowed, except
}

func (r rule) covers(tool string) bool {
	matches, _ := path.Match(cmp.Or(r.Permission, r.Action), tool)
	return matches
}
