package work

import (
	"os"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/session"
	"muster/test/rig"
)

func TestNewGivesAnAgentAWorktreeAWindowAndItsPrompt(t *testing.T) {
	m := newMachine(t)
	m.Run("sh", "-c", "git switch -qc elsewhere; git commit -q --allow-empty -m Aside")
	prompt := "--help 'a' \"b\" $(touch ran) #{pane_id};\n" + strings.Repeat("more\n", 20_000)
	s := m.start("--prompt", prompt, "fix/#1", "--", "--model", "x")
	rig.Equal(t, "the path", s.Path, m.Repo+".worktrees/fix-#1")
	rig.Equal(t, "the run", m.ran(s), s.Path+" \n--model\nx\n--\n"+prompt+"\n")
	rig.Equal(t, "the window", m.Format(s.Pane, "#{window_name} #{window_active}"), "fix/#1 0")
	rig.Equal(t, "the start", m.Run("git", "rev-parse", s.Branch), m.Run("git", "rev-parse", "main"))
	rig.Equal(t, "tmux's buffers", m.Tmux("list-buffers"), "")
	m.Shows(m.Board, "working")
	m.quit(s)
	m.tell(s, "echo in $PWD")
	m.Screen(s.Pane, "in "+s.Path)

	rig.Equal(t, "the worktree of the same name", m.start("fix/#1").Path, s.Path)
	rig.Equal(t, "a name from the prompt", m.start().Branch, "add-export")
	rig.Equal(t, "the same again", m.start().Branch, "add-export-2")
	rig.Equal(t, "the place with --here", m.start("--here").Path, m.Repo)
	both := m.report("new", "race", "--provider", "claude,pi", "--base", "elsewhere").Started
	rig.Equal(t, "the branches of two", both[0].Branch+" "+both[1].Branch, "race-claude race-pi")
	rig.Equal(t, "their start", m.Run("git", "rev-parse", "race-pi"), m.Run("git", "rev-parse", "elsewhere"))
}

func TestWhereAWorktreeGoes(t *testing.T) {
	for name, c := range map[string]struct{ script, from, want string }{
		"from a folder below":  {"mkdir sub", "shop/sub", "shop.worktrees/x"},
		"from a worktree":      {"git worktree add -q ../other", "other", "shop.worktrees/x"},
		"with a setting":       {"git config muster.worktrees ../trees", "shop", "trees/x"},
		"a bare repository":    {"git clone -q --bare . ../bare.git", "bare.git", "bare.worktrees/x"},
		"a bare layout":        {"git clone -q --bare . ../p/.bare; echo gitdir: .bare > ../p/.git", "p", "p.worktrees/x"},
		"a branch that exists": {"git branch x", "shop", "shop.worktrees/x"},
		"one that is out":      {"git worktree add -q -b x ../out", "shop", "out"},
		"one that was deleted": {"git worktree add -q -b x ../shop.worktrees/x; rm -r ../shop.worktrees", "shop", "shop.worktrees/x"},
		"outside git":          {"mkdir ../plain; cp a ../plain", "plain", "plain"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.Run("sh", "-ec", c.script)
			m.Repo = m.Root + "/" + c.from
			s := m.start("x")
			rig.Equal(t, "the path", s.Path, m.Root+"/"+c.want)
			rig.Equal(t, "its file", m.Read(s.Path+"/a"), "one\n")
		})
	}
}

func TestARefusalLeavesNothingBehind(t *testing.T) {
	m := newMachine(t)
	m.Run("sh", "-ec", "git branch old; git branch team/one; mkdir -p ../shop.worktrees/full-pi; touch ../shop.worktrees/full-pi/mine")
	state := func() string {
		return m.Run("sh", "-c", "git for-each-ref; git worktree list; ls ../shop.worktrees") + m.Tmux("list-panes", "-a", "-F", "#D")
	}
	before := state()
	for because, args := range map[string][]string{
		"cannot name a branch":  {"a b"},
		`"../up" cannot name`:   {"../up"},
		"clashes with the name": {"team"},
		"another branch":        {"OLD"},
		"names no commit":       {"x", "--base", "nowhere"},
		"give no base":          {"old", "--base", "main"},
		"is taken":              {"full", "--provider", "pi"},
		"codex is not on PATH":  {"x", "--provider", "codex"},
		`cannot start "emacs"`:  {"x", "--provider", "emacs"},
		"is named twice":        {"x", "--provider", "claude"},
		"put the material":      {"x", "--prompt", strings.Repeat("x", 125_000)},
		"the prompt goes after": {"fix", "this"},
	} {
		m.refuses(because, append([]string{"new", "--provider", "claude"}, args...)...)
	}
	rig.Equal(t, "the repository and the panes", state(), before)
}

func TestOnlyAPersonStartsOrResumes(t *testing.T) {
	m := newMachine(t)
	s := m.start("x")
	for _, command := range []string{"new y --provider claude", "resume --all", "resume some-id"} {
		m.tell(s, "clear; muster "+command)
		m.Screen(s.Pane, "only a person may")
		m.tell(s, "clear; echo cleared")
		m.Screen(s.Pane, "cleared")
	}
	rig.Equal(t, "the branches", m.Run("git", "branch", "--format=%(refname:short)"), "main\nx")
}

