package work

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"muster/internal/git"
)

func (m machine) needTrials() {
	if version, _ := git.Version(); !git.TriesMerges(version) {
		m.T.Skip(version, "gives no verdict")
	}
}

// seeds returns a few, or as many as STORIES says.
func seeds(few int) int {
	if many, err := strconv.Atoi(os.Getenv("STORIES")); err == nil {
		return many
	}
	return few
}

// randomEdits returns a script of a few changes, each with a word that no other side writes.
func randomEdits(random *rand.Rand, word string) (script string) {
	for range 1 + random.IntN(3) {
		file := []string{"lines", "d/one", "union", "binary"}[random.IntN(4)]
		edit := fmt.Sprintf(`sed '%ds/.*/%s/' %s > ../edited && cat ../edited > %[3]s`, 1+random.IntN(5), word, file)
		script += "{ " + []string{
			edit, edit, edit, "rm " + file, "git mv " + file + " moved-" + word, "echo " + word + " > new", "mkdir new && echo " + word +
				" > new/x",
			"git add -A && git commit -qm " + word,
		}[random.IntN(8)] + "; } 2>/dev/null || :\n"
	}
	return script
}

// story has main and two worktrees, each with changes of its own.
func story(t *testing.T, random *rand.Rand) (m machine, one, two string) {
	m = newProject(t)
	one, two = m.Root+"/one", m.Root+"/two"
	m.inGit(m.Repo, `mkdir d; seq 21 40 > d/one; seq 41 60 > union; seq 61 80 > binary
		printf 'union merge=union\nbinary -merge\n' > .gitattributes; git add .; git commit -qm More; git worktree add -q ../one
		git worktree add -q ../two`)
	m.inGit(one, randomEdits(random, "one"))
	m.inGit(two, randomEdits(random, "two"))
	m.inGit(m.Repo, randomEdits(random, "main")+`git add -A; git commit -q --allow-empty -m Main`)
	return m, one, two
}

// gitMerges returns the files in which `git merge` of one commit into another conflicts, or says that it adds nothing.
func (m machine) gitMerges(ours, theirs string) string {
	return m.inGit(m.Repo, `git worktree add -q --detach ../oracle `+ours+`; cd ../oracle
		git merge --no-edit `+theirs+` >/dev/null && git diff --quiet `+ours+` && echo nothing
		git diff --name-only --diff-filter=U | sed 's/~.*//' | sort -u; cd ..; git -C one worktree remove --force ../oracle`)
}

func TestAVerdictAgreesWithGitMerge(t *testing.T) {
	for seed := range seeds(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			m, one, two := story(t, random)
			m.needTrials()
			look := func(path string) *git.Work {
				work, err := git.Look(t.Context(), path, m.Root+"/trials")
				m.Check(err)
				m.Check(work.TryBase(t.Context()))
				return work
			}
			first, second := look(one), look(two)
			between, err := first.TrySiblings(t.Context(), []*git.Work{second})
			m.Check(err)
			for _, path := range []string{one, two} {
				m.inGit(path, `git add -A; git commit -q --allow-empty -m All`)
			}
			var got []string
			if first.Facts.Landed || m.inGit(one, `git diff --name-only main...`) == "" {
				got = []string{"nothing"}
			}
			for _, conflict := range first.Facts.Conflicts {
				got = append(got, conflict.Files...)
			}
			m.equal("with main", strings.Join(got, "\n"), m.gitMerges("main", "one"))
			if !first.Facts.Landed && !second.Facts.Landed {
				m.equal("with the sibling", strings.Join(between[second], "\n"), strings.TrimPrefix(m.gitMerges("two", "one"), "nothing"))
			}
		})
	}
}

// faultyGit fails, or kills its caller, at the call that ~/countdown counts down to.
const faultyGit = `#!/bin/sh
if [ -n "$FAULT" ]; then
	read -r left < ~/countdown; echo $((left-1)) > ~/countdown
	[ "$left" = 0 ] && { [ "$FAULT" = kill ] && kill -9 $PPID; exit 128; }
fi
FAULT= exec %s "$@"
`

func TestALandingOrRemovalThatIsCutShortLosesNothing(t *testing.T) {
	for seed := range seeds(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 2))
			m, one, _ := story(t, random)
			m.Check(os.WriteFile(m.Bin+"/git", fmt.Appendf(nil, faultyGit, m.inGit(m.Repo, "command -v git")), 0o700))
			m.inGit(one, `echo precious > precious; echo secret > .env`)
			m.inGit(m.Repo, `echo mine >> a`)
			want := m.inGit(one, `export GIT_INDEX_FILE=../index; git add -A; git write-tree`)
			command := []string{"land", "land --squash", "remove"}[random.IntN(3)]
			for _, calls := range []int{random.IntN(60), 60 + random.IntN(100), -1} {
				fault := []string{"kill", "fail"}[random.IntN(2)]
				m.Write(m.Home+"/countdown", fmt.Sprintln(calls))
				t.Log(m.inGit(m.Repo, `FAULT=`+fault+` muster `+command+` ../one 2>&1 || :`))
				trees := m.inGit(m.Repo, `git log --all --format=%T; cd ../one 2>/dev/null || exit 0
					export GIT_INDEX_FILE=../index; git add -A; git write-tree`)
				if !slices.Contains(strings.Fields(trees), want) {
					t.Fatalf("%s, with a fault after %d calls, lost the work", command, calls)
				}
				m.equal("the user's edit", m.inGit(m.Repo, `tail -1 a`), "mine")
				m.equal("the ignored file", m.inGit(m.Root, `find . -name .env -exec cat {} +`), "secret")
				m.inGit(m.Repo, `git cat-file -e main:precious || git cat-file -e one:precious || test -e ../one/precious`)
			}
		})
	}
}
