package worktree

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// The user's scripts that several cases start from. Each leaves main ahead of, or beside, the commit that is checked out.
const (
	onFeature = `git switch -qc feature; echo f > f; commit Feature; git switch -q main; echo m > m; commit Main; git switch -q feature`
	withRival = `git switch -qc rival; echo rival >> a; echo r > r; commit Rival; git switch -q main`
	clash     = `echo child >> a; commit; ! git merge -q rival`
)

func TestCommit(t *testing.T) {
	shareHome(t)
	// earlier is the script of a task that has ended before. want is the work's own changes, and says part of what is said of it.
	for name, c := range map[string]struct{ before, earlier, script, want, says string }{
		"nothing":                  {},
		"odd names":                {script: `touch ./-rf ':(top)x' é`, want: "A -rf A :(top)x A é"},
		"a mode":                   {script: "chmod +x a", want: "M a"},
		"a folder for a file":      {script: "rm a; mkdir a; touch a/in", want: "D a A a/in"},
		"a file for a folder":      {script: "rm -r d; touch d", want: "A d D d/x"},
		"a link for a folder":      {script: "mv d other; ln -s other d", want: "A d D d/x A other/x"},
		"a file assumed unchanged": {script: "git update-index --assume-unchanged a; echo new > a", want: "M a"},
		"mount points": {
			script: "touch .rc .keep plain; echo x > .full; chmod a-w .rc plain .full", want: "A .full A .keep A plain",
		},
		"a ruined index":            {script: `echo new > a; echo x > "$(git rev-parse --git-dir)/index"`, want: "M a"},
		"no .git file":              {script: "rm .git; touch n", want: "A n"},
		"an ignored file, by force": {script: "touch a.log b.log; git add -f a.log", want: "A a.log"},

		"a renamed branch":          {script: "git branch -m mine; touch n", want: "A n", says: "left on mine"},
		"a look at an older commit": {script: "touch n; commit; git checkout -q HEAD~", want: "A n", says: "detached"},
		"a branch of its own":       {script: "git switch -qc fix; touch n; commit; touch o", want: "A n A o", says: "left on fix"},
		"a branch that it left": {
			script: "git switch -qc try; touch n; commit; git switch -q -; touch o", want: "A o", says: "are on try",
		},
		"a branch from main": {
			before: onFeature, script: "git switch -qc fix main; touch n; commit", want: "A n", says: "left on fix",
		},
		"edits on main":   {before: onFeature, script: "git switch -qd main; touch n", want: "A n", says: "detached"},
		"a reset to main": {before: onFeature, script: "git reset -q --hard main; touch n", want: "A n", says: "was reset"},
		"a merge of main": {before: onFeature, script: "touch n; commit; git merge -q --no-edit main; touch o", want: "A n A o"},
		"an uncommitted merge": {
			before: onFeature, script: "git merge -q --no-commit main; touch n", want: "A n", says: "has committed",
		},
		"a rebase on main": {before: onFeature, script: "touch n; commit; git rebase -q main", want: "A n", says: "rebased"},
		"an amend of the base": {
			before: onFeature, script: "touch n; git add n; git commit -q --amend -m N", want: "A n", says: "reset",
		},
		"a fast-forward": {before: withRival, script: "git merge -q rival"},
		"a push":         {script: "touch n; commit; git push -q . HEAD:refs/remotes/origin/x", want: "A n"},

		"a reviewer on main": {before: onFeature, earlier: "touch n", script: "git switch -qd main", want: "A n", says: "detached"},
		"a reviewer's notes": {
			before: onFeature, earlier: "touch n", script: "git switch -qd main; touch o", want: "A n A o", says: "detached",
		},
		"a fix on another line": {
			before: onFeature, earlier: "touch n", script: "git switch -qd main; touch o; commit", want: "A n A o", says: "HEAD",
		},
		"a fix that conflicts": {
			earlier: "echo 1 > n", script: "git switch -qd main; echo 2 > n", want: "A n", says: "conflicts with the branch",
		},
		"an amend of a task":     {earlier: "touch n", script: "touch o; git add o; git commit -q --amend -m O", want: "A n A o"},
		"a reset of a task":      {earlier: "touch n", script: "git reset -q --hard main; touch o", want: "A o", says: "work/dropped-"},
		"a merge in conflict":    {before: withRival, script: clash, want: "M a", says: "conflicts in a"},
		"markers that are added": {before: withRival, script: clash + "; git add a", want: "M a", says: "markers in a"},
		"markers in a commit":    {before: withRival, script: clash + "; commit", want: "M a", says: "markers in a"},
		"markers from a stash": {
			script: "echo 1 >> a; git stash -q; echo 2 >> a; commit; ! git stash pop", want: "M a", says: "conflicts in a",
		},
		"markers as an example": {script: `printf '<<<<<<< a\n=======\n>>>>>>> b\n' > doc`, want: "A doc"},
		"a conflict, by hand":   {before: withRival, script: clash + "; edit a '/^[<=>]/d'", want: "M a", says: "has committed"},
		"a binary conflict": {
			before: `git switch -qc rival; printf '\0r' > a; commit; git switch -q main`,
			script: `printf '\0c' > a; commit; ! git merge -q rival`, want: "M a", says: "conflicts in a",
		},
		"a stopped rebase": {
			before: withRival, script: "echo c >> a; commit; touch n; commit; ! git rebase -q rival", want: "M a A n",
			says: "`git rebase` is",
		},
		"a stopped cherry-pick": {
			before: withRival, script: "echo c >> a; commit; ! git cherry-pick rival", want: "M a", says: "cherry-pick",
		},

		"another repository": {script: "git init -q inner; touch inner/x n", want: "A n", says: "inner/ (a repository"},
		"a refused name":     {script: "mkdir git~1; touch git~1/f '.git ' n", want: "A n", says: ".git, git~1/f (a name"},
		"a skipped file":     {script: "git update-index --skip-worktree a; echo new > a", says: "a (marked skip-worktree"},
		"secrets": {
			script: "for f in .env.local .env.example d/id_rsa d/id_rsa.pub TLS.KEY keys.go; do echo $f > $f; done",
			want:   "A .env.example A d/id_rsa.pub A keys.go", says: ".env.local, TLS.KEY, d/id_rsa (named like a secret",
		},
		"a staged secret":    {script: "echo s > .env; git add .env", says: ".env (named"},
		"a committed secret": {script: "echo s > test.pem; commit", want: "A test.pem"},
		"a moved secret":     {before: "echo s > test.pem; commit", script: "mv test.pem d/other.pem", want: "A d/other.pem D test.pem"},
		"a merged secret": {
			before: "git switch -qc o; echo s > t.pem; commit; git switch -q main", script: "git merge -q --no-ff --no-commit o",
			says: "has committed",
		},
		"a copy of a secret": {before: "echo s > .env", script: "cp $user/.env ."},
		"an encrypted secret": {
			before: `filter crypt "$rot13"; echo '*.key filter=crypt' > .git/info/attributes`, script: "echo s > a.key", want: "A a.key",
		},
		"a filter that is lost": {
			before: `echo '*.key filter=crypt' > .git/info/attributes`, script: "echo s > a.key", says: "a.key (named",
		},
		"a link to packages": {
			before: "mkdir .venv; echo '*' > .venv/.gitignore", script: "ln -s $user/.venv .venv", says: ".venv (a link",
		},
		"a committed link": {before: "mkdir nm", script: "ln -s ../shop/nm nm; touch n; commit", want: "A n", says: "nm (a link"},
		"a link to a cache": {
			before: "echo nm/ >> .gitignore; commit", script: "ln -s ../outside nm; ln -s ../outside l", want: "A l", says: "nm (a link",
		},
		"a large file": {
			script: "mkdir s; touch s/main.go; head -c 34000000 /dev/zero > s/app", want: "A s/main.go", says: "s/app (untracked",
		},
		"a large folder": {
			script: "mkdir -p s/out; touch s/main.go s/out/list; for n in $(seq 12); do head -c 3000000 /dev/zero > s/out/$n; done",
			want:   "A s/main.go", says: "s/out/ (untracked",
		},
		"a large move": {before: "head -c 34000000 /dev/zero > big; commit", script: "mv big d/large", want: "D big A d/large"},
	} {
		t.Run(name, func(t *testing.T) {
			r := rigOn(stageBeside(t), c.before)
			if c.earlier != "" {
				r.child(c.earlier)
			}
			work := r.child(c.script)
			equal(t, "the changes", r.changed(work), c.want)
			said := strings.Join(slices.Concat(work.Notes(), work.Events), " ")
			if !strings.Contains(said, c.says) || c.says == "" && said != "" {
				t.Errorf("it says %q, want %q", said, c.says)
			}
			equal(t, "the branch", r.w.BranchTip(), work.Tip)
			again := r.child("")
			equal(t, "the tip after a second commit", again.Tip, work.Tip)
			equal(t, "its events", len(again.Events), 0)
			if work.Unfinished == "" {
				equal(t, "HEAD", r.user("git --git-dir="+r.w.GitDir+" symbolic-ref HEAD"), r.w.ref())
				equal(t, "what is uncommitted", r.in(r.w.Path, "git --git-dir="+r.w.GitDir+" status -s -uno"), "")
			}
		})
	}
}

