package worktree

import (
	"strings"
	"testing"
	"time"

	"muster/internal/git"
)

func TestHasLanded(t *testing.T) {
	shareHome(t)
	// The work is two commits: one appends to a, and one adds n. With applied, it is applied before the user's script.
	for name, c := range map[string]struct {
		applied bool
		user    string
		want    bool
	}{
		"nowhere":                  {},
		"on a branch of muster's":  {user: `git branch muster/g/b muster/g/a`},
		"merged":                   {user: `git branch mine muster/g/a`, want: true},
		"squashed":                 {user: `git merge -q --squash muster/g/a; commit; edit a 1d; commit`, want: true},
		"squashed, on main alone":  {user: `git merge -q --squash muster/g/a; commit; git switch -qd HEAD~`, want: true},
		"half picked":              {user: `git cherry-pick muster/g/a`},
		"applied":                  {applied: true, want: true},
		"applied, and added to":    {applied: true, user: `echo user | tee -a a n`, want: true},
		"applied, and overwritten": {applied: true, user: `edit a s/child/user/`},
		"applied, and half undone": {applied: true, user: `rm n`},
		"applied, in a merge":      {applied: true, user: `git merge -q --no-ff --no-commit $(git commit-tree -p HEAD -m X HEAD^{tree})`},
	} {
		t.Run(name, func(t *testing.T) {
			r := rigOn(stageBeside(t), "")
			work := r.child(`echo child >> a; commit; echo n > n`)
			if c.applied {
				r.Check(r.apply())
			}
			r.user(c.user)
			landed, err := r.w.HasLanded(work.Tip, "muster/*", r.target())
			r.Check(err)
			equal(t, "that it has landed", landed, c.want)
		})
	}
}

func TestARemovalLeavesAWayBack(t *testing.T) {
	r := newRig(t, onFeature+`; mkdir nm; echo s > .env`)
	work := r.child(`git switch -qd; echo stray > s; commit Stray; git switch -q -; touch n; commit; git merge -q --no-edit main
		mkdir -p out/ro; echo kept | tee out/ro/x.log d/y.log .env.local; chmod a-w out/ro; ln -s $user/nm nm; cp $user/.env .`)
	patch := func() string {
		var out strings.Builder
		w, err := r.w.Locate(r.Repo)
		r.Check(err)
		_, err = w.Patch(&out)
		r.Check(err)
		return out.String()
	}
	before := patch()
	equal(t, "what goes to the trash", r.remove(), ".env.local d/y.log out/")
	equal(t, "what is there", r.user(`cd ../trash; cat out/ro/x.log d/y.log .env.local; chmod u+w out/ro`), "kept\nkept\nkept")
	r.Check(r.w.DeleteBranch(work.Tip))
	r.user(`git branch muster/g/a main; git reflog expire --expire=now --all; git gc -q --prune=now`)
	equal(t, "the patch, once the name is another's", patch(), before)
	equal(t, "a commit that it left", r.user(`git show refs/muster/work/reflog^:s`), "stray")

	const refs = `git for-each-ref refs/muster`
	r.Check(r.w.Expire(time.Now().Add(keptFor - time.Hour)))
	equal(t, "that the refs last 30 days", r.user(refs) != "", true)
	r.Check(r.w.Expire(time.Now().Add(keptFor + time.Hour)))
	equal(t, "the refs after that", r.user(refs), "")
}

func TestRefsLastAsLongAsTheirWorktreeAndThen30Days(t *testing.T) {
	r := newRig(t, "")
	r.child(`touch n`)
	later := time.Now().Add(2 * keptFor)
	for _, step := range []struct {
		user string
		at   time.Time
		kept bool
	}{{"", time.Now(), true}, {"", later, true}, {"git worktree remove ../work", later, true}, {"", later.Add(2 * keptFor), false}} {
		r.user(step.user)
		r.Check(r.w.Expire(step.at))
		equal(t, "that the tip is kept", git.At(r.Repo).CommitOf(r.w.keptRef(keptTip)) != "", step.kept)
	}
}

func TestABranchWhoseReflogHasExpiredIsKnownByItsCommits(t *testing.T) {
	const add = `git update-ref refs/heads/muster/g/a $(git commit-tree -p muster/g/a -m More HEAD^{tree})`
	for script, ours := range map[string]bool{
		"":  true,
		add: true,
		"export GIT_AUTHOR_EMAIL=" + git.MusterEmail + "; " + add: false,
		"git branch -f muster/g/a main; " + add:                   false,
	} {
		r := newRig(t, "")
		r.child(`touch n`)
		r.remove()
		r.user(script + "\ngit reflog expire --expire=now --all")
		w, err := r.w.Locate(r.Repo)
		r.Check(err)
		equal(t, "that it is ours after "+script, w.BranchTip() != "", ours)
	}
}

func TestAPatchNamesAHugeFileWithoutItsContent(t *testing.T) {
	r := newRig(t, "")
	r.child(`head -c 17000000 /dev/urandom > hügé; printf '\0\1' > small; echo child >> a`)
	var out strings.Builder
	notes, err := r.w.Patch(&out)
	r.Check(err)
	for _, want := range []string{"+child", "GIT binary patch", "Binary files"} {
		equal(t, "that it has "+want, strings.Count(out.String(), want), 1)
	}
	equal(t, "that a note names it", strings.HasSuffix(strings.Join(notes, ""), ": hügé."), true)
	r.Write(r.Root+"/patch", out.String())
	r.user(`git apply ../patch; cmp hügé ../work/hügé; cmp small ../work/small`)
}

func TestAReviewIsCutOff(t *testing.T) {
	r := newRig(t, "")
	r.child(`for n in 1 2 3; do yes "$(seq -s ' ' 50)" | head -c 12000000 > big$n; done; commit`)
	var out strings.Builder
	_, err := r.w.Review(&out)
	r.Check(err)
	if out.Len() > 33<<20 || !strings.HasSuffix(out.String(), "cut off at 32 MB.\n\n") {
		t.Errorf("it has %d bytes", out.Len())
	}
}

func TestAWorktreeThatIsEditedAsItIsRemovedStays(t *testing.T) {
	r := newRig(t, "")
	work := r.child(`touch n`)
	r.in(r.w.Path, `echo late >> a`)
	_, err := r.w.Remove(work, r.Root+"/trash", func(retire func() error) error { return retire() })
	equal(t, "that it stays", err != nil && r.w.Exists(), true)
}
