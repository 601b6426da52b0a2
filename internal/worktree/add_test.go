package worktree

import (
	"strings"
	"testing"
)

func TestWhichCommitABaseNames(t *testing.T) {
	r := newRig(t, `commit Found; git tag -am Tag v1; commit Later`)
	found := r.user(`git rev-parse HEAD~`)
	for ref, want := range map[string]string{
		"HEAD~": found, "v1": found, ":/Found": found, "HEAD^{/Found}": found, found[:10]: found,
		"^HEAD": "", "^:/Found": "", "HEAD~..HEAD": "", "HEAD:a": "", "--all": "", "missing": "",
	} {
		got, err := ResolveCommit(r.Repo, ref)
		if got != want || want == "" && !strings.Contains(err.Error(), "names no commit") {
			t.Errorf("%s is %q, %v", ref, got, err)
		}
	}
}
