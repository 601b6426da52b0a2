package board

import (
	"cmp"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// Title returns what people know the card by.
func (c *Card) Title() string { return cmp.Or(c.Label, c.Name) }

// Same reports whether two cards have the same heading and the very same sessions.
func (c *Card) Same(d *Card) bool {
	sameNames := c.Path == d.Path && c.Name == d.Name && c.Branch == d.Branch && c.Label == d.Label && c.Repository == d.Repository
	sameHost := c.Host == d.Host && c.Stale == d.Stale
	sameGit := c.Git == d.Git || reflect.DeepEqual(c.Git, d.Git)
	return sameNames && sameHost && sameGit && slices.Equal(c.Sessions, d.Sessions)
}

// TellingBranch returns the branch, unless it only repeats the card's name as tools that make worktrees spell it.
func (c *Card) TellingBranch() string {
	switch strings.ReplaceAll(c.Branch, "/", "-") {
	case c.Name, "worktree-" + c.Name, strings.ReplaceAll(c.Title(), "/", "-"):
		return ""
	}
	return c.Branch
}

// FolderName returns the name of the card at path, which is never empty or dots alone.
func FolderName(path string) string {
	name := Text(filepath.Base(path))
	if strings.Trim(name, ". ") == "" {
		return "elsewhere"
	}
	return name
}

// labelCards gives a label to each card whose name does not say enough. places[i] is the place of cards[i].
func labelCards(cards []*Card, places []Place) {
	var projects []string
	parts := map[string][]string{}
	for _, place := range places {
		projects = append(projects, cmp.Or(place.Project, place.Path))
		if place.Project != "" {
			parts[place.Project] = append(parts[place.Project], place.tellingFolder())
		}
	}
	projectNames := distinctNames(projects)
	partNames := make(map[string]map[string]string, len(parts))
	for project, folders := range parts {
		partNames[project] = distinctNames(folders)
	}
	labels := make([]string, len(places))
	uses := make(map[string]int, len(places))
	for i, place := range places {
		labels[i] = projectNames[projects[i]]
		if place.Project != "" {
			labels[i] += "/" + partNames[place.Project][place.tellingFolder()]
		}
		uses[labels[i]]++
	}
	for i, label := range labels {
		if uses[label] > 1 {
			label = places[i].Path
		}
		if label = Text(label); label != cards[i].Name {
			cards[i].Label = label
		}
	}
}

// tellingFolder is the worktree's folder, or the one above if it is merely named after its project.
func (p Place) tellingFolder() string {
	if filepath.Base(p.Path) == filepath.Base(p.Project) {
		return filepath.Dir(p.Path)
	}
	return p.Path
}

// distinctNames names each path by the fewest of its last folders that no other path ends with.
func distinctNames(paths []string) map[string]string {
	names := make(map[string]string, len(paths))
	uses := make(map[string]int, len(paths))
	for _, path := range paths {
		if _, seen := names[path]; seen {
			continue
		}
		names[path] = path
		for _, ending := range endings(path) {
			uses[ending]++
		}
	}
	for path := range names {
		for _, ending := range endings(path) {
			if uses[ending] == 1 {
				names[path] = ending
				break
			}
		}
	}
	return names
}

// endings returns "c", "b/c" and "a/b/c" for "/a/b/c".
func endings(path string) []string {
	all := []string{FolderName(path)}
	for i := strings.LastIndexByte(path, '/') - 1; i >= 0; i-- {
		if path[i] == '/' {
			all = append(all, path[i+1:])
		}
	}
	return all
}