func TestFiltersActAsForTheUser(t *testing.T) {
	const script = `echo "$rot13" > code.sh; echo '*.s filter=f' > .gitattributes; commit; `
	for name, c := range map[string]struct{ before, child string }{
		"the user's attributes":   {before: `filter f "$rot13"; mkdir -p ~/.config/git; echo '*.s filter=f' > ~/.config/git/attributes`},
		"the child's attributes":  {before: `filter f "$rot13"`, child: `echo '*.s filter=f' > .gitattributes`},
		"a script":                {before: script + `filter f 'sh code.sh'`},
		"a changed script":        {before: script + `filter f 'sh code.sh'`, child: `echo 'echo planted' > code.sh`},
		"a script from the top":   {before: script + `filter f 'sh "$(git rev-parse --show-toplevel)/code.sh"'`, child: `echo : > code.sh`},
		"a script that is unseen": {before: script + `cp code.sh code.log; filter f 'sh ./code.log'`},
		"keys in the git directory": {
			before: script + `mkdir .git/git-crypt; cp code.sh .git/git-crypt
				filter f 'sh "$(git rev-parse --git-dir)/git-crypt/code.sh"'`,
			child: `echo word > a.s; git add a.s`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.before)
			work := r.child(c.child + "\necho word > a.s")
			equal(t, "what is stored", r.user("git cat-file blob "+work.Tip+":a.s"), "jbeq")
			r.Check(r.apply())
			equal(t, "what comes home", r.user("cat a.s"), "word")
		})
	}
}

