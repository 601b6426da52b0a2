package provider

import (
	"encoding/json"
	"fmt"
	"regexp"

	"muster/internal/confedit"
)

// ServerList is how an agent lists its MCP servers in JSON. It does the work of a Registrar.
type ServerList struct {
	// Files, and Places in each, are where the agent looks. A new entry goes in the first.
	Files  []confedit.JSONFile
	Places [][]string
	// Variable matches a variable that the agent expands in a command, and captures its name. It is nil if there are none.
	Variable *regexp.Regexp
	// Entry is the JSON of muster's entry, with %s for the binary as a JSON string.
	Entry string
	// Renew, if set, brings an entry that is there up to date.
	Renew func(entry confedit.Node)
}

// Register adds muster's entry, or has it follow a binary that has moved. All else in it is the user's to change.
func (l ServerList) Register(plan *InstallPlan) error {
	registered := len(l.Inspect().Binaries) > 0
	for i, file := range l.Files {
		err := plan.EditJSON(file, func(edit *confedit.JSONEdit) error {
			if err := l.renewEntries(edit, plan.Muster); err != nil {
				return err
			}
			if registered || i > 0 {
				return nil
			}
			return l.addEntry(edit, plan.Muster)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (l ServerList) renewEntries(edit *confedit.JSONEdit, muster Binary) error {
	for _, place := range l.Places {
		entry := edit.At(place...).Get(ServerName)
		if !entry.Exists() {
			continue
		}
		program := l.program(entry)
		if !muster.IsMuster(program.Path) {
			return fmt.Errorf("it already has another MCP server called %q", ServerName)
		}
		if !muster.IsSelf(program) {
			programNode(entry).SetText(string(muster))
		}
		if l.Renew != nil {
			l.Renew(entry)
		}
	}
	return nil
}

func (l ServerList) addEntry(edit *confedit.JSONEdit, muster Binary) error {
	// A locked file is read again when the edit is applied, and may have gained the entry by then.
	if edit.At(l.Places[0]...).Get(ServerName).Exists() {
		return nil
	}
	servers, err := edit.Open("{}", l.Places[0]...)
	if err != nil {
		return err
	}
	binary, err := json.Marshal(muster)
	if err != nil {
		return err
	}
	servers.Add(ServerName, fmt.Appendf(nil, l.Entry, binary))
	return nil
}

// Unregister removes each entry of muster's name that runs a muster.
func (l ServerList) Unregister(plan *InstallPlan) error {
	for _, file := range l.Files {
		err := plan.EditJSON(file, func(edit *confedit.JSONEdit) error {
			for _, place := range l.Places {
				servers := edit.At(place...)
				if plan.Muster.IsMuster(l.program(servers.Get(ServerName)).Path) {
					servers.Delete(ServerName)
					edit.Tidy(place...)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Inspect reads what the entries of muster's name run.
func (l ServerList) Inspect() ServerStatus {
	var status ServerStatus
	for _, file := range l.Files {
		doc, err := confedit.ReadDocument(file.Path, file.Comments)
		if err != nil {
			return ServerStatus{Fault: err}
		}
		for _, place := range l.Places {
			program := l.program(doc.At(place...).Get(ServerName))
			if program.Path != "" {
				status.Binaries = append(status.Binaries, program.Path)
			}
		}
	}
	return status
}

// program returns what a server's entry runs.
func (l ServerList) program(entry confedit.Node) Mention {
	spelling := programNode(entry).Text()
	if l.Variable == nil {
		return PlainMention(spelling)
	}
	path := l.Variable.ReplaceAllStringFunc(spelling, func(reference string) string {
		return ExpandVariable(l.Variable.FindStringSubmatch(reference)[1])
	})
	return Mention{Spelling: spelling, Path: path}
}

// programNode returns an entry's command, or the first word of one that is a list.
func programNode(entry confedit.Node) confedit.Node {
	command := entry.Get("command")
	words := command.Elements()
	if len(words) > 0 {
		return words[0]
	}
	return command
}
