package worktree

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"muster/internal/git"
)

// mostUntracked is how many bytes of new files muster commits at once. More are a build's output or a download.
const mostUntracked = 32 << 20

// bulkAmong returns the files and folders to leave out, so that the other new files fit. It is given their sizes.
// What Git LFS takes does not count, and nor does what was only moved.
func (w Worktree) bulkAmong(r git.Runner, sizes map[string]int64, head string) ([]string, error) {
	var total int64
	for _, size := range sizes {
		total += size
	}
	if total <= mostUntracked {
		return nil, nil
	}
	large, err := filteredBy(r, slices.Collect(maps.Keys(sizes)), regexp.MustCompile(`^lfs$`))
	if err != nil {
		return nil, err
	}
	tracked, err := r.List("ls-tree", "-r", "-z", "--long", head)
	if err != nil {
		return nil, err
	}
	b := bulk{children: map[string][]string{}, sizes: map[string]int64{}, tracked: map[string]bool{".": true}}
	goneNames, goneSizes := map[string]bool{}, map[string]bool{}
	for _, record := range tracked {
		facts, path, _ := strings.Cut(record, "\t")
		for _, dir := range foldersAbove(path) {
			b.tracked[dir] = true
		}
		if !present(filepath.Join(w.Path, path)) {
			goneNames[filepath.Base(path)] = true
			goneSizes[strings.Fields(facts)[3]] = true
		}
	}
	for path, size := range sizes {
		wasMoved := goneNames[filepath.Base(path)] || goneSizes[strconv.FormatInt(size, 10)]
		if !large[path] && !wasMoved {
			b.add(path, size)
			continue
		}
		for _, dir := range foldersAbove(path) {
			b.tracked[dir] = true
		}
	}
	left, _ := b.trim(".")
	return left, nil
}

// bulk is a tree of new files.
type bulk struct {
	children map[string][]string
	sizes    map[string]int64
	// tracked has the folders that hold something which is committed in any case.
	tracked map[string]bool
}

func (b bulk) add(path string, size int64) {
	b.sizes[path] = size
	for ; path != "."; path = filepath.Dir(path) {
		dir := filepath.Dir(path)
		known := b.children[dir] != nil
		b.children[dir] = append(b.children[dir], path)
		if known {
			return
		}
	}
}

// trim returns what to leave out at or below a path, and the size of the rest.
// A large part goes alone, so that the sources beside it stay. A new folder of many such parts goes whole.
func (b bulk) trim(path string) (left []string, rest int64) {
	const fewParts = 8
	children, isFolder := b.children[path]
	if !isFolder {
		return nil, b.sizes[path]
	}
	sizes := map[string]int64{}
	for _, child := range children {
		below, size := b.trim(child)
		left = append(left, below...)
		sizes[child] = size
		rest += size
	}
	for rest > mostUntracked {
		largest := slices.Max(slices.Collect(maps.Values(sizes)))
		for child, size := range sizes {
			if size >= largest/4 && size > 0 {
				left = append(left, b.parts(child)...)
				rest -= size
				delete(sizes, child)
			}
		}
	}
	if len(left) > fewParts && !b.tracked[path] {
		return []string{path + "/"}, 0
	}
	return left, rest
}

// parts returns the fewest files and folders that cover the new files at or below a path, and nothing else.
func (b bulk) parts(path string) (parts []string) {
	children, isFolder := b.children[path]
	switch {
	case !isFolder:
		return []string{path}
	case !b.tracked[path]:
		return []string{path + "/"}
	}
	for _, child := range children {
		parts = append(parts, b.parts(child)...)
	}
	return parts
}
