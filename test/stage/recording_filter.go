package stage

import "regexp"

// Matters reports whether a fixture needs this line of a raw recording.
// Claude's are large, so of its hooks and files only those that muster reads are kept.
func (l Line) Matters() bool {
	claudeFile := regexp.MustCompile(`/\.claude/|/claude-\d+/`)
	readFile := regexp.MustCompile(`/sessions/\d+\.json$|/projects/.*\.(jsonl|json|js)$|/workflows/wf_[^/.]*$` +
		`|/attach-journal/|/teams/.*/config\.json$`)
	if claudeFile.MatchString(l.Path) {
		return readFile.MatchString(l.Path)
	}
	return l.Kind != "statusline" && !regexp.MustCompile(`"hook_event_name":"(PostToolBatch|MessageDisplay)"`).Match(l.Payload)
}

// WritesTranscript reports whether the line is about the transcript of a Claude session or subagent.
func (l Line) WritesTranscript() bool {
	return regexp.MustCompile(`/\.claude/projects/.*/(agent-[\w-]+|[0-9a-f-]{36})\.jsonl$`).MatchString(l.Path)
}
