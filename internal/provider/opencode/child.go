package opencode

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tailscale/hujson"

	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
)

// inlineVariable holds settings that outrank the files.
const inlineVariable = "OPENCODE_CONFIG_CONTENT"

// ResumeArgs implements Spec.ResumeArgs.
func (Provider) ResumeArgs(thread string, _ session.Access) []string {
	return []string{"--session", thread}
}

// ChildCommand implements provider.Child.
func (Provider) ChildCommand(ctx context.Context, l provider.ChildTask) (provider.Command, error) {
	version, err := l.Ask(ctx, "--version")
	if err != nil {
		return provider.Command{}, fmt.Errorf("opencode --version: %w", err)
	}
	args := []string{"run", "--format", "json", "--title=" + l.Title}
	server := `"type":"local","command":[` + provider.Quote(l.Muster) + `,"mcp"]`
	beforeVersion2 := regexp.MustCompile(`^\D*[01]\.`).Match(version)
	if beforeVersion2 {
		args = append(args, "--dir", l.Dir)
	} else {
		// The shared service would ignore the settings below, and outlive a cancel.
		args = append(args, "--standalone")
		if l.Access != session.Full {
			// By default 2.x offers a server's tools only inside execute, which these levels lack.
			server += `,"codemode":false`
		}
	}
	choice, err := modelFlags(l, beforeVersion2)
	if err != nil {
		return provider.Command{}, err
	}
	args = append(args, choice...)
	if l.Resume != "" {
		args = append(args, "--session", l.Resume)
	}
	// The user's own inline settings stay, but for the two keys set here.
	settings := inlineSettings()
	settings["mcp"] = json.RawMessage(`{"muster":{` + server + `}}`)
	if l.Access == session.Full {
		args = append(args, "--auto")
	} else {
		rules, err := childRules(ctx, l)
		if err != nil {
			return provider.Command{}, l.Unenforceable(err)
		}
		// Only an agent's own rules beat the user's. A fresh name keeps any
		// agent of theirs, or of the repository's, from merging with it.
		name := "muster-" + strings.ToLower(rand.Text()[:8])
		settings["agent"] = json.RawMessage(`{"` + name + `":{"mode":"primary","permission":` + rules + `}}`)
		args = append(args, "--agent", name)
	}
	inline, err := json.Marshal(settings)
	if err != nil {
		return provider.Command{}, err
	}
	// The output never names the model.
	model := chosenModel(l.Dir, inline)
	return provider.Command{
		Args:       args,
		Env:        []string{inlineVariable + "=" + string(inline)},
		Supplement: func(p *provider.Output) { p.Model = cmp.Or(p.Model, model) },
	}, nil
}

// modelFlags choose the model and its effort, which opencode calls a variant. 2.x takes that only as part of a model's name.
func modelFlags(l provider.ChildTask, beforeVersion2 bool) (flags []string, err error) {
	model := l.Model
	switch {
	case l.Effort == "":
	case beforeVersion2:
		flags = []string{"--variant", l.Effort}
	default:
		name, _, _ := strings.Cut(cmp.Or(model, chosenModel(l.Dir, []byte(os.Getenv(inlineVariable)))), "#")
		if name == "" {
			return nil, errors.New("opencode 2 takes an effort only with a model, and its settings name none; give model too")
		}
		model = name + "#" + l.Effort
	}
	if model != "" {
		flags = append(flags, "-m", model)
	}
	return flags, nil
}

// childRules is written as text because order counts: the last rule that matches wins.
// It must never allow 2.x's execute, whose scripts can fetch any URL without asking.
func childRules(ctx context.Context, l provider.ChildTask) (string, error) {
	rules := []string{
		`"*":"deny"`,
		`"read":{"*":"allow","*.env":"deny","*.env.*":"deny","*.env.example":"allow"}`,
		`"grep":"allow"`, `"glob":"allow"`, `"muster_*":"allow"`,
	}
	if l.Access == session.Edit {
		links, err := pathRules(ctx, l.Dir, l.Bounds.Unnamed())
		if err != nil {
			return "", err
		}
		// 2.x asks only the edit rules before it removes a worktree.
		rules = append(rules, `"edit":{"*":"allow","/*":"deny","../*":"deny"`+nameRules(l.Bounds.Names)+links+`}`,
			`"external_directory":"deny"`)
	}
	return "{" + strings.Join(rules, ",") + "}", nil
}

func inlineSettings() map[string]json.RawMessage {
	settings := decodeWithComments[map[string]json.RawMessage]([]byte(os.Getenv(inlineVariable)))
	if settings == nil {
		return map[string]json.RawMessage{}
	}
	return settings
}

// chosenModel follows opencode's order: global settings, the project's, then inline ones.
func chosenModel(dir string, inline []byte) string {
	var sources [][]byte
	for _, folder := range []string{Provider{}.Home().Dir(), git.Find(dir).Place.Path, dir} {
		for _, name := range []string{"opencode.json", "opencode.jsonc"} {
			data, _ := disk.ReadFile(filepath.Join(folder, name), disk.MaxLine)
			sources = append(sources, data)
		}
	}
	model := ""
	for _, data := range append(sources, inline) {
		settings := decodeWithComments[struct{ Model string }](data)
		model = cmp.Or(text.Line(settings.Model), model)
	}
	return model
}

// decodeWithComments leaves it to opencode to report settings that do not parse.
func decodeWithComments[T any](jsonc []byte) T {
	plain, _ := hujson.Standardize(bytes.TrimPrefix(jsonc, []byte("\ufeff")))
	settings, _ := lenient.Decode[T](plain)
	return settings
}

// Lacks implements Spec.Lacks.
func (Provider) Lacks(access session.Access) []string { return provider.LacksShell(access) }
