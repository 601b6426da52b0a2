package claude

import (
	"slices"
	"strings"
)

// permissionUpdate is a change to what Claude allows, as it suggests one and as a hook makes one.
type permissionUpdate struct {
	Type        string           `json:"type"`
	Rules       []permissionRule `json:"rules,omitempty"`
	Behavior    string           `json:"behavior,omitempty"`
	Mode        string           `json:"mode,omitempty"`
	Directories []string         `json:"directories,omitempty"`
	Destination string           `json:"destination"`
}

type permissionRule struct {
	Tool    string `json:"toolName"`
	Content string `json:"ruleContent,omitempty"`
}

const (
	thisSession = "session"
	acceptEdits = "acceptEdits"
)

func setMode(mode string) permissionUpdate {
	return permissionUpdate{Type: "setMode", Mode: mode, Destination: thisSession}
}

// lasting returns what Claude offers in order not to ask again, held to this session. Rules come first, since they allow the least.
func (p permissionRequest) lasting() []permissionUpdate {
	if p.Tool == planTool {
		return []permissionUpdate{setMode(acceptEdits)}
	}
	var rules, others []permissionUpdate
	for _, update := range p.Suggestions {
		update.Destination = thisSession
		switch {
		case update.Type == "addRules" && update.Behavior == "allow" && len(update.Rules) > 0:
			rules = append(rules, update)
		case update.Type == "addDirectories" && len(update.Directories) > 0, update.Type == "setMode" && update.Mode == acceptEdits:
			others = append(others, update)
		}
	}
	if len(rules) == 0 {
		return others
	}
	return slices.Concat(rules, slices.DeleteFunc(others, func(update permissionUpdate) bool { return update.Type == "setMode" }))
}

func describeUpdates(updates []permissionUpdate) string {
	var granted []string
	for _, update := range updates {
		for _, rule := range update.Rules {
			granted = append(granted, strings.TrimSuffix(rule.Tool+"("+rule.Content+")", "()"))
		}
		for _, dir := range update.Directories {
			granted = append(granted, "working in "+dir)
		}
		if update.Mode != "" {
			granted = append(granted, "all edits (the mode "+update.Mode+")")
		}
	}
	return strings.Join(granted, "\n")
}
