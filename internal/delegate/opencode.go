package delegate

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/homes"
)

const (
	versionWait   = time.Minute
	accessWait    = 3 * time.Second
	inlineConfig  = "OPENCODE_CONFIG_CONTENT"
	opencodeAgent = "muster-"
)

// opencode knows the model that the settings choose, which the output never names.
type opencode struct{ model string }

func (o *opencode) command(t *board.Task, muster string) (args, env []string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), versionWait)
	defer cancel()
	version, err := exec.CommandContext(ctx, string(board.OpenCode), "--version").Output()
	if err != nil {
		return nil, nil, fmt.Errorf("opencode --version: %w", err)
	}
	args = []string{"run", "--format", "json", "--title=" + cmp.Or(t.Title, t.Gist)}
	if regexp.MustCompile(`^\D*[01]\.`).Match(version) {
		args = append(args, "--dir", t.Dir)
	} else {
		// The shared service would ignore the settings below, and outlive a cancel.
		args = append(args, "--standalone")
	}
	if t.Model != "" {
		args = append(args, "-m", t.Model)
	}
	// The user's own inline settings stay, but for the two keys set here.
	settings, _ := detector.Decode[map[string]json.RawMessage](standard([]byte(os.Getenv(inlineConfig))))
	if settings == nil {
		settings = map[string]json.RawMessage{}
	}
	settings["mcp"] = json.RawMessage(`{"muster":{"type":"local","command":[` + quote(muster) + `,"mcp"]}}`)
	if t.Access == board.Full {
		args = append(args, "--auto")
	} else {
		// Only an agent's own rules beat the user's, and the last that matches wins. A
		// fresh name keeps any agent of theirs, or of the repository's, from merging with it.
		rules := `"*":"deny","read":{"*":"allow","*.env":"deny","*.env.*":"deny","*.env.example":"allow"},"grep":"allow","glob":"allow","muster_*":"allow","execute":"allow"`
		if t.Access == board.Edit {
			// 2.x asks only the edit rules before it removes a worktree.
			rules += `,"edit":{"*":"allow","/*":"deny","../*":"deny"},"external_directory":"deny"`
		}
		name := opencodeAgent + strings.ToLower(rand.Text()[:8])
		settings["agent"] = json.RawMessage(`{"` + name + `":{"mode":"primary","permission":{` + rules + `}}}`)
		args = append(args, "--agent", name)
	}
	inline, err := json.Marshal(settings)
	o.model = opencodeModel(t.Dir, inline)
	return args, []string{inlineConfig + "=" + string(inline)}, err
}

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
		settings, _ := detector.Decode[struct{ Model string }](data)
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
	} else if slices.ContainsFunc(record.Children, func(c board.Child) bool { return c.ID == thread && c.Type == "" }) {
		// A subagent's work belongs to its lead. Its own agent's rules are not known.
		c.Thread = record.Thread
	}
	return c, nil
}
