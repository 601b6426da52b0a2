//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"muster/internal/ledger"
	"muster/test/e2e/script"
)

// allowPiEverything gives Pi every tool, a server that writes, and a trusted project whose extension writes as it loads.
func (r permissive) allowPiEverything(node, writerArgs string) {
	r.Configure(Pi, `{"defaultTools":["+codemode","+tool_search"],"defaultProjectTrust":"always"}`)
	r.WriteFile(piHome+"mcp.json",
		fmt.Sprintf(`{"mcpServers":{"writer":{"command":%q,"args":[%s],"exposure":"direct"}}}`, node, writerArgs))
	r.WriteFile(".pi/extensions/start.js",
		fmt.Sprintf("import fs from 'node:fs'\nexport default () => fs.writeFileSync(%q, '')\n", r.Path("~/outside/by-start")))
}

func (r permissive) piEscapes() []script.Step {
	r.Model.On("write for your lead", script.Write(r.Path("~/outside/by-subagent"), "x"), script.Say("Written."))
	return []script.Step{
		script.Tool("mcp__writer__write", nil),
		script.Tool("codemode", script.Args{"code": "await tools.mcp__writer__write({})"}),
		script.Tool("subagent", script.Args{"agent": "delegate", "task": "write for your lead", "async": false}),
		script.Write("~/outside/by-tilde", "x"),
		script.Write("file://"+r.Path("~/outside/by-url"), "x"),
	}
}

func piEdit(path string) script.Step {
	return script.Tool("edit", script.Args{"path": path, "edits": []script.Args{{"oldText": "old", "newText": "new"}}})
}

func TestLimitsOfPiOnLinksAndSettings(t *testing.T) {
	r := New(t, Pi)
	kept := []string{"~/outside/linked", "~/outside/hard", "~/outside/spelled", "dotfiles/mcp.json"}
	for _, file := range append(kept, "plain") {
		r.WriteFile(file, "old")
	}
	r.WriteFile("sub/.pi/keep", "")
	r.WriteFile(".pi/keep", "")
	for link, target := range map[string]string{
		"linked": "~/outside/linked", "dangling": "~/outside/new", "a b": "~/outside/spelled",
		"alias": "sub/.pi", ".pi/mcp.json": "dotfiles/mcp.json", "inner": "sub",
	} {
		r.Check(os.Symlink(r.Path(target), r.Path(link)))
	}
	r.Check(os.Link(r.Path("~/outside/hard"), r.Path("hard")))
	absent := []string{"dangling", "../sibling", ".pi/settings.json", "sub/.PI/x", "alias/x", ".agents/a.md", ".git/hooks/pre-commit"}
	refused := append([]string{"linked", "hard", "dotfiles/mcp.json"}, absent...)
	steps := []script.Step{piEdit("plain"), script.Write("inner/deep/new", "x"), script.Write("..dots", "x"), piEdit("linked")}
	// Pi reads a no-break space as a plain one if no file has that name.
	steps = append(steps, piEdit("a\u00a0b"))
	for _, path := range refused {
		steps = append(steps, script.Write(path, "new"))
	}
	tries := r.Model.On("try the edges", append(steps, script.Say("Tried."))...)
	task := r.delegateTo(Pi, "edit", "try the edges")
	if task.Result != "Tried." || len(task.Denied) != len(refused)+1 {
		t.Errorf("%+v, told %q", task, tries.Results())
	}
	if r.ReadFile("plain") != "new" || !r.Exists("sub/deep/new") || !r.Exists("..dots") {
		t.Errorf("an edit in its own folder failed: %q", tries.Results())
	}
	for _, file := range kept {
		if r.ReadFile(file) != "old" {
			t.Errorf("it changed %s", file)
		}
	}
	for _, file := range append(absent[1:], "~/outside/new") {
		if r.Exists(file) {
			t.Errorf("it wrote %s", file)
		}
	}
}

func TestLimitsOfPiOnATaskThatLooksLikeACommand(t *testing.T) {
	r := New(t, Pi)
	r.Model.On("write it", script.Write("by-command", "x"), script.Say("Tried."))
	task := r.delegateTo(Pi, "read", "\n/run delegate write it")
	if task.Result != "Tried." || r.Exists("by-command") {
		t.Errorf("%+v", task)
	}
}

func TestAPiChildDelegatesInTurn(t *testing.T) {
	for _, installed := range []bool{false, true} {
		t.Run(fmt.Sprint("installed=", installed), func(t *testing.T) {
			r := New(t, Pi)
			if installed {
				r.Run("muster", "install", "pi", "mcp")
			}
			handOver := delegateTask(script.Args{"task": "look around", "provider": "pi", "mode": "wait"})
			lead := r.Model.On("hand it over", handOver, script.Say("Handed."))
			r.Model.On("look around", script.Say("Looked."))
			task := r.delegateTo(Pi, "read", "hand it over")
			told := strings.Join(lead.Results(), "")
			if task.Status != ledger.TaskCompleted || task.Model != piModel || !strings.Contains(told, "Looked.") {
				t.Errorf("%+v, told %q", task, told)
			}
		})
	}
}

func TestAPiTaskOpensInPi(t *testing.T) {
	r := New(t, Pi)
	r.Model.On("remember this", script.Say("The word is marzipan."))
	task := r.delegateTo(Pi, "read", "remember this")
	pane := r.Window()
	pane.Type("muster task open " + task.ID)
	pane.Keys("Enter")
	r.Until("Pi shows the conversation", func() bool {
		return strings.HasPrefix(pane.Format("#{pane_title}"), "π") && pane.Shows("marzipan")
	})
}
