package script

// PiUserAgent tells Pi from opencode, which speaks the same dialect. Pi's settings must send it.
const PiUserAgent = "pi-scripted"

type piTools struct{}

func (piTools) shell(command string) call { return call{name: "bash", input: Args{"command": command}} }

func (t piTools) ask(command string) call { return t.shell(command + " && " + ApprovalMark) }

func (piTools) write(path, content string) call {
	return call{name: "write", input: Args{"path": path, "content": content}}
}

func (piTools) mcp(server, tool string, args Args) call {
	return call{name: "mcp__" + server + "__" + tool, input: args}
}
