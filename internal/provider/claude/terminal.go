package claude

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"

	"muster/internal/provider"
	"muster/internal/session"
)

// PromptArgs implements provider.Terminal.
func (Provider) PromptArgs(prompt string) []string {
	if regexp.MustCompile(`^[a-z-]+$`).MatchString(prompt) {
		// Even after the dashes, it would run a subcommand of that name.
		prompt += " "
	}

	return []string{"--", provider.PlainPrompt(prompt)}
}

// ComeBack implements provider.Terminal. It names the mode, since the user's settings may choose a wider one.
func (p Provider) ComeBack(r *session.Record) (args []string, dir string) {
	mode := []string{"--permission-mode", cmp.Or(r.Mode, "default")}
	return slices.Concat(p.ResumeArgs(r.Thread, r.Access), mode, limitingFlags().In(r.Limits)), projectDir(r)
}

// projectDir returns the folder under whose name the transcript is filed. The session may since have changed to one below it.
func projectDir(r *session.Record) string {
	filedUnder := filepath.Base(filepath.Dir(r.Transcript()))
	notPlain := regexp.MustCompile(`[^a-zA-Z0-9]`)
	for dir := r.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if notPlain.ReplaceAllString(dir, "-") == filedUnder {
			return dir
		}
	}
	return r.Dir
}

func limitingFlags() provider.Flags {
	return provider.Flags{
		"--tools": provider.ManyValues, "--disallowedTools": provider.ManyValues, "--disallowed-tools": provider.ManyValues,
		"--mcp-config": provider.ManyValues, "--strict-mcp-config": 0, "--settings": 1, "--setting-sources": 1, "--agent": 1,
	}
}
