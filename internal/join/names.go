package join

import (
	"cmp"
	"path/filepath"
	"strings"

	"muster/internal/board"
	"muster/internal/text"
)

// labelCards gives a label to each card whose name does not say enough. places[i] is the place of cards[i].
func labelCards(cards []*board.Card, places []board.Place) {
	var projects []string
	parts := map[string][]string{}
	for _, place := range places {
		projects = append(projects, cmp.Or(place.Project, place.Path))
		if place.Project != "" {
			parts[place.Project] = append(parts[place.Project], tellingFolder(place))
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
			labels[i] += "/" + withoutProject(partNames[place.Project][tellingFolder(place)], place.Project)
		}
		uses[labels[i]]++
	}
	for i, label := range labels {
		if uses[label] > 1 {
			label = places[i].Path
		}
		if label = text.Line(label); label != cards[i].Name {
			cards[i].Label = label
		}
	}
}

// withoutProject makes "export" of "shop-export", for a worktree of shop's.
func withoutProject(name, project string) string {
	rest, found := strings.CutPrefix(name, filepath.Base(project))
	if found && len(rest) > 1 && strings.ContainsAny(rest[:1], "-_.") && rest[1] != '/' {
		return rest[1:]
	}
	return name
}

// tellingFolder is the worktree's folder, or the one above if it is merely named after its project.
func tellingFolder(p board.Place) string {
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
	all := []string{board.FolderName(path)}
	for i := strings.LastIndexByte(path, '/') - 1; i >= 0; i-- {
		if path[i] == '/' {
			all = append(all, path[i+1:])
		}
	}
	return all
}

// nameRepositories names each card's repository by as much of its path as tells it from the others. places[i] is the place of cards[i].
func nameRepositories(cards []*board.Card, places []board.Place) {
	var folders []string
	for _, place := range places {
		if place.Repo != "" {
			folders = append(folders, repositoryFolder(place))
		}
	}
	names := distinctNames(folders)
	for i, place := range places {
		if place.Repo != "" {
			cards[i].Repository = text.Line(names[repositoryFolder(place)])
		}
	}
}

// repositoryFolder is x for the bare repositories x.git and x/.bare.
func repositoryFolder(p board.Place) string {
	return strings.TrimSuffix(strings.TrimSuffix(p.Repo, "/.bare"), ".git")
}

// comparePlaces keeps a repository's worktrees together, the main one first.
func comparePlaces(p, q board.Place) int {
	pRepo, pPath := sortKey(p)
	qRepo, qPath := sortKey(q)
	return cmp.Or(cmp.Compare(pRepo, qRepo), cmp.Compare(pPath, qPath))
}

func sortKey(p board.Place) (repo, path string) {
	if p.Repo == "" || p.Repo == p.Path {
		return p.Path, ""
	}
	return p.Repo, p.Path
}
