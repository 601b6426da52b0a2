package git

import (
	"context"
	"errors"
	"fmt"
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

// Review returns, for a person to read, the work that Facts counts: its commits, the changes
// to tracked files, and the untracked files. It is empty if there is none.
func Review(ctx context.Context, top string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, longestLook)
	defer cancel()
	r, err := onlooker(ctx, top)
	if err != nil {
		return "", err
	}
	status, err := r.status()
	if err != nil {
		return "", err
	}
	base, err := r.baseOf(status)
	if err != nil {
		return "", err
	}
	r = r.withSetting("core.quotePath", "false")
	r.mostOutput = maxReview
	var review strings.Builder
	for _, section := range []func() (string, error){
		func() (string, error) { return r.commitsSince(base, status.commit) },
		func() (string, error) {
			return r.text(comparison("diff-index", "--patch-with-stat", base.fork, "--")...)
		},
		func() (string, error) { return r.newFiles(status.untracked) },
	} {
		text, err := section()
		if errors.Is(err, errTooMuchOutput) {
			text += fmt.Sprintf("\n\nThis part is cut off at %d MB.", maxReview>>20)
		} else if err != nil {
			return "", err
		}
		if text != "" {
			review.WriteString(text + "\n\n")
		}
	}
	return review.String(), nil
}

func (r runner) commitsSince(b base, commit string) (string, error) {
	if b.ahead == 0 {
		return "", nil
	}
	commits, err := r.text("log", "--no-color", "--format=  %h %s", b.ref+".."+commit, "--")
	name := strings.TrimPrefix(strings.TrimPrefix(b.ref, localPrefix), remotePrefix)
	return "Commits that " + name + " lacks:\n" + commits, err
}

// newFiles shows untracked files as additions, by way of an index of its own that holds only them.
func (r runner) newFiles(paths []string) (string, error) {
	if len(paths) == 0 {
		return "", nil
	}
	heading := "Untracked files:\n"
	if len(paths) > maxNewFiles {
		heading = fmt.Sprintf("The first %d of %d untracked files:\n", maxNewFiles, len(paths))
		paths = paths[:maxNewFiles]
	}
	scratch, err := os.MkdirTemp("", "muster-diff-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	r = r.withEnv("GIT_INDEX_FILE="+filepath.Join(scratch, "index"), "GIT_LITERAL_PATHSPECS=1")
	r = r.withSetting("core.splitIndex", "false").withSetting("core.sparseCheckout", "false")
	var files, unshown []string
	for _, path := range paths {
		if isShowable(filepath.Join(r.dir, path)) {
			files = append(files, path)
		} else {
			unshown = append(unshown, " "+path+" (not shown)\n")
		}
	}
	heading += strings.Join(unshown, "")
	if len(files) == 0 {
		return heading, nil
	}
	pathspecs := strings.Join(files, "\x00")
	if _, err := r.feed(pathspecs, "add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
		return "", err
	}
	patch, err := r.text(comparison("diff-files", "--patch-with-stat")...)
	return heading + patch, err
}

// isShowable is false for a nested repository, and for a file that is unreadable or has just gone.
func isShowable(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && (info.Mode()&os.ModeSymlink != 0 || info.Mode().IsRegular() && unix.Access(path, unix.R_OK) == nil)
}

// Pager returns the shell command that the user pages diffs with, and whether they want colour.
// It asks outside any repository, whose settings an agent could have written.
func Pager(ctx context.Context) (command string, colour bool) {
	r := runner{ctx: ctx, dir: "/"}.withEnv("GIT_DIR=" + os.DevNull)
	command, _ = r.text("var", "GIT_PAGER")
	forDiffs, _ := r.text("config", "--type=bool-or-str", "--get", "pager.diff")
	if forDiffs != "" && forDiffs != "true" && forDiffs != "false" && os.Getenv("GIT_PAGER") == "" {
		command = forDiffs
	}
	if command == "" || command == "cat" {
		// With no pager, the dashboard would draw over the diff at once.
		command = "less"
	}
	wanted, _ := r.text("config", "--get-colorbool", "color.diff", "true")
	inPager, _ := r.text("config", "--type=bool", "--get", "color.pager")
	return command, wanted != "false" && inPager != "false"
}
