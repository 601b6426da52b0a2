package codex

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"muster/internal/disk"
	"muster/internal/provider"
	"muster/internal/provider/commandhook"
)

const howToApprove = `start Codex and trust muster's hooks at "Hooks need review", or under /hooks`

// hookApproval is what Codex stores when the user reviews a hook.
type hookApproval struct {
	Hash    string `toml:"trusted_hash"`
	Enabled *bool  `toml:"enabled"`
}

// checkTrust only reads the user's approval. Giving it is Codex's business.
func (c userConfig) checkTrust(lists ...commandhook.List) provider.Finding {
	finding := provider.Fine.Finding("hooks are trusted")
	for _, list := range lists {
		for _, handler := range list.Ours {
			approval := c.approvalOf(list.Path, handler)
			if isTurnedOff(approval.Enabled) {
				return provider.Broken.WithFix("hooks are turned off, so Codex skips them", howToApprove)
			}
			if approval.Hash == "" {
				return provider.Pending.WithFix("hooks are not trusted yet; Codex asks when it next starts", howToApprove)
			}
			if !handler.Extended && approval.Hash != approvalHash(handler) {
				finding = provider.Advice.WithFix("hooks were trusted, but seem to have changed since", howToApprove)
			}
		}
	}
	return finding
}

// approvalOf looks under the file's path as given, and then with the links to its folder resolved.
func (c userConfig) approvalOf(path string, handler commandhook.Handler) hookApproval {
	position := fmt.Sprintf(":%s:%d:%d", snakeCase(handler.Event), handler.Group, handler.Index)
	if approval, ok := c.Hooks.State[path+position]; ok {
		return approval
	}
	resolved := filepath.Join(disk.Resolve(filepath.Dir(path)), filepath.Base(path))
	return c.Hooks.State[resolved+position]
}

// approvalHash is what Codex 0.177 stores on approving a handler that has only a
// type and a command. It is not documented, so a mismatch is only ever advice.
func approvalHash(handler commandhook.Handler) string {
	const form = `{"event_name":%q,"hooks":[{"async":false,"command":%q,"timeout":%d,"type":"command"}]}`
	event := snakeCase(handler.Event)
	defaultTimeout := 600
	if event == "session_end" || event == "interrupt" {
		defaultTimeout = 1
	}
	identity := fmt.Appendf(nil, form, event, handler.Command, defaultTimeout)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(identity))
}

func snakeCase(event string) string {
	return strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(event, "_$0"))
}
