package stage

import "regexp"

// Matters reports whether a fixture needs this line of a raw recording. It needs only the hooks and files that muster reads.
func (l Line) Matters() bool {
	readFile := regexp.MustCompile(`/\.codex/|/sessions/\d+\.json$|/projects/.*\.(jsonl|json|js)$|/workflows/wf_[^/.]*$`)
	unusedHook := regexp.MustCompile(`"hook_event_name":"(PostToolBatch|MessageDisplay)"`)
	return (l.Path == "" || readFile.MatchString(l.Path)) && !unusedHook.Match(l.Payload)
}

// WritesTranscript reports whether the line is about the transcript of a Claude session or subagent.
func (l Line) WritesTranscript() bool {
	return regexp.MustCompile(`/\.claude/projects/.*/(agent-\w+|[0-9a-f-]{36})\.jsonl$`).MatchString(l.Path)
}
