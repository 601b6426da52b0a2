package codex

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/confedit"
	"muster/internal/provider"
)

const (
	serverLines confedit.MarkedLines = "# added by muster install mcp"

	serversTable      = "mcp_servers"
	foreignServerNote = "Codex has a server called muster that muster did not add; it is left as it is"
)

// serverEntry is an entry of mcp_servers.
type serverEntry struct {
	Command string `toml:"command"`
	// Variables holds names, and tables that have a name.
	Variables []any `toml:"env_vars"`
	// Values are variables that the user has set for the server.
	Values map[string]any `toml:"env"`
}

// missingVariables lists those that children need and that Codex would not pass on.
func (e serverEntry) missingVariables(providers provider.Set) []string {
	listed := map[string]bool{}
	for name := range e.Values {
		listed[name] = true
	}
	for _, entry := range e.Variables {
		if table, ok := entry.(map[string]any); ok {
			entry = table["name"]
		}
		if name, ok := entry.(string); ok {
			listed[name] = true
		}
	}
	return slices.DeleteFunc(passedVariables(providers), func(name string) bool { return listed[name] })
}

func musterAddedServer(text confedit.TOML) bool {
	return serverLines.Marks(text.Lines(serversTable, provider.ServerName))
}

// editServer plans a change to muster's entry, which is nil if there is none. An entry that the user wrote stays as it is.
func editServer(plan *provider.InstallPlan, change func(confedit.TOML, *serverEntry) (confedit.TOML, error)) error {
	return plan.EditText(userConfigPath(), func(content string) (string, error) {
		config, err := confedit.ParseTOML[userConfig](content)
		if err != nil {
			return "", err
		}
		text := confedit.TOML(content)
		entry, registered := config.Servers[provider.ServerName]
		switch {
		case !registered:
			text, err = change(text, nil)
		case musterAddedServer(text):
			text, err = change(text, &entry)
		default:
			plan.Note(foreignServerNote)
		}
		return string(text), err
	})
}

// RegisterServer implements provider.Registrar.
func (Provider) RegisterServer(plan *provider.InstallPlan) error {
	return editServer(plan, func(text confedit.TOML, entry *serverEntry) (confedit.TOML, error) {
		if entry == nil {
			return addServer(plan, text)
		}
		return renewServer(plan, text, *entry), nil
	})
}

// UnregisterServer implements provider.Registrar.
func (Provider) UnregisterServer(plan *provider.InstallPlan) error {
	return editServer(plan, func(text confedit.TOML, _ *serverEntry) (confedit.TOML, error) {
		// What the user put in the table goes too: without a command, Codex would refuse it.
		return text.Remove(serversTable, provider.ServerName), nil
	})
}

func addServer(plan *provider.InstallPlan, text confedit.TOML) (confedit.TOML, error) {
	const header = "[" + serversTable + "." + provider.ServerName + "]"
	changed := serverLines.Insert(string(text), confedit.AtEnd,
		header,
		"command = "+confedit.Quote(string(plan.Muster)),
		`args = ["mcp"]`,
		variablesLine(passedVariables(plan.Providers)),
		// Without approval, every call under `codex exec` fails.
		`default_tools_approval_mode = "approve"`,
	)
	if _, err := confedit.ParseTOML[userConfig](changed); err != nil {
		return "", fmt.Errorf("a %s table cannot be added: %w", header, err)
	}
	plan.Note("Codex may call the tools without asking, and passes the variables in env_vars on to children")
	return confedit.TOML(changed), nil
}

// renewServer follows a binary that has moved and adds variables. All else in the table is the user's to change.
func renewServer(plan *provider.InstallPlan, text confedit.TOML, entry serverEntry) confedit.TOML {
	if plan.Muster.IsMuster(entry.Command) && !plan.Muster.IsSelf(provider.PlainMention(entry.Command)) {
		text = text.SetString(string(plan.Muster), serversTable, provider.ServerName, "command")
	}
	missing := entry.missingVariables(plan.Providers)
	if entry.Variables == nil && !text.Has(serversTable, provider.ServerName, "env_vars") {
		return text.AddLine(serverLines, variablesLine(missing), serversTable, provider.ServerName)
	}
	return text.Prepend(quoteEach(missing), serversTable, provider.ServerName, "env_vars")
}

func variablesLine(names []string) string {
	return "env_vars = [" + strings.Join(quoteEach(names), ",") + "]"
}

func quoteEach(names []string) []string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = confedit.Quote(name)
	}
	return quoted
}

// InspectServer implements provider.Registrar.
func (Provider) InspectServer(providers provider.Set) provider.ServerStatus {
	config, text, err := readUserConfig()
	entry, registered := config.Servers[provider.ServerName]
	if !registered {
		return provider.ServerStatus{Fault: err}
	}
	status := provider.ServerStatus{Binaries: []string{entry.Command}}
	missing := entry.missingVariables(providers)
	if len(missing) == 0 {
		return status
	}
	named, fix := strings.Join(missing, ", "), "add them to env_vars in "+userConfigPath()
	if musterAddedServer(text) {
		// The user has no names to copy, so a few will do.
		const most = 3
		fix = "muster install mcp"
		if len(missing) > most {
			named = fmt.Sprintf("%s and %d more", strings.Join(missing[:most], ", "), len(missing)-most)
		}
	}
	problem := "Codex's env_vars lacks " + named + ", so its children do not get them"
	status.Findings = []provider.Finding{provider.Advice.WithFix(problem, fix)}
	return status
}
