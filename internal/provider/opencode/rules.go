package opencode

import (
	"cmp"
	"path"
	"slices"

	"muster/internal/session"
)

// rule is a permission rule. 1.x has permission, pattern and action;
// 2.x has action, resource and effect.
type rule struct {
	Permission, Pattern, Action, Resource, Effect string
}

func accessOf(rules []rule) session.Access {
	if edit, _ := allows(rules, "edit"); !edit {
		return session.Read
	}
	if shell, except := allows(rules, "bash", "shell"); !shell || except {
		return session.Edit
	}
	return session.Full
}

// allows reports whether a tool runs without asking, and whether some
// uses of it are excepted. The last rule that matches wins.
func allows(rules []rule, names ...string) (allowed, except bool) {
	for _, r := range rules {
		allow := cmp.Or(r.Effect, r.Action) == "allow"
		switch {
		case !slices.ContainsFunc(names, r.covers):
		case cmp.Or(r.Pattern, r.Resource) == "*":
			allowed, except = allow, false
		case !allow:
			except = true
		}
	}
	return allowed, except
}

func (r rule) covers(tool string) bool {
	matches, _ := path.Match(cmp.Or(r.Permission, r.Action), tool)
	return matches
}
