package detector

import (
	"cmp"
	"path"
	"slices"

	"muster/internal/board"
)

// opencodeRule is a permission rule. 1.x has permission, pattern and action;
// 2.x has action, resource and effect.
type opencodeRule struct {
	Permission, Pattern, Action, Resource, Effect string
}

func opencodeAccess(rules []opencodeRule) board.Access {
	if edit, _ := opencodeAllows(rules, "edit"); !edit {
		return board.Read
	}
	if shell, except := opencodeAllows(rules, "bash", "shell"); !shell || except {
		return board.Edit
	}
	return board.Full
}

// opencodeAllows reports whether a tool runs without asking, and whether some
// uses of it are excepted. The last rule that matches wins.
func opencodeAllows(rules []opencodeRule, names ...string) (allowed, except bool) {
	for _, r := range rules {
		tool, allow := cmp.Or(r.Permission, r.Action), cmp.Or(r.Effect, r.Action) == "allow"
		switch {
		case !slices.ContainsFunc(names, func(name string) bool {
			matches, _ := path.Match(tool, name)
			return matches
		}):
		case cmp.Or(r.Pattern, r.Resource) == "*":
			allowed, except = allow, false
		case !allow:
			except = true
		}
	}
	return allowed, except
}
