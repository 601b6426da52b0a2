package worktrees

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"muster/test/rig"
	"muster/test/stage"
)

// killingGit is a git that kills its caller, and itself, at the call whose number is in KILL_AT.
const killingGit = `#!/bin/sh
echo >> "$CALLS"
[ $(wc -l < "$CALLS") = "$KILL_AT" ] && kill -9 $PPID $$
exec %s "$@"
`

// fillers is how many files a child adds, so that a kill can fall between two of them.
const fillers = 150

// randomEdits returns scripts for a child and a user, and the marks that each leaves in files.
func randomEdits(random *rand.Rand, clash bool) (child, user string, childMarks, userMarks []string) {
	child = fmt.Sprintf("mkdir fill; for i in $(seq 100 %d); do echo $i > fill/$i; done", 99+fillers)
	user = "echo user-new > new; echo user-ignored > u.log"
	userMarks = []string{"user-new", "user-ignored"}
	for i := range 6 {
		childMarks = append(childMarks, fmt.Sprint("child-", i))
		child += fmt.Sprintf("; echo child-%d >> f%[1]d", i)
		child += fmt.Sprintf([]string{"; : %d", "; chmod +x f%d", "; mv f%d moved%[1]d", "; mkdir -p d; mv f%d d/"}[random.IntN(4)], i)
		if random.IntN(3) > 0 {
			userMarks = append(userMarks, fmt.Sprint("user-", i))
			user += fmt.Sprintf("; (echo user-%d; cat f%[1]d) > ../edit; cat ../edit > f%[1]d", i)
			user += fmt.Sprintf([]string{"; : %d", "; git add f%d"}[random.IntN(2)], i)
		}
	}
	if clash {
		user += "; echo user-clash >> f0"
		userMarks = append(userMarks, "user-clash")
	}
	return child, user, childMarks, userMarks
}

// killedAtRandom runs a command of muster's, and kills it at one of its calls of git, or as soon as a file shows its progress.
func killedAtRandom(s *stage.Stage, random *rand.Rand, worktree string, args ...string) (killed bool) {
	s.Write(s.Root+"/calls", "")
	cmd := exec.Command("muster", args...)
	cmd.Dir = s.Repo
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = append(os.Environ(), "PATH="+s.Root+"/killing:"+os.Getenv("PATH"), "CALLS="+s.Root+"/calls")
	sign := []string{"", fmt.Sprint(s.Repo, "/fill/", 100+random.IntN(fillers)), worktree + ".removing"}[random.IntN(3)]
	if sign == "" {
		cmd.Env = append(cmd.Env, fmt.Sprint("KILL_AT=", 1+random.IntN(90)))
	}
	s.Check(cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for sign != "" && len(ended) == 0 {
		if _, err := os.Lstat(sign); err == nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
			break
		}
	}
	return <-ended != nil && !cmd.ProcessState.Exited()
}

func TestKillsLoseNobodysWork(t *testing.T) {
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 13))
			s, p, sh := harvesting(t)
			s.Write(s.Root+"/killing/git", fmt.Sprintf(killingGit, git))
			sh(`chmod +x ../killing/git; for i in 0 1 2 3 4 5; do seq ${i}00 ${i}40 > f$i; done; git add .; git commit -qm files`)
			clash := seed%4 == 3
			child, user, childMarks, userMarks := randomEdits(random, clash)
			task := implement(p, "one", child)
			sh(user + `; echo child-late > ` + task.Worktree + `/late`)
			childMarks = append(childMarks, "child-late")
			const home = `grep -rhE '^(user|child)-' --exclude-dir=.git --exclude-dir='.muster-apply-*' . || true`
			const staged = `git ls-files --stage; git rev-parse HEAD`
			stagedBefore := sh(staged)
			check := func(when, script string, marks []string) {
				t.Helper()
				found := sh(script)
				for _, mark := range marks {
					if !strings.Contains(found, mark) {
						t.Fatalf("%s, %s is lost", when, mark)
					}
				}
			}
			anywhere := fmt.Sprintf(`%s; git grep -h child- %s || true; cat %s/late || true`, home, task.Branch, task.Worktree)

			for range 3 {
				args := [][]string{{"task", "apply"}, {"task", "apply", "--clean"}, {"task", "clean"}}[random.IntN(3)]
				when := fmt.Sprint("after ", args, ", killed: ", killedAtRandom(s, random, task.Worktree, append(args, task.ID)...))
				t.Log(when)
				check(when, home, userMarks)
				check(when, anywhere, childMarks)
				rig.Equal(t, "the index and HEAD "+when, sh(staged), stagedBefore)
			}

			sh(`muster task apply ` + task.ID + ` || true; muster task clean ` + task.ID)
			check("in the end", home, userMarks)
			check("in the end", anywhere, childMarks)
			rig.Equal(t, "the litter", sh(`ls -d .muster-apply-* `+task.Worktree+`* 2>/dev/null || true; git worktree list | sed 1d`), "")
			if clash {
				rig.Equal(t, "that a conflict has left files", strings.Contains(sh(home+"; ls"), "child-"), false)
				return
			}
			check("in the end", home, childMarks)
			rig.Equal(t, "the marks, each once", len(strings.Fields(sh(home))), len(childMarks)+len(userMarks))
			rig.Equal(t, "the child's other files", len(strings.Fields(sh(`cat fill/*`))), fillers)
			rig.Equal(t, "the branches left", sh(`git branch --list 'muster/*'`), "")
		})
	}
}
