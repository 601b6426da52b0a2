package codex

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"muster/internal/lenient"
	"muster/internal/provider"
)

// refusals finds in a child's transcript what it was refused. Such a call can leave no trace in the headless output.
type refusals struct {
	// explained are the lines like refusals in the items since the last tool output, which will repeat them.
	explained []string
}

// read takes in a line of the transcript, and returns the refusals that it adds.
func (r *refusals) read(row transcriptRow, line []byte) []string {
	switch {
	case row.Type == "event_msg" && row.Payload.Type == "item_completed":
		return r.readItem(line)
	case row.Type != "response_item" || len(row.Payload.Output) == 0:
		return nil
	}
	// A command that the sandbox stopped at once has no item.
	found := slices.DeleteFunc(provider.RefusalLines(string(row.Payload.Output)), func(refusal string) bool {
		return slices.Contains(r.explained, refusal) || succeeded(row.Payload.Output)
	})
	r.explained = nil
	return append(found, rejections(row.Payload.Output)...)
}

func (r *refusals) readItem(line []byte) []string {
	explained := provider.RefusalLines(string(line))
	if len(explained) == 0 {
		return nil
	}
	r.explained = append(r.explained, explained...)
	row, _ := lenient.Decode[struct {
		Payload struct {
			Item struct {
				Command  []string
				Output   string `json:"aggregated_output"`
				ExitCode int    `json:"exit_code"`
			}
		}
	}](line)
	item := row.Payload.Item
	if len(item.Command) == 0 {
		return nil
	}
	return provider.SandboxRefusals(item.Command[len(item.Command)-1], item.Output, item.ExitCode != 0)
}

// succeeded reports whether a tool's output is that of one command, called directly, which exited 0.
func succeeded(output json.RawMessage) bool {
	head, _, _ := bytes.Cut(output, []byte(`Output:`))
	return bytes.Contains(head, []byte(`exited with code 0\n`)) || bytes.Contains(head, []byte(`Exit code: 0\n`))
}

// rejections returns Codex's own refusals, of a patch or of a command that asked to leave the sandbox. One begins a part of the output.
func rejections(output json.RawMessage) (found []string) {
	if !bytes.Contains(output, []byte("reject")) {
		return nil
	}
	rejection := regexp.MustCompile(`(?:^|"text":)"(?:Script error:\\n|Error: )?` +
		`(patch rejected: [^"\\]*|approval policy is \w+; reject command)`)
	for _, match := range rejection.FindAllSubmatch(output, -1) {
		text := string(match[1])
		if strings.HasPrefix(text, "approval") {
			text = "a command that asked to run outside the sandbox"
		}
		found = append(found, text)
	}
	return found
}
