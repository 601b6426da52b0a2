package opencode

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/provider"
)

// maxLinkRules leaves room in the 128 KiB that Linux allows one variable.
const maxLinkRules = 100 << 10

// nameRules returns the edit rules that deny some names in any folder, every one after a comma. A star matches slashes too.
func nameRules(names []string) string {
	var rules strings.Builder
	for _, name := range names {
		for _, pattern := range []string{name, name + "/*", "*/" + name, "*/" + name + "/*"} {
			fmt.Fprintf(&rules, `,%s:"deny"`, provider.Quote(pattern))
		}
	}
	return rules.String()
}

// pathRules returns those that deny some closed paths, and each link out of dir. opencode
// judges a path as it is written, and follows links. A child has no shell with which to make new ones.
func pathRules(ctx context.Context, dir string, closed []string) (string, error) {
	dir = disk.Resolve(dir)
	links, err := linksOut(ctx, dir)
	if err != nil {
		return "", err
	}
	links = append(links, closed...)
	// A rule's path starts at the directory or at the worktree's top, which outside git is the root.
	top := "/"
	if place := git.Find(dir).Place; place.Repo != "" {
		top = place.Path
	}
	var rules strings.Builder
	for _, base := range slices.Compact([]string{dir, top}) {
		for _, link := range links {
			path, err := filepath.Rel(base, link)
			if err != nil {
				return "", err
			}
			fmt.Fprintf(&rules, `,%s:"deny",%s:"deny"`, provider.Quote(path), provider.Quote(path+"/*"))
		}
	}
	if rules.Len() > maxLinkRules {
		return "", fmt.Errorf("%s has too many symbolic links (%d) to deny each; use a worktree or another provider", dir, len(links))
	}
	return rules.String(), nil
}

// linksOut returns the paths under dir through which a write could leave it.
func linksOut(ctx context.Context, dir string) ([]string, error) {
	var links []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, unreadable error) error {
		switch {
		case unreadable != nil:
			links = append(links, path)
		case entry.IsDir() && entry.Name() == "node_modules" && path != dir:
			// It can hold thousands of links, so it counts as one.
			links = append(links, path)
			return filepath.SkipDir
		case entry.Type() == fs.ModeSymlink && !isFileUnder(dir, path):
			// A link to a directory inside counts too, as a second name for the links in there.
			links = append(links, path)
		}
		return ctx.Err()
	})
	return links, err
}

func isFileUnder(dir, path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && strings.HasPrefix(disk.Resolve(path), dir+"/")
}
