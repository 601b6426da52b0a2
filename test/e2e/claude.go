//go:build e2e

package e2e

import (
	"path/filepath"

	"muster/test/e2e/script"
)

func claudeDriver() driver {
	return driver{
		command:      "claude",
		prepare:      prepareClaude,
		settingsFile: "~/.claude/settings.json",
		marshal:      marshalJSON,
		ready:        func(p *Pane) bool { return p.Shows("── ❯") }, // the input box
		asking:       "Do you want to",
		approveKey:   "Enter",
		quit:         "/exit",
	}
}

func prepareClaude(r *Rig) object {
	// Claude remembers an approved key by its last 20 characters.
	const key = "dummy-key-0123456789"
	r.Env = append(r.Env,
		"ANTHROPIC_API_KEY="+key,
		"ANTHROPIC_BASE_URL="+r.Model.URL,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_AUTOUPDATER=1",
		"CLAUDE_CODE_TMPDIR="+filepath.Join(r.Root, "tmp"),
		"CLAUDE_CODE_WORKFLOW_MAX_CONCURRENT_AGENTS=8", // the default depends on the number of cores
	)
	r.writeJSON("~/.claude.json", object{
		"hasCompletedOnboarding":  true,
		"hasSeenAutoDefaultNudge": true, // or a dialog offers auto mode from the second start on
		"theme":                   "dark",
		"customApiKeyResponses":   object{"approved": []string{key}, "rejected": []string{}},
		"projects":                object{r.Repo: object{"hasTrustDialogAccepted": true, "hasCompletedProjectOnboarding": true}},
	})
	return object{
		"enableWorkflows": true,
		"permissions": object{
			"defaultMode": "default",
			"allow":       []string{"Workflow", "Bash", "Edit(./**)"},
			"ask":         []string{"Bash(" + script.ApprovalMark + ")"},
		},
	}
}
