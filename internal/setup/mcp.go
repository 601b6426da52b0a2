package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/disk"
	"muster/internal/homes"
)

const (
	// MCP is the target that registers the delegation server.
	MCP                    = "mcp"
	serverName             = "muster"
	mcpLines   markedLines = "# added by muster install mcp"
)

// mcpFile is a JSON file that lists an agent's MCP servers.
type mcpFile struct {
	path     string
	comments bool
	// list is the key that holds the servers.
	list string
}

func mcpFiles(p board.Provider) []mcpFile {
	dir := homes.Of(p)
	if p == board.Claude {
		if os.Getenv("CLAUDE_CONFIG_DIR") == "" {
			dir = filepath.Dir(dir)
		}
		return []mcpFile{{filepath.Join(dir, ".claude.json"), false, "mcpServers"}}
	}
	// An existing file comes first. 2.x reads 1.x's form too.
	files := []mcpFile{{filepath.Join(dir, "opencode.json"), true, "mcp"}, {filepath.Join(dir, "opencode.jsonc"), true, "mcp"}}
	if disk.Stat(files[1].path).Exists() {
		slices.Reverse(files)
	}
	return files
}

// program returns the binary that a server's entry runs.
func program(entry node) node {
	if words := entry.get("command").elements(); len(words) > 0 {
		return words[0]
	}
	return entry.get("command")
}

func (s Setup) mcp(p *Plan, install bool) error {
	providers := board.Providers()
	if install {
		if providers = Found(); len(providers) == 0 {
			return errors.New("none of claude, codex and opencode is on PATH")
		}
	}
	for _, provider := range providers {
		if err := s.register(p, provider, install); err != nil {
			return err
		}
		if install && len(s.Hooks(provider).Binaries) == 0 {
			p.Notes = append(p.Notes, fmt.Sprintf("also run `muster install %s`: muster learns a parent's thread and access from its hooks", provider))
		}
	}
	if install {
		p.Notes = append(p.Notes, "restart the agents to load the tools")
	}
	return nil
}

func (s Setup) register(p *Plan, provider board.Provider, install bool) error {
	if provider == board.Codex {
		return s.registerWithCodex(p, install)
	}
	files := mcpFiles(provider)
	for i, f := range files {
		err := s.editJSON(p, f.path, f.comments, func(e *jsonEdit) error {
			entry := e.at(f.list, serverName)
			switch ours := s.isMuster(program(entry).text()); {
			case entry.exists() && !ours && install:
				return errors.New(`it already has another MCP server called "muster"`)
			case ours && !install:
				e.at(f.list).delete(serverName)
				e.tidy(f.list)
			case ours && program(entry).text() != s.Binary:
				program(entry).setText(s.Binary)
			case !ours && install && i == 0 && len(s.Server(provider).Binaries) == 0:
				list, err := e.open("{}", f.list)
				list.add(serverName, s.entry(provider))
				return err
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s Setup) entry(provider board.Provider) json.RawMessage {
	binary, _ := json.Marshal(s.Binary)
	if provider == board.Claude {
		return fmt.Appendf(nil, `{"type":"stdio","command":%s,"args":["mcp"]}`, binary)
	}
	return fmt.Appendf(nil, `{"type":"local","command":[%s,"mcp"]}`, binary)
}

func (s Setup) registerWithCodex(p *Plan, install bool) error {
	return p.editText(codexConfigPath(), func(content string) (string, error) {
		config, err := parseTOML[codexConfig](content)
		if err != nil {
			return "", err
		}
		server, registered := config.Servers[serverName]
		bare := mcpLines.removeTable(content)
		switch {
		case !install:
			return bare, nil
		case registered && bare == content:
			p.Notes = append(p.Notes, "Codex already has a server called muster that muster did not add; it is left as it is")
			return content, nil
		}
		variables := slices.Compact(slices.Sorted(slices.Values(append(delegate.CodexVariables(), server.Variables...))))
		p.Notes = append(p.Notes, "Codex may call the tools without asking, and passes the variables in env_vars on to children")
		if server.Command == s.Binary && slices.Equal(server.Variables, variables) {
			return content, nil
		}
		binary, _ := json.Marshal(s.Binary)
		names, _ := json.Marshal(variables)
		// Without approval, every call under `codex exec` fails.
		changed := mcpLines.insert(bare, -1, "[mcp_servers.muster]", "command = "+string(binary), `args = ["mcp"]`,
			"env_vars = "+string(names), `default_tools_approval_mode = "approve"`)
		if _, err := parseTOML[codexConfig](changed); err != nil {
			return "", fmt.Errorf("a [mcp_servers.muster] table cannot be added: %w", err)
		}
		return changed, nil
	})
}

// Server reads how the MCP server is registered with an agent. Only Binaries and Fault are set.
func (s Setup) Server(provider board.Provider) Hooks {
	if provider == board.Codex {
		config, err := readCodexConfig()
		if server, ok := config.Servers[serverName]; ok {
			return Hooks{Binaries: []string{server.Command}}
		}
		return Hooks{Fault: err}
	}
	var h Hooks
	for _, f := range mcpFiles(provider) {
		doc, err := readDocument(f.path, f.comments)
		if err != nil {
			return Hooks{Fault: err}
		}
		for _, list := range []node{doc.top().get(f.list), doc.top().get(f.list).get("servers")} {
			if binary := program(list.get(serverName)).text(); binary != "" {
				h.Binaries = append(h.Binaries, binary)
			}
		}
	}
	return h
}

func (s Setup) checkServer() []Finding {
	var findings []Finding
	for _, p := range board.Providers() {
		server := s.Server(p)
		if server.Fault != nil {
			findings = append(findings, Finding{Advice, server.Fault.Error(), "correct that file"})
		}
		findings = append(findings, checkBinaries(string(p)+" runs", server.Binaries, "muster install mcp")...)
		if len(server.Binaries) > 0 && len(s.Hooks(p).Binaries) == 0 {
			findings = append(findings, Finding{Advice, string(p) + " has no hooks, so muster may not know a parent's thread or access", "muster install " + string(p)})
		}
	}
	if len(findings) == 0 {
		return []Finding{{Level: Absent, Text: "not installed; `muster install mcp` lets agents delegate"}}
	}
	return append(findings, Finding{Text: DescribeAccess(s.Store.Granted())})
}

// DescribeAccess says what children can get.
func DescribeAccess(granted board.Access) string {
	text := "a child gets its parent's own access (read, edit or full)"
	if granted.Exceeds(board.Read) {
		return text + ", and any agent may ask for up to " + string(granted)
	}
	return text + ", and never more"
}
