package setup

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/confedit"
	"muster/internal/delegate"
)

const mcpLines confedit.MarkedLines = "# added by muster install mcp"

const codexServers = "mcp_servers"

// codexServer is an entry of mcp_servers.
type codexServer struct {
	Command string `toml:"command"`
	// Variables holds names, and tables that have a name.
	Variables []any `toml:"env_vars"`
	// Values are variables that the user has set for the server.
	Values map[string]any `toml:"env"`
}

// lacks lists the variables that children need and that Codex would not pass on.
func (c codexServer) lacks() []string {
	listed := map[string]bool{}
	for name := range c.Values {
		listed[name] = true
	}
	for _, entry := range c.Variables {
		if table, ok := entry.(map[string]any); ok {
			entry = table["name"]
		}
		if name, ok := entry.(string); ok {
			listed[name] = true
		}
	}
	return slices.DeleteFunc(delegate.CodexVariables(), func(name string) bool { return listed[name] })
}

func ownsCodexServer(text confedit.TOML) bool {
	return mcpLines.Marks(text.Lines(codexServers, serverName))
}

func (s Setup) registerWithCodex(p *Plan, install bool) error {
	return p.EditText(codexConfigPath(), func(content string) (string, error) {
		config, err := confedit.ParseTOML[codexConfig](content)
		if err != nil {
			return "", err
		}
		text := confedit.TOML(content)
		server, registered := config.Servers[serverName]
		switch {
		case registered && !ownsCodexServer(text):
			p.Notes = append(p.Notes, "Codex has a server called muster that muster did not add; it is left as it is")
			return content, nil
		case !install:
			// What the user put in the table goes too: without a command, Codex would refuse it.
			return string(text.Remove(codexServers, serverName)), nil
		case registered:
			return string(s.renewCodexServer(text, server)), nil
		}
		p.Notes = append(p.Notes, "Codex may call the tools without asking, and passes the variables in env_vars on to children")
		// Without approval, every call under `codex exec` fails.
		changed := mcpLines.Insert(content, -1, "[mcp_servers.muster]", "command = "+confedit.Quote(s.Binary), `args = ["mcp"]`,
			variablesLine(server.lacks()), `default_tools_approval_mode = "approve"`)
		if _, err := confedit.ParseTOML[codexConfig](changed); err != nil {
			return "", fmt.Errorf("a [mcp_servers.muster] table cannot be added: %w", err)
		}
		return changed, nil
	})
}

// renewCodexServer follows a binary that has moved and adds variables. All else in the table is the user's to change.
func (s Setup) renewCodexServer(text confedit.TOML, server codexServer) confedit.TOML {
	if s.isMuster(server.Command) && !s.isSelf(program{server.Command, server.Command}) {
		text = text.SetString(s.Binary, codexServers, serverName, "command")
	}
	if server.Variables == nil && text.Lines(codexServers, serverName, "env_vars") == "" {
		return text.AddLine(mcpLines, variablesLine(server.lacks()), codexServers, serverName)
	}
	return text.Prepend(quoted(server.lacks()), codexServers, serverName, "env_vars")
}

func variablesLine(names []string) string {
	return "env_vars = [" + strings.Join(quoted(names), ",") + "]"
}

func quoted(names []string) (all []string) {
	for _, name := range names {
		all = append(all, confedit.Quote(name))
	}
	return all
}

func inspectCodexServer() Hooks {
	config, err := readCodexConfig()
	server, ok := config.Servers[serverName]
	if !ok {
		return Hooks{Fault: err}
	}
	return Hooks{Binaries: []string{server.Command}, Missing: server.lacks()}
}

func codexLacks(variables []string) Finding {
	fix := "add them to env_vars in " + codexConfigPath()
	if content, _ := confedit.Read(codexConfigPath()); ownsCodexServer(confedit.TOML(content)) {
		fix = "muster install mcp"
	}
	return Finding{Advice, "Codex's env_vars lacks " + strings.Join(variables, ", ") + ", so its children do not get them", fix}
}
