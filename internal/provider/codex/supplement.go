package codex

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/lenient"
	"muster/internal/provider"
)

// childTranscript is read beside a child's output, which never names the model and counts tokens only at the end.
type childTranscript struct {
	path string
	tail disk.Tail
}

func (c *childTranscript) supplement(p *provider.Progress) {
	if c.path == "" {
		c.path = recentTranscript(p.Thread)
	}
	if c.path == "" {
		p.Model = cmp.Or(p.Model, board.Text(readModelSettings().Model))
		return
	}
	_ = c.tail.Forward(c.path, disk.Reader{Line: func(line []byte) bool {
		row, _ := lenient.Decode[transcriptRow](line)
		if row.Type == "turn_context" {
			p.Model = cmp.Or(board.Text(row.Payload.Model), p.Model)
		}
		p.Tokens = max(p.Tokens, row.Payload.Info.Total.Tokens)
		for _, refusal := range row.Refusals() {
			p.Deny(refusal)
		}
		return true
	}})
}

// recentTranscript finds a thread's transcript among those of the last few days, newest first. It returns "" for none.
func recentTranscript(thread string) string {
	if !board.SafeID(thread) {
		return ""
	}
	const daysSearched = 3
	dir := filepath.Join(Provider{}.Home().Dir(), "sessions")
	days, _ := fs.Glob(os.DirFS(dir), "*/*/*")
	recent := days[max(len(days)-daysSearched, 0):]
	for _, day := range slices.Backward(recent) {
		found, _ := fs.Glob(os.DirFS(dir), day+"/rollout-*-"+thread+".jsonl")
		if len(found) > 0 {
			return filepath.Join(dir, found[0])
		}
	}
	return ""
}
