package worktree

import (
	"os"
	"strings"
	"testing"

	"muster/test/stage"
)

// prelude has the shell functions that the tests' scripts share.
const prelude = `edit() { sed "$2" "$1" > "$HOME/edited"; cat "$HOME/edited" > "$1"; }
commit() { git add -A; git commit -q --allow-empty -m "${1:-Work}"; }
filter() { for verb in clean smudge; do git config "filter.$1.$verb" "$2"; done; git config "filter.$1.required" true; }
rot13='tr a-zA-Z n-za-mN-ZA-M'
`

// rig is a repository with a worktree of muster's.
type rig struct {
	*stage.Stage
	w Worktree
	// applied is what the last apply returned.
	applied Applied
}

// newRig commits the files a, b and d/x, and runs a script of the user's before it makes the worktree.
func newRig(t *testing.T, before string) *rig { return rigOn(stage.New(t), before) }

// shareHome gives the engine one throw-away home for all of a test's cases, so that they can use stageBeside.
func shareHome(t *testing.T) {
	s := stage.New(t)
	s.Write(s.Home+"/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
}

// stageBeside makes a case parallel. The engine does not see the home of its scripts.
func stageBeside(t *testing.T) *stage.Stage {
	t.Parallel()
	s := stage.Apart(t)
	s.Check(os.MkdirAll(s.Repo+"/.git", 0o700))
	return s
}

func rigOn(s *stage.Stage, before string) *rig {
	r := unpreparedOn(s, before)
	r.Check(r.w.Prepare(r.T.Context(), Preparation{}))
	return r
}

func unpreparedOn(s *stage.Stage, before string) *rig {
	r := &rig{Stage: s}
	if strings.Contains(before, "git lfs") {
		r.Need("git-lfs")
	}
	r.user(`rm -r .git; seq 20 > a; seq 100 120 > b; mkdir d; echo x > d/x; echo '*.log' > .gitignore; mkdir ../outside`)
	r.Repository()
	r.user(before)
	w, err := Worktree{Path: r.Root + "/work", Branch: "muster/g/a", Base: r.user("git rev-parse HEAD"), Source: r.Repo}.Add(r.Repo)
	r.Check(err)
	r.w = w
	return r
}

func (r *rig) in(dir, script string) string {
	r.T.Helper()
	return r.Run("sh", "-ec", prelude+`cd "$0"; user=`+r.Repo+"\n"+script, dir)
}

func (r *rig) user(script string) string {
	r.T.Helper()
	return r.in(r.Repo, script)
}

// child runs a script in the worktree, and commits as at a task's end.
func (r *rig) child(script string) Work {
	r.T.Helper()
	r.in(r.w.Path, script)
	work, err := r.w.Commit("Work")
	r.Check(err)
	return work
}

func (r *rig) target() Target { return Target{Top: r.Repo, Scratch: r.Root + "/scratch"} }

func (r *rig) apply() error {
	work, err := r.w.Commit("Late")
	r.Check(err)
	applied, err := r.w.Apply(r.target(), work, r.applied.Commits)
	if err == nil {
		r.applied = applied
	}
	return err
}

// changed lists the work's own changes, as "M a A b".
func (r *rig) changed(work Work) string {
	listing := r.Run("git", "-c", "core.quotePath=false", "diff", "--no-renames", "--name-status", work.Start, work.Tip)
	return strings.Join(strings.Fields(listing), " ")
}

// remove takes the worktree away, and returns what went to the trash.
func (r *rig) remove() string {
	work, err := r.w.Commit("Late")
	r.Check(err)
	r.Check(r.w.CheckRemovable(work))
	trashed, err := r.w.Remove(work, r.Root+"/trash", func(retire func() error) error { return retire() })
	r.Check(err)
	return strings.Join(trashed, " ")
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
