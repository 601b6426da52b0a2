package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"muster/internal/board"
	"muster/internal/confedit"
)

const (
	// MCP is the target that registers the delegation server.
	MCP        = "mcp"
	serverName = "muster"
)

// serverList is how an agent lists its MCP servers in JSON.
type serverList struct {
	// files, and places in each, are where it looks. A new entry goes in the first.
	files  []confedit.JSONFile
	places [][]string
	// reference matches a variable that the agent expands in a command, and captures its name.
	reference *regexp.Regexp
	entry     func(binary json.RawMessage) json.RawMessage
}

func serverListOf(provider board.Provider) serverList {
	if provider == board.Claude {
		return claudeServers()
	}
	return opencodeServers()
}

// program returns what a server's entry runs, and the node that names it.
func (l serverList) program(entry confedit.Node) (program, confedit.Node) {
	node := entry.Get("command")
	if words := node.Elements(); len(words) > 0 {
		node = words[0]
	}
	path := l.reference.ReplaceAllStringFunc(node.Text(), func(reference string) string {
		return variable(l.reference.FindStringSubmatch(reference)[1])
	})
	return program{node.Text(), path}, node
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
			const note = "also run `muster install %s`: muster learns a parent's thread and access from its hooks"
			p.Notes = append(p.Notes, fmt.Sprintf(note, provider))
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
	list := serverListOf(provider)
	add := install && len(s.Server(provider).Binaries) == 0
	for i, f := range list.files {
		err := p.EditJSON(f, func(e *confedit.JSONEdit) error {
			if err := s.editServer(e, list, install); err != nil {
				return err
			}
			if !add || i > 0 || e.At(list.places[0]...).Get(serverName).Exists() {
				return nil
			}
			servers, err := e.Open("{}", list.places[0]...)
			if err != nil {
				return err
			}
			binary, _ := json.Marshal(s.Binary)
			servers.Add(serverName, list.entry(binary))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// editServer removes muster's entry, or has it follow a binary that has moved. All else in it is the user's to change.
func (s Setup) editServer(e *confedit.JSONEdit, list serverList, install bool) error {
	for _, place := range list.places {
		entry := e.At(place...).Get(serverName)
		runs, node := list.program(entry)
		switch ours := s.isMuster(runs.path); {
		case entry.Exists() && !ours && install:
			return errors.New(`it already has another MCP server called "muster"`)
		case ours && !install:
			e.At(place...).Delete(serverName)
			e.Tidy(place...)
		case ours && !s.isSelf(runs):
			node.SetText(s.Binary)
		}
	}
	return nil
}

// Server reads how the MCP server is registered with an agent. Only Binaries, Fault
// and Missing, the variables that the agent would not pass on, are set.
func (s Setup) Server(provider board.Provider) Hooks {
	if provider == board.Codex {
		return inspectCodexServer()
	}
	var h Hooks
	list := serverListOf(provider)
	for _, f := range list.files {
		doc, err := confedit.ReadDocument(f.Path, f.Comments)
		if err != nil {
			return Hooks{Fault: err}
		}
		for _, place := range list.places {
			if runs, _ := list.program(doc.At(place...).Get(serverName)); runs.path != "" {
				h.Binaries = append(h.Binaries, runs.path)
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
		if p == board.Codex && len(server.Missing) > 0 {
			findings = append(findings, codexLacks(server.Missing))
		}
		if len(server.Binaries) > 0 && len(s.Hooks(p).Binaries) == 0 {
			text := string(p) + " has no hooks, so muster may not know a parent's thread or access"
			findings = append(findings, Finding{Advice, text, "muster install " + string(p)})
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
