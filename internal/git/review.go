package git

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// maxReview and maxNewFiles are far above what a person reads.
	maxReview   = 32 << 20
	maxNewFiles = 1000
)

// Review writes, for a person to read, the work that Facts counts: its commits, the changes
// to tracked files, and the untracked files. It writes nothing if there is none.
func Review(ctx context.Context, top string, out io.Writer) error {
	if BeingPrepared(DirOf(top)) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, longestLook)
	defer cancel()
	r, err := newOnlooker(ctx, top)
	if err != nil {
		return err
	}
	status, err := r.status()
	if err != nil {
		return err
	}
	base, err := r.baseOf(status)
	if err != nil {
		return err
	}
	if err := r.commitsSince(out, base, status.commit); err != nil {
		return err
	}
	if err := r.Show(out, append(comparison("diff-index", "--patch-with-stat", base.fork, "--"), status.exclusions()...)...); err != nil {
		return err
	}
	return r.newFiles(out, status.untracked)
}

// Show streams a diff for a person, and says so if it is too long to show whole.
func (r Runner) Show(out io.Writer, args ...string) error {
	shown := &limited{out: out, room: maxReview}
	err := r.WithSetting("core.quotePath", "false").Stream(shown, args...)
	switch {
	case shown.cut:
		_, err = fmt.Fprintf(out, "\n\nThis part is cut off at %d MB.\n\n", maxReview>>20)
	case err == nil && shown.room < maxReview:
		_, err = fmt.Fprintln(out)
	}
	return err
}

// limited passes on so many bytes, and then fails.
type limited struct {
	out  io.Writer
	room int
	cut  bool
}

func (l *limited) Write(p []byte) (int, error) {
	if l.room == maxReview && string(p) == "\n" {
		// git prints this for files that were only touched.
		return 1, nil
	}
	n, err := l.out.Write(p[:min(len(p), l.room)])
	l.room -= n
	if err == nil && n < len(p) {
		l.cut = true
		err = io.ErrShortWrite
	}
	return n, err
}

func (r Runner) commitsSince(out io.Writer, b base, commit string) error {
	if b.ahead == 0 {
		return nil
	}
	name := strings.TrimPrefix(strings.TrimPrefix(b.ref, localPrefix), remotePrefix)
	if _, err := fmt.Fprintf(out, "Commits that %s lacks:\n", name); err != nil {
		return err
	}
	return r.Show(out, "log", "--no-color", "--format=  %h %s", b.ref+".."+commit, "--")
}

// newFiles shows untracked files as additions, by way of an index of its own that holds only them.
func (r Runner) newFiles(out io.Writer, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	heading := "Untracked files:\n"
	if len(paths) > maxNewFiles {
		heading = fmt.Sprintf("The first %d of %d untracked files:\n", maxNewFiles, len(paths))
		paths = paths[:maxNewFiles]
	}
	scratch, err := os.MkdirTemp("", "muster-diff-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	r = r.WithEnv("GIT_INDEX_FILE="+filepath.Join(scratch, "index"), "GIT_LITERAL_PATHSPECS=1")
	r = r.WithSetting("core.splitIndex", "false").WithSetting("core.sparseCheckout", "false")
	var files, unshown []string
	for _, path := range paths {
		if isShowable(filepath.Join(r.dir, path)) {
			files = append(files, path)
		} else {
			unshown = append(unshown, " "+path+" (not shown)\n")
		}
	}
	if _, err := io.WriteString(out, heading+strings.Join(unshown, "")); err != nil || len(files) == 0 {
		return err
	}
	if err := r.FeedRecords(files, "add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
		return err
	}
	return r.Show(out, comparison("diff-files", "--patch-with-stat")...)
}

// isShowable is false for a nested repository, and for a file that is huge, is unreadable or has just gone.
func isShowable(path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	return info.Mode()&os.ModeSymlink != 0 || info.Mode().IsRegular() && info.Size() <= LargestText && unix.Access(path, unix.R_OK) == nil
}

// Pager returns the shell command that the user pages diffs with, and whether they want colour.
// It asks outside any repository, whose settings an agent could have written.
func Pager(ctx context.Context) (command string, colour bool) {
	r := Runner{ctx: ctx, dir: "/"}.WithEnv("GIT_DIR=" + os.DevNull)
	command, _ = r.Text("var", "GIT_PAGER")
	forDiffs, _ := r.Text("config", "--type=bool-or-str", "--get", "pager.diff")
	if forDiffs != "" && forDiffs != "true" && forDiffs != "false" && os.Getenv("GIT_PAGER") == "" {
		command = forDiffs
	}
	if command == "" || command == "cat" {
		// With no pager, the dashboard would draw over the diff at once.
		command = "less"
	}
	wanted, _ := r.Text("config", "--get-colorbool", "color.diff", "true")
	inPager, _ := r.Text("config", "--type=bool", "--get", "color.pager")
	return command, wanted != "false" && inPager != "false"
}
