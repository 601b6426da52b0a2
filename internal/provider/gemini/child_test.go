package gemini

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"muster/internal/disk"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// childTree makes files, and links for the entries that have a target, in a new folder that is also HOME.
func childTree(t *testing.T, entries map[string]string) string {
	t.Helper()
	root := disk.Resolve(t.TempDir())
	t.Setenv("HOME", root)
	t.Setenv("GEMINI_CLI_HOME", "")
	for name, content := range entries {
		path := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, isLink := strings.CutPrefix(content, "-> "); err == nil && isLink {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// policyAllows judges an edit as Gemini's rules do, before its own check of the path.
func policyAllows(t *testing.T, dir, tool, path string) bool {
	t.Helper()
	text, err := editPolicy(t.Context(), dir, provider.Bounds{})
	if err != nil {
		t.Fatal(err)
	}
	var policy struct {
		Rule []struct {
			ToolName              any
			ArgsPattern, Decision string
			Priority              int
		}
	}
	if err := toml.Unmarshal([]byte(readPolicy+text), &policy); err != nil {
		t.Fatal(err)
	}
	args := "{\x00\"file_path\":" + provider.Quote(path) + "\x00}"
	allowed, highest := false, 0
	for _, rule := range policy.Rule {
		if regexp.MustCompile(`\)[*+?{]`).MatchString(rule.ArgsPattern) {
			t.Fatalf("Gemini would drop the rule for %s", rule.ArgsPattern)
		}
		named := strings.Contains(fmt.Sprint(rule.ToolName), tool)
		if named && rule.Priority > highest && regexp.MustCompile(rule.ArgsPattern).MatchString(args) {
			allowed, highest = rule.Decision == "allow", rule.Priority
		}
	}
	return allowed
}

func TestWhatAnEditChildMayWrite(t *testing.T) {
	const name = `shop (1) "é"`
	dir := filepath.Join(childTree(t, map[string]string{
		name + "/.gemini/settings.json": "{}", name + "/.gemini/commands": "-> ../recipes", name + "/recipes/a.toml": "",
		name + "/out": "-> ..", name + "/src/up": "-> ../..",
	}), name)
	for path, want := range map[string]bool{
		"a.go": true, "./src/a.go": true, dir + "/src/new/a.go": true, ".gitignore": true, "outer": true, "src/@types/a.ts": true,
		"../a": false, "src/../../a": false, "/etc/a": false, dir + "-other/a": false, dir + "/../a": false,
		"out/a": false, "OUT/a": false, "./out/a": false, dir + "/out/a": false, "src//up/a": false, "src/./up/a": false,
		"@out/a": false, "%6fut/a": false, "o\x00ut/a": false, "file:/etc/a": false, "node_modules/a/b": false,
		".gemini/settings.json": false, "src/.Gemini/a": false, dir + "/.gemini": false, "recipes/b.toml": false,
	} {
		for _, tool := range []string{"write_file", "replace"} {
			if got := policyAllows(t, dir, tool, path); got != want {
				t.Errorf("%s %q: allowed is %t", tool, path, got)
			}
		}
	}
	if policyAllows(t, dir, "replace", "settings.json") || !policyAllows(t, dir, "replace", dir+"/settings.json") {
		t.Error("only a path that replace would not search for may have the name of a setting")
	}
}

func TestIncludedFoldersCallForAbsolutePaths(t *testing.T) {
	dir := childTree(t, map[string]string{".gemini/settings.json": `{"context":{"includeDirectories":["/x"]}}`, "shop/a": ""}) + "/shop"
	if policyAllows(t, dir, "replace", "a") || !policyAllows(t, dir, "replace", dir+"/a") {
		t.Error("replace could find a relative path in an included folder")
	}
}

func TestLevelsThatCannotBeEnforced(t *testing.T) {
	entries := map[string]string{"policies/site.toml": ""}
	for i := range maxBarred + 1 {
		entries[fmt.Sprint("links/", i)] = "-> .."
	}
	root := childTree(t, entries)
	if checkSystemPolicies(root+"/policies") == nil || checkSystemPolicies(root+"/links") != nil {
		t.Error("a system policy, and only that, sets muster's aside")
	}
	for want, launch := range map[string]provider.ChildTask{
		"comma":          {Access: session.Read, Dir: root, Store: store.Store{Root: root + "/a,b"}},
		"too many links": {Access: session.Edit, Dir: root, Store: store.Store{Root: root + "/state"}},
	} {
		if _, err := (Provider{}).ChildCommand(t.Context(), launch); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestChildOutput(t *testing.T) {
	const success = `{"type":"result","status":"success"}`
	piece := func(text string) string { return `{"type":"message","role":"assistant","content":"` + text + `"}` }
	for want, lines := range map[string][]string{
		"One two.||[]":      {piece("First."), `{"type":"tool_use"}`, piece("One"), piece(" two."), success},
		"Fine.||[]":         {`{"type":"error","severity":"warning","message":"Slow"}`, piece("Fine."), success},
		"|Loop detected|[]": {`{"type":"error","severity":"warning","message":"Loop detected"}`, success},
		"|No stream|[]":     {`{"type":"error","severity":"error","message":"No stream"}`, `{"type":"result","status":"error"}`},
		"||[write_file a]": {
			`{"type":"tool_use","tool_id":"1","tool_name":"write_file","parameters":{"file_path":"a"}}`,
			`{"type":"tool_use","tool_id":"2","tool_name":"read_file","parameters":{"file_path":"b"}}`,
			`{"type":"tool_result","tool_id":"1","error":{"type":"policy_violation"}}`,
			`{"type":"tool_result","tool_id":"2","error":{"type":"file_not_found"}}`,
		},
	} {
		var p provider.Output
		for _, line := range lines {
			Provider{}.ReadOutput(&p, []byte(line))
		}
		if got := fmt.Sprintf("%s|%s|%v", p.Answer, p.Failure, p.Denied); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARunningChildCountsEachOfItsOwnResponsesOnce(t *testing.T) {
	const response = `{"id":"%s","timestamp":"%d-01-01T00:00:00Z","model":"pro","tokens":{"input":90,"total":100}}` + "\n"
	home := childTree(t, map[string]string{
		"tmp/shop/chats/session-x-12345678.jsonl": fmt.Sprintf(strings.Repeat(response, 4), "a", 2020, "b", 2022, "b", 2022, "c", 2022),
	})
	spending := childSpending{home: home, since: time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC)}
	p := provider.Output{Thread: "12345678-9"}
	spending.supplement(&p)
	if p.Usage.Tokens != 200 || p.Context.Tokens != 90 || p.Model != "pro" {
		t.Errorf("%+v", p)
	}
}
