package delegate

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/homes"
	"muster/internal/lenient"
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
	Model     string `toml:"model"`
	Providers map[string]struct {
		Key string `toml:"env_key"`
	} `toml:"model_providers"`
}

func readCodexSettings() (settings codexSettings) {
	data, _ := disk.ReadFile(filepath.Join(homes.Of(board.Codex), "config.toml"), disk.MaxLine)
	_ = toml.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &settings) // Codex itself reports a file that does not parse.
	return settings
}

func (c *codex) supplement(p *progress) {
	if c.transcript = cmp.Or(c.transcript, codexTranscript(p.Thread)); c.transcript == "" {
		p.Model = cmp.Or(p.Model, board.Text(readCodexSettings().Model))
		return
	}
	_ = c.tail.Forward(c.transcript, disk.Reader{Line: func(line []byte) bool {
		row, _ := lenient.Decode[detector.CodexRow](line)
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
		row, _ := lenient.Decode[detector.CodexRow](line)
		if own := row.Access(); own != "" && (turn.ID == "" || turn.ID == row.Payload.Turn) && (turn == codexTurn{} || c.access.Exceeds(own)) {
			c.access = own
		}
		return row.Type != "turn_context"
	}})
	return c, nil
}
