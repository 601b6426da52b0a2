package delegate

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"

	"muster/internal/board"
	"muster/internal/lenient"
)

const (
	inlineConfig  = "OPENCODE_CONFIG_CONTENT"
	opencodeAgent = "muster-"
)

func opencodeParentVariables() []string {
	return []string{"OPENCODE", "OPENCODE_PID", "OPENCODE_SESSION_ID"}
}

func (o *opencode) command(ctx context.Context, l launch) (args, env []string, err error) {
	version, err := l.ask(ctx, "--version")
	if err != nil {
		return nil, nil, fmt.Errorf("opencode --version: %w", err)
	}
	args = []string{"run", "--format", "json", "--title=" + cmp.Or(l.Title, l.Gist)}
	server := `"type":"local","command":[` + quote(l.muster) + `,"mcp"]`
	if regexp.MustCompile(`^\D*[01]\.`).Match(version) {
		args = append(args, "--dir", l.Dir)
	} else {
		// The shared service would ignore the settings below, and outlive a cancel.
		args = append(args, "--standalone")
		if l.Access != board.Full {
			// By default 2.x offers a server's tools only inside execute, which these levels lack.
			server += `,"codemode":false`
		}
	}
	if l.Model != "" {
		args = append(args, "-m", l.Model)
	}
	// The user's own inline settings stay, but for the two keys set here.
	settings, _ := lenient.Decode[map[string]json.RawMessage](standard([]byte(os.Getenv(inlineConfig))))
	if settings == nil {
		settings = map[string]json.RawMessage{}
	}
	settings["mcp"] = json.RawMessage(`{"muster":{` + server + `}}`)
	if l.Access == board.Full {
		args = append(args, "--auto")
	} else {
		rules, err := opencodeRules(ctx, l)
		if err != nil {
			return nil, nil, l.unenforceable(err)
		}
		// Only an agent's own rules beat the user's. A fresh name keeps any
		// agent of theirs, or of the repository's, from merging with it.
		name := opencodeAgent + strings.ToLower(rand.Text()[:8])
		settings["agent"] = json.RawMessage(`{"` + name + `":{"mode":"primary","permission":` + rules + `}}`)
		args = append(args, "--agent", name)
	}
	inline, err := json.Marshal(settings)
	o.model = opencodeModel(l.Dir, inline)
	return args, []string{inlineConfig + "=" + string(inline)}, err
}

// opencodeRules is written as text because order counts: the last rule that matches wins.
// It must never allow 2.x's execute, whose scripts can fetch any URL without asking.
func opencodeRules(ctx context.Context, l launch) (string, error) {
	rules := []string{
		`"*":"deny"`,
		`"read":{"*":"allow","*.env":"deny","*.env.*":"deny","*.env.example":"allow"}`,
		`"grep":"allow"`, `"glob":"allow"`, `"muster_*":"allow"`,
	}
	if l.Access == board.Edit {
		links, err := opencodeLinkRules(ctx, l.Dir)
		if err != nil {
			return "", err
		}
		// 2.x asks only the edit rules before it removes a worktree.
		rules = append(rules, `"edit":{"*":"allow","/*":"deny","../*":"deny"`+links+`}`, `"external_directory":"deny"`)
	}
	return "{" + strings.Join(rules, ",") + "}", nil
}
