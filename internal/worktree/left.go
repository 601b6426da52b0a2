package worktree

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/text"
)

// Left is a file, or a folder with a slash at its end, that is in a worktree and not on its branch.
type Left struct {
	Path string
	Why  Reason
}

// Reason says why something is not on the branch.
type Reason string

// The reasons.
const (
	Secret     Reason = "named like a secret"
	Bulk       Reason = "untracked and over 32 MB"
	Link       Reason = "a link out of the worktree"
	Repository Reason = "a repository of its own"
	Submodule  Reason = "changes inside a submodule"
	Overlooked Reason = "marked skip-worktree"
	BadName    Reason = "a name that git refuses"
)

// smallFile is the most that is compared with the user's copy, or applied without having been committed.
const smallFile = 1 << 20

func leave(why Reason, paths ...string) (left []Left) {
	for _, path := range paths {
		left = append(left, Left{path, why})
	}
	return left
}

// within returns a test for the paths that are among some left ones, or below them.
func within(left []Left) func(path string) bool {
	paths := map[string]bool{}
	for _, l := range left {
		paths[strings.TrimSuffix(l.Path, "/")] = true
	}
	return func(path string) bool {
		path = strings.TrimSuffix(path, "/")
		return paths[path] || slices.ContainsFunc(foldersAbove(path), func(dir string) bool { return paths[dir] })
	}
}

// whatToLeave picks, from new files and from the links that were committed, those that do not belong on a branch.
func (w Worktree) whatToLeave(r git.Runner, fresh, committedLinks []string, head string) (left []Left, err error) {
	secret := regexp.MustCompile(`(^|/)(\.env(\.[^/]*)?|[^/]*\.(env|key|pem|p12|pfx|jks|keystore)|id_(rsa|dsa|ecdsa|ed25519)` +
		`|\.netrc|\.pgpass|\.pypirc|\.git-credentials|credentials\.json)$`)
	example := regexp.MustCompile(`\b(example|sample|template|dist|defaults)\b[^/]*$`)
	// git refuses a name by which Windows could reach the git directory.
	refused := regexp.MustCompile(`(^|[/\\])(\.git|git~1)[. ]*([/\\:]|$)`)
	sizes := map[string]int64{}
	var secrets []string
	for _, path := range fresh {
		name := strings.ToLower(path)
		info, err := os.Lstat(filepath.Join(w.Path, path))
		switch {
		case err != nil:
		case strings.HasSuffix(path, "/"):
			left = append(left, Left{path, Repository})
		case refused.MatchString(name):
			left = append(left, Left{path, BadName})
		case w.isBorrowed(path):
			left = append(left, Left{path, Link})
		case info.Mode().IsRegular() && secret.MatchString(name) && !example.MatchString(name):
			secrets = append(secrets, path)
		default:
			sizes[path] = info.Size()
		}
	}
	left = append(left, leave(Link, slices.DeleteFunc(slices.Clone(committedLinks), not(w.isBorrowed))...)...)
	encrypted, err := filteredBy(r, secrets, regexp.MustCompile(`crypt|secret|sops|vault|\bage\b|seal`))
	if err != nil {
		return nil, err
	}
	secrets, err = withoutMoved(r, head, slices.DeleteFunc(secrets, func(path string) bool { return encrypted[path] }))
	if err != nil {
		return nil, err
	}
	left = append(left, leave(Secret, secrets...)...)
	bulk, err := w.bulkAmong(r, sizes, head)
	return append(left, leave(Bulk, bulk...)...), err
}

// withoutMoved drops the new files that have the name or the content of one that was committed, and has gone.
func withoutMoved(r git.Runner, head string, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	gone, err := changesOf(r.List("diff-index", "--cached", "-z", "--no-renames", "--diff-filter=D", head, "--"))
	if len(gone) == 0 {
		return paths, err
	}
	known := map[string]bool{}
	for _, c := range gone {
		known[filepath.Base(c.path)] = true
		known[c.oldObject] = true
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		object, _ := r.Text("hash-object", "--", path)
		return known[filepath.Base(path)] || known[object]
	}), nil
}

// filteredBy returns those of some paths that pass through a filter with a matching name.
func filteredBy(r git.Runner, paths []string, name *regexp.Regexp) (map[string]bool, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	settings, settingsErr := r.Settings()
	// An attribute may name a filter that is not set up, and then git stores the file as it is.
	matches := map[string]bool{}
	for _, s := range settings {
		matches[s.Filter()] = s.Filter() != "" && name.MatchString(s.Filter())
	}
	filterOf, err := r.Attribute("filter", paths)
	filtered := map[string]bool{}
	for path, filter := range filterOf {
		filtered[path] = matches[filter]
	}
	return filtered, errors.Join(settingsErr, err)
}

// isBorrowed reports whether a path is a link that leads into the user's checkout, or out of the worktree
// in place of something that git ignores. A rule such as node_modules/ matches a folder, and no link.
func (w Worktree) isBorrowed(path string) bool {
	link := filepath.Join(w.Path, path)
	text, err := os.Readlink(link)
	if err != nil {
		return false
	}
	if users, err := os.Readlink(filepath.Join(w.Source, path)); w.Source != "" && err == nil && users == text {
		return git.At(w.Source).Do("ls-files", "--error-unmatch", "--", ":(literal)"+path) != nil
	}
	target := disk.Resolve(link)
	switch {
	case inside(w.Path, target):
		return false
	case w.Source == "" || inside(w.Source, target):
		return true
	}
	err = git.At(w.Source).Do("check-ignore", "--quiet", "--no-index", "--", "./"+path+"/")
	exit, failed := errors.AsType[*exec.ExitError](err)
	const notIgnored = 1
	return !failed || exit.ExitCode() != notIgnored
}

// inside reports whether a resolved path is top or below it.
func inside(top, path string) bool { return strings.HasPrefix(path+"/", disk.Resolve(top)+"/") }

// sameAsSource reports whether a path leads to the same as it does in the user's checkout: one file or folder, a copy of a
// small file, or nothing.
func (w Worktree) sameAsSource(path string) bool {
	if w.Source == "" {
		return false
	}
	own, users := filepath.Join(w.Path, path), filepath.Join(w.Source, path)
	if !present(own) && !present(users) || disk.Resolve(own) == disk.Resolve(users) {
		return true
	}
	return sameContent(own, users)
}

func sameContent(a, b string) bool {
	first, firstErr := disk.ReadFile(a, smallFile)
	second, secondErr := disk.ReadFile(b, smallFile)
	return firstErr == nil && secondErr == nil && bytes.Equal(first, second)
}

// describeLeft names what is left, by its reasons.
func describeLeft(left []Left) string {
	var reasons []Reason
	paths := map[Reason][]string{}
	for _, l := range left {
		if paths[l.Why] == nil {
			reasons = append(reasons, l.Why)
		}
		paths[l.Why] = append(paths[l.Why], l.Path)
	}
	var parts []string
	for _, why := range reasons {
		parts = append(parts, fmt.Sprintf("%s (%s)", Named(paths[why]), why))
	}
	return strings.Join(parts, "; ")
}

// Named lists the first few of some paths as plain text, and counts the rest.
func Named(paths []string) string {
	const most = 10
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	var names []string
	for _, path := range paths[:min(len(paths), most)] {
		names = append(names, text.Line(path))
	}
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(paths)-most)
	}
	return strings.Join(names, ", ")
}
