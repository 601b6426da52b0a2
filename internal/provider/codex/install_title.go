package codex

import (
	"regexp"
	"slices"
	"strings"

	"muster/internal/confedit"
	"muster/internal/provider"
)

const (
	titleLines confedit.MarkedLines = "# added by muster install codex"
	// titleItems is Codex's default title, and the thread's id.
	titleItems = `["activity", "thread-title", "project-name", "thread-id"]`
)

func titleShowsThread(content string) (bool, error) {
	config, err := confedit.ParseTOML[userConfig](content)
	return slices.Contains(config.TUI.Title, "thread-id"), err
}

// addTitleSetting has the terminal's title show the thread's id. A user with a title of their own gets advice.
func addTitleSetting(plan *provider.InstallPlan, content string) (string, error) {
	shown, err := titleShowsThread(content)
	if err != nil || shown {
		return content, err
	}
	for _, changed := range titleCandidates(content) {
		shown, err := titleShowsThread(changed)
		if err == nil && shown {
			plan.Note("terminal_title now shows the thread id, the only sure way to tell which pane a thread is in")
			return changed, nil
		}
	}
	plan.Note(`add "thread-id" to tui.terminal_title in %s; without it, threads with one name have no pane`, userConfigPath())
	return content, nil
}

// titleCandidates adds the setting in each way in which TOML can spell its table, for the parser to judge.
func titleCandidates(content string) []string {
	const setting = "terminal_title = " + titleItems
	header := regexp.MustCompile(`^\W*\[\s*["']?tui["']?\s*\]`)
	var candidates []string
	for i, line := range slices.Collect(strings.Lines(content)) {
		if header.MatchString(line) {
			candidates = append(candidates, titleLines.Insert(content, i+1, setting))
		}
	}
	newTable := titleLines.Insert(content, confedit.AtEnd, "[tui]", setting)
	dottedKey := titleLines.Insert(content, 0, "tui."+setting)
	return append(candidates, newTable, dottedKey)
}

// removeTitleSetting leaves a setting that the user has changed since.
func removeTitleSetting(content string) (string, error) {
	if _, err := confedit.ParseTOML[userConfig](content); err != nil {
		return "", err
	}
	if !strings.Contains(content, titleLines.Mark(titleItems)) {
		return content, nil
	}
	return titleLines.Remove(content), nil
}
