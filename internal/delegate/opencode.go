package delegate

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/tailscale/hujson"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/homes"
	"muster/internal/lenient"
)

const accessWait = 3 * time.Second

// opencode knows the model that the settings choose, which the output never names.
type opencode struct{ model string }

func standard(jsonc []byte) []byte {
	plain, _ := hujson.Standardize(jsonc)
	return plain
}

// opencodeModel follows opencode's order: global settings, the project's, then inline ones.
func opencodeModel(dir string, inline []byte) (model string) {
	var sources [][]byte
	for _, dir := range []string{homes.Of(board.OpenCode), git.Find(dir).Place.Path, dir} {
		for _, name := range []string{"opencode.json", "opencode.jsonc"} {
			data, _ := disk.ReadFile(filepath.Join(dir, name), disk.MaxLine)
			sources = append(sources, standard(data))
		}
	}
	for _, data := range append(sources, inline) {
		settings, _ := lenient.Decode[struct{ Model string }](data)
		model = cmp.Or(board.Text(settings.Model), model)
	}
	return model
}

func (o *opencode) supplement(p *progress) { p.Model = cmp.Or(p.Model, o.model) }

func (*opencode) resume(thread string) []string { return []string{"--session", thread} }

// opencodeCaller learns the thread's access from the plugin's events. In 2.x
// they race with the call, so it waits for them as long as patience.
func (s Service) opencodeCaller(thread string, patience time.Duration) (Caller, error) {
	if thread == "" {
		return Caller{}, errors.New("opencode 1.x says which session is calling only through muster's plugin; " +
			"ask the user to run `muster install opencode` and restart opencode, and register this server under the name muster")
	}
	record := s.recordOf(board.OpenCode, thread)
	for deadline := time.Now().Add(patience); record.Thread == thread && record.Access == "" && time.Now().Before(deadline); {
		time.Sleep(pollEvery)
		record = s.record(record.ID)
	}
	c := Caller{Parent: board.Parent{Thread: thread}, provider: board.OpenCode, dir: record.Dir}
	if record.Thread == thread {
		c.access = record.Access
	} else if slices.ContainsFunc(record.Subagents, func(c board.Subagent) bool { return c.ID == thread && c.Type == "" }) {
		// A subagent's work belongs to its lead. Its own agent's rules are not known.
		c.Thread = record.Thread
	}
	return c, nil
}
