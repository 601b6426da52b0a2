package worktree

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"muster/internal/git"
)

// Patch writes the worktree's own work, committed or not, for `git apply`. It commits nothing, and returns what the patch lacks.
func (w Worktree) Patch(out io.Writer) (notes []string, err error) {
	start, end, notes, err := w.span()
	if err != nil {
		return nil, err
	}
	huge, err := w.hugeFiles(start, end)
	if err != nil {
		return nil, err
	}
	// git reads a whole file into memory to put it in a binary patch.
	var only, without []string
	for _, path := range huge {
		only = append(only, ":(literal)"+path)
		without = append(without, ":(literal,exclude)"+path)
	}
	r := w.repository().InLittleMemory()
	err = r.Stream(out, slices.Concat(diffTree("--binary", "--find-renames", start, end), without)...)
	if err != nil || len(huge) == 0 {
		return notes, err
	}
	notes = append(notes, fmt.Sprintf("The patch names these without their content, since each is over %d MB: %s.",
		git.LargestText>>20, Named(huge)))
	return notes, r.Stream(out, slices.Concat(diffTree("--find-renames=100%", start, end), only)...)
}

// Review writes the same work for a person to read, within the limits of git.Runner.Show.
func (w Worktree) Review(out io.Writer) (notes []string, err error) {
	start, end, notes, err := w.span()
	if err != nil {
		return nil, err
	}
	return notes, w.repository().InLittleMemory().Show(out, diffTree("--find-renames", start, end)...)
}

func diffTree(args ...string) []string {
	return slices.Concat([]string{"diff-tree", "-p", "--no-textconv", "--no-ext-diff"}, args, []string{"--"})
}

// span returns the two commits between which the work lies, as Commit would leave it.
func (w Worktree) span() (start, end string, notes []string, err error) {
	if !w.Exists() {
		k, err := w.kept()
		if end = w.tip(k); err != nil || end == "" {
			return "", "", nil, w.errGone()
		}
		start, err = w.startOf(k, end)
		return start, end, nil, err
	}
	p, err := w.plan("Work")
	if err != nil {
		return "", "", nil, err
	}
	defer p.drop()
	end = p.tip
	if p.headRef == w.ref() {
		// An unfinished merge shows as it lies.
		end = p.files
	}
	work := Work{Unfinished: p.unfinished}
	if work.Left, work.Elsewhere, err = w.leftBehind(p); err != nil {
		return "", "", nil, err
	}
	start, err = w.startOf(p.kept, end)
	return start, end, work.Notes(), err
}

// hugeFiles returns the changed files that are larger than git.LargestText, before or after.
func (w Worktree) hugeFiles(start, end string) (paths []string, err error) {
	r := w.repository()
	changes, err := diff(r, start, end)
	if err != nil {
		return nil, err
	}
	var objects strings.Builder
	for _, c := range changes {
		objects.WriteString(c.oldObject + "\n" + c.newObject + "\n")
	}
	out, err := r.Feed(objects.String(), "cat-file", "--batch-check=%(objectsize)")
	for i, line := range strings.Split(out, "\n") {
		// An absent side reads "missing".
		if size, _ := strconv.Atoi(line); size > git.LargestText {
			paths = append(paths, changes[i/2].path)
		}
	}
	return slices.Compact(paths), err
}