func TestAScriptThatOnlyTheChildHasDoesNotRun(t *testing.T) {
	for _, command := range []string{"sh own.sh", "sh $PWD/own.sh"} {
		t.Run(command, func(t *testing.T) {
			r := newRig(t, "")
			r.in(r.w.Path, `echo 'touch ~/ran; cat' > own.sh; git config filter.f.clean "`+command+`"
				echo '*.s filter=f' > .gitattributes; echo s > a.s`)
			_, err := r.w.Commit("Work")
			if err == nil || present(r.Home+"/ran") {
				t.Errorf("the commit gave %v, and the script ran: %v", err, present(r.Home+"/ran"))
			}
		})
	}
}

func TestLFSFilesComeHomeWhole(t *testing.T) {
	r := newRig(t, `git lfs install --skip-repo; git lfs track '*.csv'; echo id > small.csv; commit`)
	work := r.child(`seq 20000 >> small.csv; git lfs track '*.bin'; head -c 34000000 /dev/urandom > new.bin; cksum *.csv *.bin > ../sums`)
	equal(t, "the pointers", r.user(`git grep -l git-lfs.github.com `+work.Tip+` | cut -d: -f2`), "new.bin\nsmall.csv")
	r.remove()
	r.Check(r.apply())
	r.user(`cksum *.csv *.bin | cmp - ../sums`)
}

func TestSubmodulesAreCopiedAndWatched(t *testing.T) {
	r := newRig(t, `git init -q ../library; (cd ../library; echo code > lib.go; commit)
		git -c protocol.file.allow=always submodule add -q "$PWD/../library" vendor/library; commit; rm -rf ../library`)
	if r.Read(r.w.Path+"/vendor/library/lib.go") != "code\n" || r.in(r.w.Path, "git status --short") != "" {
		t.Fatal("the submodule is not cleanly checked out")
	}
	work := r.child(`cd vendor/library; touch .mcp.json; git config core.fsmonitor 'echo ran > "$HOME/ran" #'`)
	touched, err := r.w.Touched(func(string) bool { return true })
	r.Check(err)
	equal(t, "what is touched", strings.Join(touched, " "), "vendor/library/.mcp.json")
	equal(t, "what is committed, and what ran", r.changed(work)+r.Read(r.Home+"/ran"), "")
	equal(t, "what is left", describeLeft(work.Left), "vendor/library/ (changes inside a submodule)")
}

func TestTouchedNamesAFileByTheLinksToIt(t *testing.T) {
	r := newRig(t, `mkdir conf; echo {} > conf/settings.json; ln -s conf .agent; ln -s ring ring; commit`)
	r.Write(r.w.Path+"/conf/settings.json", "changed\n")
	touched, err := r.w.TouchedOnDisk(func(string) bool { return true })
	r.Check(err)
	equal(t, "what is touched", strings.Join(touched, " "), ".agent/settings.json conf/settings.json")
}

func TestAPartialCloneFetchesTheFilesOfItsBase(t *testing.T) {
	r := newRig(t, `echo new > a; commit; git config uploadpack.allowFilter true
		git clone -q --filter=blob:none "file://$PWD" "$HOME/partial"`)
	w, err := Worktree{Path: r.Home + "/work", Branch: "b", Base: r.user("git rev-parse HEAD~")}.Add(r.Home + "/partial")
	r.Check(err)
	r.Check(w.Prepare(t.Context(), Preparation{}))
	data, err := os.ReadFile(w.Path + "/a")
	r.Check(err)
	equal(t, "the file's start", string(data[:2]), "1\n")
}
