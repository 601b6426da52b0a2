// Command trim makes a fixture of a raw recording on stdin: it keeps the files
// and transcript rows that muster reads, and a few that it must skip.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"

	"muster/internal/stage"
)

// shortRow is the longest row that is kept only so that it must be skipped.
const shortRow = 130

func main() {
	wanted := regexp.MustCompile(`/\.codex/|/sessions/\d+\.json$|/projects/.*\.(jsonl|json|js)$|/workflows/wf_[^/.]*$`)
	transcript := regexp.MustCompile(`/\.claude/projects/.*/(agent-\w+|[0-9a-f-]{36})\.jsonl$`)
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	out.SetEscapeHTML(false)
	torn := map[string]string{}
	for {
		var l stage.Line
		if err := in.Decode(&l); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		if l.Path != "" && !wanted.MatchString(l.Path) || skippedHook(l.Payload) {
			continue
		}
		if transcript.MatchString(l.Path) {
			text := torn[l.Path] + l.Data
			end := strings.LastIndexByte(text, '\n') + 1
			if l.Data, torn[l.Path] = rows(text[:end]), text[end:]; l.Data == "" && l.Kind == "append" {
				continue
			}
		}
		l.Payload = without(l.Payload, "context_window", "effort", "prompt_id", "permission_suggestions", "session_crons")
		if err := out.Encode(l); err != nil {
			log.Fatal(err)
		}
	}
}

func skippedHook(payload json.RawMessage) bool {
	return regexp.MustCompile(`"hook_event_name":"(PostToolBatch|MessageDisplay)"`).Match(payload)
}

func rows(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		var row map[string]json.RawMessage
		if json.Unmarshal([]byte(line), &row) != nil {
			continue
		}
		if kind := string(row["type"]); kind != `"user"` && kind != `"assistant"` && len(line) > shortRow {
			continue
		}
		for name := range row {
			if !slices.Contains([]string{"type", "timestamp", "cwd", "message", "isApiErrorMessage", "isMeta", "isSidechain", "toolUseResult", "aiTitle", "subtype"}, name) {
				delete(row, name)
			}
		}
		var short strings.Builder
		out := json.NewEncoder(&short)
		out.SetEscapeHTML(false)
		if err := out.Encode(row); err != nil {
			log.Fatal(err)
		}
		kept.WriteString(regexp.MustCompile(`( filler text)+|,"output_tokens_details".*"fallback_credit":null`).ReplaceAllString(short.String(), ""))
	}
	return kept.String()
}

func without(object json.RawMessage, names ...string) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(object, &members) != nil {
		return object
	}
	for _, name := range names {
		delete(members, name)
	}
	short, _ := json.Marshal(members)
	return short
}
