package git

import (
	"slices"
	"strings"
	"testing"
)

// FuzzOutput reads the same text as the output of each git command that a card's facts come from.
func FuzzOutput(f *testing.F) {
	f.Add("# branch.oid abc\x00# branch.head main\x001 .M a\x002 R. new\x00old\x00u UU b\x00? c\x00")
	f.Add("3\t1\ta\n-\t-\tpicture\n")
	f.Add("refs/heads/main  refs/remotes/origin/main\nrefs/remotes/origin/HEAD refs/remotes/origin/main \n")
	f.Add("1\x00tree\x00\x000\x00tree\x00a\x00b\x00\x00")
	f.Fuzz(func(t *testing.T, out string) {
		entries := Records(out)
		s := parseStatus(entries, Placed{})
		if len(s.changed)+len(s.untracked) > len(entries) {
			t.Fatalf("%d entries give %+v", len(entries), s)
		}
		if insertions, deletions := ParseNumstat(out); insertions < 0 || deletions < 0 {
			t.Fatalf("+%d -%d", insertions, deletions)
		}
		for _, ref := range parseBranches(out).bases("main", s.branch) {
			if !strings.Contains(out, ref+" ") {
				t.Fatalf("the base %q is no branch", ref)
			}
		}
		if slices.ContainsFunc(parseOutcomes(out), func(o outcome) bool { return !o.clean && len(o.files) == 0 }) {
			t.Fatal("a conflict names nothing")
		}
		// A file's name, whatever it looks like, is never read as an entry.
		name := strings.ReplaceAll(out, "\x00", "")
		s = parseStatus([]string{"2 R. " + name, name, "? " + name}, Placed{})
		if len(s.changed) != 1 || !slices.Equal(s.untracked, []string{name}) || s.commit != "" || s.branch != "" {
			t.Fatalf("files named %q give %+v", name, s)
		}
	})
}
