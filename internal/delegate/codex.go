package delegate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/homes"
)

// codex reads its child's transcript too: the output never names the model, and counts tokens only at the end.
type codex struct {
	transcript string
	tail       disk.Tail
}

func codexSandboxes() map[board.Access]string {
	return map[board.Access]string{board.Read: "read-only", board.Edit: "workspace-write", board.Full: "danger-full-access"}
}

// codexSettings is the part of the user's config.toml that bears on children.
type codexSettings struct {
	Model     string              `toml:"model"`
	Servers   map[string]struct{} `toml:"mcp_servers"`
	Providers map[string]struct {
		Key string `toml:"env_key"`
	} `toml:"model_providers"`
}

func readCodexSettings() (settings codexSettings) {
	data, _ := disk.ReadFile(filepath.Join(homes.Of(board.Codex), "config.toml"), disk.MaxLine)
	_ = toml.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &settings) // Codex itself reports a file that does not parse.
	return settings
}

// CodexVariables names the variables that Codex must pass to muster's server,
// which otherwise gets almost none: where state and settings lie, and the children's keys.
func CodexVariables() []string {
	names := []string{
		"XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME",
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_API_KEY", "OPENAI_BASE_URL", "CODEX_API_KEY",
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS",
	}
	agents := regexp.MustCompile(`^(ANTHROPIC|CLAUDE|OPENAI|OPENCODE|AWS|AZURE|GOOGLE|GEMINI)_\w+$|^\w+_API_KEY$|^DISABLE_AUTOUPDATER$`)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); agents.MatchString(name) && !slices.Contains(ParentVariables(), name) {
			names = append(names, name)
		}
	}
	for _, provider := range readCodexSettings().Providers {
		if provider.Key != "" {
			names = append(names, provider.Key)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (*codex) command(t *board.Task, muster string) (args, env []string, err error) {
	args = []string{"exec", "--json", "--skip-git-repo-check", "-C", t.Dir, "-s", codexSandboxes()[t.Access], "-c", "approval_policy=never"}
	variables, _ := json.Marshal(CodexVariables())
	servers := fmt.Sprintf(`muster={command=%s,args=["mcp"],env_vars=%s,default_tools_approval_mode="approve"}`, quote(muster), variables)
	if t.Access == board.Read {
		// The user's rules and MCP servers run outside the sandbox.
		args = append(args, "--ignore-rules")
		for _, name := range slices.Sorted(maps.Keys(readCodexSettings().Servers)) {
			if name != "muster" {
				servers += "," + quote(name) + "={enabled=false}"
			}
		}
	}
	if t.Model != "" {
		args = append(args, "-m", t.Model)
	}
	return append(args, "-c", "mcp_servers={"+servers+"}", "-"), nil, nil
}

func (c *codex) supplement(p *progress) {
	if c.transcript = cmp.Or(c.transcript, codexTranscript(p.Thread)); c.transcript == "" {
		p.Model = cmp.Or(p.Model, board.Text(readCodexSettings().Model))
		return
	}
	_ = c.tail.Forward(c.transcript, disk.Reader{Line: func(line []byte) bool {
		row, _ := detector.Decode[detector.CodexRow](line)
		if row.Type == "turn_context" {
			p.Model = cmp.Or(board.Text(row.Payload.Model), p.Model)
		}
		p.Tokens = max(p.Tokens, row.Payload.Info.Total.Tokens)
		for _, refusal := range row.Refusals() {
			(*detector.Stream)(p).Deny(refusal)
		}
		return true
	}})
}

// codexTranscript finds a thread's transcript, newest day first.
func codexTranscript(thread string) string {
	if !board.SafeID(thread) {
		return ""
	}
	const daysSearched = 3
	root := os.DirFS(filepath.Join(homes.Of(board.Codex), "sessions"))
	days, _ := fs.Glob(root, "*/*/*")
	for _, day := range slices.Backward(days[max(len(days)-daysSearched, 0):]) {
		if found, _ := fs.Glob(root, day+"/rollout-*-"+thread+".jsonl"); len(found) > 0 {
			return filepath.Join(homes.Of(board.Codex), "sessions", found[0])
		}
	}
	return ""
}

func (*codex) resume(thread string) []string { return []string{"resume", thread} }

// codexTurn is what Codex says of the turn that calls a tool.
type codexTurn struct {
	ID      string `json:"turn_id"`
	Sandbox string `json:"sandbox_mode"`
}

// codexCaller believes the lower of the sandbox that Codex names and the one in
// the turn's own context: the name overstates plan mode and narrow profiles.
func (s Service) codexCaller(thread string, turn codexTurn) (Caller, error) {
	if thread == "" {
		return Caller{}, errors.New("this Codex did not say which thread is calling; a newer version does")
	}
	record := s.recordOf(board.Codex, thread)
	c := Caller{Parent: board.Parent{Thread: thread}, provider: board.Codex, dir: record.Dir}
	for access, name := range codexSandboxes() {
		if name == turn.Sandbox {
			c.access = access
		}
	}
	var tail disk.Tail
	_ = tail.Backward(cmp.Or(record.Transcript(), codexTranscript(thread)), disk.Reader{Line: func(line []byte) bool {
		if !bytes.Contains(line, []byte(`"turn_context"`)) {
			return true
		}
		row, _ := detector.Decode[detector.CodexRow](line)
		if own := row.Access(); own != "" && (turn.ID == "" || turn.ID == row.Payload.Turn) && (turn == codexTurn{} || c.access.Exceeds(own)) {
			c.access = own
		}
		return row.Type != "turn_context"
	}})
	return c, nil
}
