//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/session"
	"muster/test/e2e/script"
)

func TestKeysTakeTwoAgentsToMain(t *testing.T) {
	r := New(t, Claude)
	r.Configure(Claude, `{"permissions":{"allow":["Bash"]}}`)
	r.Run("muster", "install")
	r.Run("sh", "-ec", `git config user.name You; git config user.email you@example.com; git config core.editor true
		git config muster.check 'test -s price'; echo 1 > price; git add .; git commit -qm Price`)
	side := sidebar(r, r.Window())
	windows := r.Tmux("list-windows", "-F", "#{window_id}")
	atRest := func(count int) {
		r.Until("the agents are done", func() bool {
			var tally board.Tally
			for _, s := range sessions(r) {
				tally.Add(s.State)
			}
			return tally.Total == count && tally.Done == count
		})
	}
	for i, name := range []string{"double", "triple"} {
		heard := r.Model.On(name+" it", script.Shell("echo "+name+" > price"), script.Say("Changed."))
		side.Keys("n")
		side.Wait("New work")
		side.Type(name + " it")
		side.Keys("Enter")
		throughDialogs(r, Claude, heard)
		atRest(i + 1)
	}
	side.Keys("g", "c")
	r.Until("both conflict", func() bool { return strings.Count(side.Screen(), "! conflicts") == 2 })
	side.Keys("L")
	side.Wait("Land shop/double", "Commit price.", "passed")
	t.Log("\n" + side.Screen())
	side.Keys("Enter")
	side.Wait("Landed double", "✗ conflicts")
	atRest(1)

	side.Keys("g", "L")
	side.Wait("It conflicts with main in price", "r send the facts")
	fix := r.Model.On("conflicts with main in: price",
		script.Shell("git commit -qam Triple; git merge main; echo sixfold > price; git commit -qam Both"), script.Say("Settled."))
	side.Keys("r")
	side.Wait("Your work conflicts")
	side.Keys("Enter")
	r.Until("it has settled that", func() bool { return len(fix.Results()) > 0 && sessions(r)[0].State == session.Done })
	side.WaitGone("conflicts")
	side.Keys("c")
	side.Wait("✓ ready")
	side.Keys("L")
	side.Wait("↵ merge")
	side.Keys("Enter")
	side.Wait("Landed triple", "No agents")
	left := r.Run("sh", "-c", `cat price; git status --short; git branch; git worktree list | wc -l; ls ../shop.worktrees`)
	if left != "sixfold\n* main\n1" || r.Tmux("list-windows", "-F", "#{window_id}") != windows {
		t.Errorf("left are\n%s\n%s", left, r.Tmux("list-windows"))
	}
}
