package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"muster/test/stage"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the property test's first seed")
	runFor    = flag.Duration("for", 0, "go on with further seeds for this long")
)

// seedsInRound is how many stories play side by side. Every run of the tests plays one round.
const seedsInRound = 24

// victimVariable makes the test binary do one job of the engine's, so that it can be killed in the middle.
const victimVariable = "WORKTREE_VICTIM"

func TestMain(m *testing.M) {
	if text := os.Getenv(victimVariable); text != "" {
		var j job
		if err := json.Unmarshal([]byte(text), &j); err != nil || j.run() != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
	os.Exit(m.Run())
}

// job is an apply or, with Trash, a cleaning.
type job struct {
	Worktree     Worktree
	Top, Scratch string
	Applied      []string
	Trash        string
}

func (j *job) run() error {
	w, target := j.Worktree, Target{Top: j.Top, Scratch: j.Scratch}
	work, err := w.Commit("child")
	if err != nil {
		return err
	}
	if j.Trash == "" {
		applied, err := w.Apply(target, work, j.Applied)
		if err == nil {
			j.Applied = applied.Commits
		}
		return err
	}
	if !w.Exists() {
		err = w.Purge(j.Trash)
	} else if err = w.CheckRemovable(work); err == nil {
		_, err = w.Remove(work, j.Trash, func(retire func() error) error { return retire() })
	}
	if err != nil || w.BranchTip() == "" {
		return err
	}
	if landed, err := w.HasLanded(work.Tip, "muster/*", target); err != nil || !landed {
		return err
	}
	return w.DeleteBranch(work.Tip)
}

// moves has the shell functions that a story is made of. A mark is a number between two @, which no filter here changes.
const moves = prelude + `
pick() { find . -name .git -prune -o -type f -name "$2" -print | sort > ~/files
	[ -s ~/files ] && sed -n "$(($1 % $(wc -l < ~/files) + 1))p" ~/files; }
change() { f=$(pick $1 "$4") || return 0; edit "$f" "$2s/.*/line @$3@/"; }
create() { mkdir -p "$(dirname "$1")"; (seq "$2"00 "$2"15; echo "line @$2@") > "$1"; }
remove() { f=$(pick $1 "$2") || return 0; rm "$f"; }
rename() { f=$(pick $1 "$3") || return 0; mv "$f" "$(dirname "$f")/f$2.${f##*.}"; }
toggle() { f=$(pick $1 '[fn]*') || return 0; chmod +x "$f"; }
stopped() { d=$(git rev-parse --git-dir); [ -e "$d/rebase-merge" ] || [ -n "$(git ls-files -u)" ]; }
save() { git add -A -- . ':!*.pem'; git commit -q --allow-empty -m "$@"; }
resolve() { git diff --name-only --diff-filter=U | while read -r f; do [ ! -f "$f" ] || edit "$f" '/^[<=>]\{7\}/d'; done; git add -u; }
own() { [ "$(git log -1 --format=%s "$1" | cut -c1-5)" = child ]; }
export GIT_EDITOR=true
`

// story makes random scripts.
type story struct {
	*rand.Rand
	marks int
}

func (s *story) mark() int {
	s.marks++
	return 100 + s.marks
}

func (s *story) oneOf(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s *story) repository() string {
	settings := []string{"", "", `filter f "$rot13"; echo '*.b filter=f' > .git/info/attributes`,
		`echo '*.b merge=union' > .gitattributes`, `git config merge.m.driver 'cp %B %A'; echo '*.b merge=m' > .gitattributes`,
		`git config core.autocrlf input; git config merge.conflictStyle merge; git config merge.directoryRenames true`,
		`git lfs install --skip-repo; git lfs track '*.b'`}
	return s.oneOf(settings...) + `
		echo '*.log' > .gitignore; create f1.a 1; create f2.b 2; create d/f3.a 3; create d/f4.b 4; create e/f5.a 5; create f6.a 6
		save user` + s.oneOf("", "\ngit switch -qc feature; "+s.edit("f*")+"; save user")
}

// edit changes one of the files whose names match a pattern, or makes a new one.
func (s *story) edit(names string) string {
	file := s.IntN(100)
	switch s.IntN(12) {
	case 0, 1:
		return fmt.Sprintf("create %sn%d.%s %[2]d", s.oneOf("", "d/", "new/"), s.mark(), s.oneOf("a", "b"))
	case 2:
		return fmt.Sprintf("remove %d '%s'", file, names)
	case 3:
		return fmt.Sprintf("rename %d %d '%s'", file, s.mark(), names)
	case 4:
		return s.oneOf(fmt.Sprint("toggle ", file), fmt.Sprintf("[ ! -d d ] || mv d moved%d", s.mark()))
	}
	return fmt.Sprintf("change %d %d %d '%s'", file, 1+s.IntN(15), s.mark(), names)
}

// user edits the checkout, and may commit there or move main on.
func (s *story) user() string {
	var steps []string
	for range s.IntN(4) {
		steps = append(steps, s.edit("f*"), s.oneOf("", "", "git add -u", "save user"))
	}
	return strings.Join(steps, "\n")
}

// mainMoves adds a commit to the branch upstream, which stands for a main that others push to.
func (s *story) mainMoves() string {
	return fmt.Sprintf("git worktree add -q ../up upstream; (cd ../up; %s; save user); git worktree remove --force ../up", s.edit("f*"))
}

func (s *story) child() string {
	var steps []string
	for range 1 + s.IntN(4) {
		afterStop := s.oneOf("true", "resolve", "resolve; save child", "git merge --abort")
		steps = append(steps, s.edit("[fn]*"), s.oneOf(
			"", "", "", "save child", "save child", "git add -u",
			"if own HEAD; then save child --amend; fi",
			"save child; git merge -q -m child upstream || { "+afterStop+"; }",
			"save child; git merge -q --no-ff --no-commit upstream || true; exit",
			"save child; git rebase -q upstream || "+s.oneOf("true", "git rebase --abort"),
			fmt.Sprintf("git switch -qc fix%d", s.mark()),
			fmt.Sprintf("save child; git switch -qc fix%d upstream", s.mark()),
			"save child; git switch -qd "+s.oneOf("upstream", "HEAD~"),
			"save child; git reset -q "+s.oneOf("--hard upstream", "--hard HEAD~", "--soft HEAD~"),
			fmt.Sprintf("create out%d.%s %[1]d", s.mark(), s.oneOf("log", "pem")),
		), `if stopped || [ -e "$(git rev-parse --git-dir)/MERGE_HEAD" ]; then exit; fi`)
	}
	return strings.Join(steps, "\n")
}

// plainCommit does with plain git what a task's end should: it puts the child's work on the branch. It fails where that needs a person.
const plainCommit = `
if stopped; then exit 1; fi
at=$(git rev-parse HEAD)
git add -A -- . ':!*.pem'
if ! git diff --cached --quiet || [ -e "$(git rev-parse --git-dir)/MERGE_HEAD" ]; then git commit -qm child; fi
left=$(git rev-parse HEAD)
[ "$(git branch --show-current)" != muster/g/a ] || exit 0
git switch -q muster/g/a
if own $at; then
	if own HEAD; then git merge -q -m child $left; else git reset -q --hard $left; fi
elif [ $left != $at ] && ! git cherry-pick --keep-redundant-commits $left; then
	if own muster/g/a; then exit 1; fi
	git cherry-pick --abort; git reset -q --hard $left
fi`

// plainApply has `git merge` bring the branch into the checkout with all its edits, and leaves the result uncommitted.
const plainApply = `
head=$(git rev-parse HEAD); git write-tree > ../index
git add -A -- . ':!*.pem'
git reset -q $(git commit-tree -p HEAD $(cat ../applied 2>/dev/null || true) -m all $(git write-tree))
status=0; git merge -q --no-ff -m merge muster/g/a || { status=1; git reset -q --hard; }
git reset -q --soft $head; git read-tree $(cat ../index)
[ $status = 1 ] || echo "-p $(git rev-parse muster/g/a)" >> ../applied
exit $status`

// files lists a checkout's files with their sums, and which are executable. Secrets are no part of a merge.
const files = `find . \( -name .git -o -name '*.pem' \) -prune -o -type f -exec cksum {} + | sort -k3
	find . -name .git -prune -o -type f -perm -100 -print | sort`

// world is a repository and a worktree in which a story plays.
type world struct {
	*stage.Stage
	top, work string
}

func (w world) try(dir, script string) error {
	_, err := w.Try("sh", "-ec", moves+`cd "$0"`+"\n"+script, dir)
	return err
}

func (w world) must(dir, script string) string {
	w.T.Helper()
	return w.Run("sh", "-ec", moves+`cd "$0"`+"\n"+script, dir)
}

// marksIn returns the marks in what a script prints.
func (w world) marksIn(script string) map[string]bool {
	return setOf(regexp.MustCompile(`@\d+@`).FindAllString(w.must(w.top, "exec 2>/dev/null; set +e\n"+script+"\ntrue"), -1))
}

// checkKept fails unless each mark is in a file, in the trash, or in a commit that a ref leads to.
func (w world) checkKept(when string, marks map[string]bool) {
	w.T.Helper()
	found := w.marksIn(`grep -rh @ --exclude-dir=.git . ../work* ../trash; grep -rh @ .git/lfs/objects
		git log --all -p -m --text; git -C ../work log -g -p -m --text`)
	for mark := range marks {
		if !found[mark] {
			w.T.Fatalf("%s, the line with %s is lost", when, mark)
		}
	}
}

// kill runs a job in a process of its own, and kills that at one of its calls of git. It reports whether the job got to its end.
func (w world) kill(j job, call int) (finished bool) {
	git, err := exec.LookPath("git")
	w.Check(err)
	w.Write(w.Root+"/calls", "")
	const killingGit = `#!/bin/sh
		printf x >> %s/calls; read -r calls < %[1]s/calls
		[ ${#calls} = %d ] && kill -9 0
		exec %s "$@"`
	w.Write(w.Root+"/killing/git", fmt.Sprintf(killingGit, w.Root, call, git))
	w.Check(os.Chmod(w.Root+"/killing/git", 0o700))
	text, err := json.Marshal(j)
	w.Check(err)
	self, err := os.Executable()
	w.Check(err)
	cmd := exec.Command(self)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = append(os.Environ(), victimVariable+"="+string(text), "PATH="+w.Root+"/killing:"+os.Getenv("PATH"), "TMPDIR="+w.Root)
	return cmd.Run() == nil
}

// play tells one story twice: to muster, and to plain git. It returns how each apply ended.
func play(st *stage.Stage, seed uint64) (outcomes []string) {
	t := st.T
	s := &story{Rand: rand.New(rand.NewPCG(seed, 21))}
	st.Write(st.Home+"/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	ours := world{st, st.Root + "/ours/shop", st.Root + "/ours/work"}
	plain := world{st, st.Root + "/plain/shop", st.Root + "/plain/work"}
	both := func(inWorktree bool, script string) {
		t.Log(script)
		if strings.Contains(script, "git lfs") {
			st.Need("git-lfs")
		}
		for _, w := range []world{ours, plain} {
			w.must(map[bool]string{false: w.top, true: w.work}[inWorktree], script)
		}
	}
	st.Run("mkdir", "-p", ours.top, plain.top)
	both(false, "git init -q --template= -b main; mkdir .git/info\n"+s.repository()+"\ngit branch upstream main")
	w, err := Worktree{Path: ours.work, Branch: "muster/g/a", Base: ours.must(ours.top, "git rev-parse HEAD"),
		Source: ours.top}.Add(ours.top)
	st.Check(err)
	st.Check(w.Prepare(context.Background(), Preparation{}))
	plain.must(plain.top, "git worktree add -q -b muster/g/a ../work")
	j := job{Worktree: w, Top: ours.top, Scratch: st.Root + "/scratch"}

	var marks map[string]bool
	for range 1 + s.IntN(2) {
		both(false, s.mainMoves())
		both(true, s.child())
		both(false, s.user())
		marks = ours.marksIn(`grep -rh @ --exclude-dir=.git . ../work; git -C ../work log -g -p --text`)
		outcome := compare(ours, plain, &j, s.IntN(120), marks)
		if outcomes = append(outcomes, outcome); outcome != "applied" && outcome != "conflict" {
			break
		}
	}

	j.Trash = st.Root + "/ours/trash"
	ours.kill(j, 1+s.IntN(70))
	ours.checkKept("after a killed cleaning", marks)
	if err := j.run(); err != nil && outcomes[len(outcomes)-1] != "unfinished" {
		t.Fatalf("cleaning: %v", err)
	}
	ours.checkKept("after cleaning", marks)
	return outcomes
}

// compare applies in both worlds. In muster's, an apply that is killed at a call of git goes first, if it makes that many.
func compare(ours, plain world, j *job, call int, marks map[string]bool) (outcome string) {
	t := ours.T
	const checkout = `git rev-parse HEAD; git ls-files --stage`
	before, checkoutBefore := ours.must(ours.top, files), ours.must(ours.top, checkout)
	outcome = "applied"
	switch {
	case plain.try(plain.work, plainCommit) != nil:
		outcome = "unfinished"
	case plain.try(plain.top, plainApply) != nil:
		outcome = "conflict"
	}
	var err error
	if call%2 == 0 || !ours.kill(*j, call) {
		ours.checkKept("after a killed apply", marks)
		err = j.run()
	} else if outcome == "applied" {
		outcome = "applied by the killed one"
	}
	ours.checkKept("after an apply", marks)
	equal(t, "HEAD and the index", ours.must(ours.top, checkout), checkoutBefore)
	refusal, _ := errors.AsType[*Refusal](err)
	// muster refuses two things that git takes: a branch that was reset to nothing, and a driver that drops what was never committed.
	wasReset := errors.Is(err, ErrUnfinished) && strings.Contains(err.Error(), "was reset") && plain.try(plain.top, "own muster/g/a") != nil
	wouldDrop := refusal != nil && refusal.Why == Uncommitted && plain.try(plain.top, "git config merge.m.driver") == nil
	switch {
	case outcome != "unfinished" && (wasReset || wouldDrop):
		outcome = "refused"
		equal(t, "the files after a refusal", ours.must(ours.top, files), before)
	case outcome == "unfinished" && !errors.Is(err, ErrUnfinished),
		outcome == "conflict" && (refusal == nil || refusal.Why != Conflict),
		strings.HasPrefix(outcome, "applied") && err != nil:
		t.Fatalf("with plain git the outcome is %q, and muster says %v", outcome, err)
	case err != nil:
		equal(t, "the files after a refusal", ours.must(ours.top, files), before)
	default:
		equal(t, "the files", ours.must(ours.top, files), plain.must(plain.top, files))
	}
	return outcome
}

func TestApplyGivesWhatGitMergeGivesAndNothingIsLost(t *testing.T) {
	shareHome(t)
	var counting sync.Mutex
	outcomes := map[string]int{}
	began := time.Now()
	seed := *firstSeed
	for ; seed == *firstSeed || time.Since(began) < *runFor; seed += seedsInRound {
		t.Run("round", func(t *testing.T) {
			for i := range uint64(seedsInRound) {
				t.Run(fmt.Sprint("seed ", seed+i), func(t *testing.T) {
					ended := play(stageBeside(t), seed+i)
					counting.Lock()
					defer counting.Unlock()
					for _, outcome := range ended {
						outcomes[outcome]++
					}
				})
			}
		})
	}
	t.Logf("%d stories: %v", seed-*firstSeed, outcomes)
	if outcomes["applied"] == 0 || outcomes["conflict"] == 0 {
		t.Errorf("the stories are too alike: %v", outcomes)
	}
}
