package worktree

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"muster/internal/git"
	"muster/internal/proc"
	"muster/test/stage"
)

// ignoredThings is a project with dependencies, secrets and a build's output.
const ignoredThings = `printf '*.log\n.env\ndeps/\nbuild/\n' > .gitignore; commit
	mkdir -p deps/lib deps/.bin build conf; echo code > deps/lib/x; chmod +x deps/lib/x; ln -s ../lib/x deps/.bin/x
	echo A=1 > .env; echo B=2 > conf/.env; echo out > build/out; echo mine > notes
`

func (r *rig) untrackedFiles() string {
	return strings.Join(strings.Fields(r.in(r.w.Path, "git ls-files --others")), " ")
}

func TestWhatIsIncluded(t *testing.T) {
	shareHome(t)
	const all = ".env conf/.env deps/.bin/x deps/lib/x"
	for name, c := range map[string]struct{ script, want string }{
		"a clean file":          {`printf '.env\ndeps/\n' > .worktreeinclude`, all},
		"as Windows saves it":   {`printf '\357\273\277.env\r\n\r\n# All\r\ndeps/' > .worktreeinclude`, all},
		"indented":              {`printf '  .env \t\n\tdeps/\n' > .worktreeinclude`, all},
		"in UTF-16":             {`printf '\377\376/\0.\0e\0n\0v\0\r\0\n\0' > .worktreeinclude`, ".env"},
		"with an exception":     {`printf '.env\n!conf/.env\n' > .worktreeinclude`, ".env"},
		"only what git ignores": {`printf 'notes\na\n' > .worktreeinclude`, ""},
		"no file":               {``, ""},
		"another worktree":      {`git worktree add -q build/other; echo build > .worktreeinclude`, "build/out"},
		"an odd name":           {`echo > ':(top)*.log'; echo '*.log' > .worktreeinclude`, ":(top)*.log"},
		"below a tracked link": {
			`git mv d e; ln -s ../outside d; commit; git rm -q d; mkdir d; echo > d/x.log; echo '*.log' > .worktreeinclude`, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := rigOn(stageBeside(t), ignoredThings+c.script)
			equal(t, "the copies", r.untrackedFiles(), c.want)
			equal(t, "what lies outside", r.user("ls ../outside"), "")
			if c.want == all {
				equal(t, "a program and its link", r.in(r.w.Path, "test -x deps/.bin/x && readlink deps/.bin/x"), "../lib/x")
			}
		})
	}
}

func TestWhatPreparingPutThereIsNoChange(t *testing.T) {
	shareHome(t)
	const setUp = ignoredThings + `printf '.env\ndeps/\n' > .worktreeinclude
		git config muster.setup 'echo "$MUSTER_SOURCE" > made; echo more >> b; rm d/x
			mkdir build; echo 1 > build/new; git init -q deps/cloned'`
	for name, c := range map[string]struct{ script, changed, trashed string }{
		"nothing is done":         {``, "", ""},
		"the user's own changes":  {`echo A=2 > $user/.env`, "", ""},
		"other work":              {`echo new > c`, "A c", ""},
		"all is staged":           {`git add made; echo new > c`, "A c", ""},
		"its files are edited":    {`echo mine >> made; echo mine >> b; echo y > d/x`, "M b M d/x A made", ""},
		"a copy is edited":        {`echo A=3 > .env; echo more >> deps/lib/x`, "", ".env deps/lib/x"},
		"old files are moved in":  {`mv $user/conf build/results`, "", "build/results/"},
		"an edit keeps its mtime": {`cp -p made $HOME/was; echo mine > made; touch -r $HOME/was made`, "A made", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := rigOn(stageBeside(t), setUp)
			equal(t, "the source", r.Read(r.w.Path+"/made"), r.Repo+"\n")
			seen, err := git.Look(t.Context(), r.w.Path, t.TempDir())
			r.Check(err)
			equal(t, "whether its card shows work", seen.Facts.HasWork(), false)
			work := r.child(c.script)
			equal(t, "the work", r.changed(work), c.changed)
			equal(t, "what is left", len(work.Left), 0)
			equal(t, "the trash", r.remove(), c.trashed)
		})
	}
}