func TestATaskStartsNoAgent(t *testing.T) {
	s := rig.Delegating(t)
	task := rig.ClaudeParent(s, "bypassPermissions").Delegate(`say $(muster new --here --provider claude 2>&1)`, rig.Waiting)
	rig.Equal(t, "whether it was refused", strings.Contains(task.Result, "only a person may"), true)
}

func TestNoAgentStartsUnawaresInABrokenTree(t *testing.T) {
	m := newMachine(t)
	m.Run("git", "config", "muster.setup", `echo fetching; until [ -e ~/go ]; do sleep 0.02; done; [ -e ~/ok ] || { echo offline; exit `+
		`7; }`)
	s := m.report("new", "x", "--provider", "claude", "--prompt", "Add the export").Started[0]
	row := m.inPane(s.Pane)
	rig.Equal(t, "the row at once", row.Title+": "+row.Note, "Add the export: preparing")
	m.Until("the row has the output", func() bool { return m.inPane(s.Pane).Preview == "fetching" })
	m.Write(m.Home+"/go", "")
	m.Screen(s.Pane, "offline", "exit code 7", "enter tries again")
	row = m.inPane(s.Pane)
	if row.State != session.Failed || !strings.Contains(row.Preview, "offline") || m.ran(s) != "" {
		t.Fatalf("the row is %+v, and the agent ran with %q", row, m.ran(s))
	}
	m.tell(s, "q")
	m.Screen(s.Pane, "The prompt is kept")
	rig.Equal(t, "the draft", m.Store.Draft(board.NewDraft).Text, "Add the export")

	s = m.report("new", "x", "--provider", "claude", "--prompt", "Add the export").Started[0]
	m.Screen(s.Pane, "enter tries again")
	m.Write(m.Home+"/ok", "")
	m.tell(s, "")
	m.Screen(s.Pane, "ready")
}

func TestATasksWorktreeIsPrepared(t *testing.T) {
	s := rig.Delegating(t)
	s.Write(s.Repo+"/.gitignore", ".env\n")
	s.Repository()
	s.Write(s.Repo+"/.env", "A=1")
	p := rig.ClaudeParent(s, "acceptEdits")
	const advice = "lacks what git ignores here: .env"
	rig.Equal(t, "the advice", rig.HasNote(p.Delegate("say ok", rig.OwnWorktree, rig.Waiting).Notes, advice), true)
	rig.Equal(t, "the advice again", rig.HasNote(p.Delegate("say ok", rig.OwnWorktree, rig.Waiting).Notes, advice), false)

	s.Write(s.Repo+"/.worktreeinclude", ".env\n")
	s.Run("git", "config", "muster.setup", `until [ -e ~/go ]; do sleep 0.02; done; cp .env made; [ ! -e ~/bad ] || { echo no disk; `+
		`exit 1; }`)
	task := p.Delegate("say $(cat made)", rig.OwnWorktree)
	s.Write(s.Home+"/go", "")
	task = p.Ended(task.ID)
	if task.Result != "A=1" || task.Changes.Files != 0 {
		t.Errorf("it ended as %+v", task)
	}
	s.Write(s.Home+"/bad", "")
	task = p.Delegate("touch ~/ran", rig.OwnWorktree, rig.Waiting)
	if _, err := os.Stat(s.Home + "/ran"); err == nil || !strings.Contains(task.Error, "no disk") || task.Changes.Files != 0 {
		t.Errorf("it ended as %+v", task)
	}
}

func TestKeysStartWorkFromAnEmptyBoard(t *testing.T) {
	m := newMachine(t)
	side := rig.Dashboard(m.Stage)
	m.Tmux("send-keys", "-t", side, "n", "Add the export", "Tab", "Tab", "Tab", "a b", "Enter")
	m.Screen(side, "cannot name a", "Add the export")
	m.Tmux("kill-pane", "-t", side)
	m.Until("the draft is kept", func() bool { return m.Store.Draft(board.NewDraft).Name == "a b" })
	side = rig.Dashboard(m.Stage)
	m.Tmux("send-keys", "-t", side, "n")
	m.Screen(side, "Add the export")
	m.Tmux("send-keys", "-t", side, "Tab", "Tab", "Tab", "C-u", "Enter")
	m.Screen(side, "Started add-export.", "shop/add-export", "● claude Add the export")
	m.Until("the draft is used", func() bool { return m.Store.Draft(board.NewDraft).Text == "" })
}

func TestOutsideTmuxTheAgentTakesTheTerminal(t *testing.T) {
	m := newMachine(t)
	pane := m.InShell("cd " + m.Repo + "; echo Add it | env -u TMUX muster new x --provider claude --prompt -")
	m.Screen(pane, "ready")
	m.Tmux("send-keys", "-t", pane, "echo in $PWD; exit 0", "Enter")
	m.Screen(pane, "in "+m.Repo+".worktrees/x", "exit 0")
	t.Setenv("TMUX", "")
	m.refuses("start tmux first", "new", "--provider", "claude,pi")
}

func TestTheShellCompletes(t *testing.T) {
	m := newMachine(t)
	s := m.start("export")
	id := m.inPane(s.Pane).ID
	offers := func(want string, words ...string) {
		t.Helper()
		if got := m.Run("muster", append([]string{"__complete"}, words...)...); !strings.Contains(got, want) {
			t.Errorf("%q offers %q, without %q", words, got, want)
		}
	}
	offers("claude,codex\n", "new", "--provider", "claude,")
	offers("export\n", "new", "")
	offers(id, "show", "")
	m.quit(s)
	offers(id+"\tAdd the export", "resume", "")
}
