package worktree

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"muster/internal/git"
)

// Patch writes the worktree's own work, committed or not, for `git apply`. It commits nothing, and returns what the patch lacks.
// paths, if any, limit it to those files and folders.
func (w Worktree) Patch(out io.Writer, paths ...string) (notes []string, err error) {
	return w.writeDiff(out, paths, func(r git.Runner, args []string) error { return r.Stream(out, slices.Insert(args, 1, "--binary")...) })
}

// Review writes the same work for a person to read, within the limits of git.Runner.Show.
func (w Worktree) Review(out io.Writer, paths ...string) (notes []string, err error) {
	return w.writeDiff(out, paths, func(r git.Runner, args []string) error { return r.Show(out, args...) })
}

// FileSize is how much one file has changed. A binary one has no lines.
type FileSize struct {
	Path       string `json:"path"`
	Insertions int    `json:"insertions"`
	Deletions  int    `json:"deletions"`
}

// Summary writes the same work for a model to read, without the content of binary files, and returns its files.
func (w Worktree) Summary(out io.Writer, paths ...string) (files []FileSize, notes []string, err error) {
	notes, err = w.writeDiff(out, paths, func(r git.Runner, args []string) error {
		records, err := r.List(slices.Concat(args[:1], []string{"-r", "-z", "--numstat"}, args[2:])...)
		if err != nil {
			return err
		}
		files = fileSizes(records)
		return r.Stream(out, args...)
	})
	return files, notes, err
}

// fileSizes reads --numstat with -z, in which a rename's two paths are records of their own.
func fileSizes(records []string) (files []FileSize) {
	for ; len(records) > 0; records = records[1:] {
		var file FileSize
		file.Insertions, file.Deletions = git.ParseNumstat(records[0])
		file.Path = strings.SplitN(records[0], "\t", 3)[2]
		if file.Path == "" {
			records = records[2:]
			file.Path = records[0]
		}
		files = append(files, file)
	}
	return files
}

// writeDiff keeps huge files from git, which would read each into memory only to say that it differs.
func (w Worktree) writeDiff(out io.Writer, paths []string, run func(git.Runner, []string) error) (notes []string, err error) {
	start, end, notes, err := w.span()
	if err != nil {
		return nil, err
	}
	huge, err := w.hugeFiles(start, end)
	if err != nil {
		return nil, err
	}
	args := []string{"diff-tree", "-p", "--find-renames", "--no-textconv", "--no-ext-diff", start, end, "--"}
	for _, path := range paths {
		args = append(args, ":(literal)"+path)
	}
	huge = slices.DeleteFunc(huge, func(c change) bool {
		isNamed := func(path string) bool { return strings.HasPrefix(c.path+"/", filepath.Clean(path)+"/") }
		return len(paths) > 0 && !slices.ContainsFunc(paths, isNamed)
	})
	for _, c := range huge {
		args = append(args, ":(literal,exclude)"+c.path)
		if _, err := io.WriteString(out, c.header()); err != nil {
			return nil, err
		}
	}
	if len(huge) > 0 {
		notes = append(notes, fmt.Sprintf("The patch names these without their content, since each is over %d MB: %s.",
			git.LargestText>>20, Named(pathsOf(huge))))
	}
	return notes, run(w.repository().InLittleMemory(), args)
}

// header is what git prints for a binary file. With its whole ids, `git apply` takes the content from the repository.
func (c change) header() string {
	before, after := quotedPath("a/"+c.path), quotedPath("b/"+c.path)
	header := "diff --git " + before + " " + after + "\n"
	switch {
	case c.adds():
		header += "new file mode " + c.newMode + "\n"
		before = os.DevNull
	case c.deletes():
		header += "deleted file mode " + c.oldMode + "\n"
		after = os.DevNull
	case c.oldMode != c.newMode:
		header += "old mode " + c.oldMode + "\nnew mode " + c.newMode + "\n"
	}
	return header + "index " + c.oldObject + ".." + c.newObject + "\nBinary files " + before + " and " + after + " differ\n"
}

// quotedPath writes a path as a patch has it.
func quotedPath(path string) string {
	var escaped strings.Builder
	for _, b := range []byte(path) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(&escaped, `\%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	if escaped.Len() == len(path) {
		return path
	}
	return `"` + escaped.String() + `"`
}

// span returns the two commits between which the work lies, as Commit would leave it.
func (w Worktree) span() (start, end string, notes []string, err error) {
	if !w.hasFiles() {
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
func (w Worktree) hugeFiles(start, end string) (huge []change, err error) {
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
			huge = append(huge, changes[i/2])
		}
	}
	return slices.Compact(huge), err
}