func TestAWorktreeThatWasNeverCheckedOutHasNoWork(t *testing.T) {
	r := unpreparedOn(stage.New(t), "")
	equal(t, "the work", r.changed(r.child("")), "")
	touched, err := r.w.TouchedOnDisk(func(string) bool { return true })
	r.Check(err)
	equal(t, "what is touched", len(touched), 0)
	equal(t, "the trash", r.remove(), "")
}

func TestASetUpThatFailsCanBeRepeated(t *testing.T) {
	r := unpreparedOn(stage.New(t), `git config muster.setup 'echo half > made; test -e $HOME/online || { echo no network >&2; exit 3; }'`)
	failure, failed := errors.AsType[*ScriptFailure](r.w.Prepare(t.Context(), Preparation{}))
	if !failed || failure.ExitCode != 3 || failure.Tail != "no network" || !r.w.Unprepared() {
		t.Fatalf("it ended with %+v", failure)
	}
	equal(t, "the log", r.Read(r.w.SetupLog()), "no network\n")
	r.in(r.w.Path, "echo by hand >> a; touch $HOME/online")
	r.Check(r.w.Prepare(t.Context(), Preparation{}))
	equal(t, "the work", r.changed(r.child("")), "M a")
	r.Check(os.Remove(r.Home + "/online"))
	r.Check(r.w.Prepare(t.Context(), Preparation{}))
}

func TestASetUpThatHangsIsEndedWithAllItStarted(t *testing.T) {
	r := unpreparedOn(stage.New(t), `git config muster.setup 'sleep 600 & echo $! > $HOME/pid; echo waiting; wait'`)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- r.w.Prepare(ctx, Preparation{}) }()
	r.Until("it has started", func() bool { return strings.HasSuffix(r.Read(r.Home+"/pid"), "\n") })
	pid, _ := strconv.Atoi(strings.TrimSpace(r.Read(r.Home + "/pid")))
	cancel()
	equal(t, "whether it was cancelled", errors.Is(<-ended, context.Canceled), true)
	_, alive := proc.Lookup(pid)
	equal(t, "whether its child lives", alive, false)

	r.user("git config muster.setupTimeout 50ms")
	failure, _ := errors.AsType[*ScriptFailure](r.w.Prepare(t.Context(), Preparation{}))
	equal(t, "the headline", failure.Headline(), "muster.setup was stopped after 50ms, its limit in muster.setupTimeout")
	r.user("git config muster.setupTimeout soon")
	equal(t, "whether a bad limit is named", strings.Contains(r.w.Prepare(t.Context(), Preparation{}).Error(), `"soon"`), true)
}

func TestWhatAWorktreeWillLack(t *testing.T) {
	r := newRig(t, ignoredThings+"echo > x.log; touch conf/kept; git add conf/kept")
	equal(t, "whether they are named", strings.Contains(Missing(r.Repo), ": .env, build/, conf/.env, deps/. "), true)
	r.user("git config muster.setup true")
	equal(t, "the advice with a set-up", Missing(r.Repo), "")
}

func FuzzIncludePatterns(f *testing.F) {
	f.Add(".env\n  deps/ \n!a\\ \n")
	f.Fuzz(func(t *testing.T, clean string) {
		want, err := patternsOf([]byte(clean))
		if err != nil || !utf8.ValidString(clean) || strings.ContainsAny(clean, "\r\ufeff") {
			return
		}
		if got, err := patternsOf([]byte("\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"))); err != nil || got != want {
			t.Errorf("as Windows saves it, it gives %q and not %q: %v", got, want, err)
		}
	})
}
