// Command trim makes a fixture of a raw recording on stdin: it keeps the files
// and transcript rows that muster reads, and a few that it must skip.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"muster/test/stage"
)

// shortRow is the longest row that is kept only so that it must be skipped.
const shortRow = 130

func main() {
	in := json.NewDecoder(os.Stdin)
	out := newEncoder(os.Stdout)
	// halfRows holds, for each transcript, the start of a row whose end is yet to be written.
	halfRows := map[string]string{}
	for {
		var l stage.Line
		err := in.Decode(&l)
		if errors.Is(err, io.EOF) {
			return
		}
		if err != nil {
			log.Fatal(err)
		}
		if !l.Matters() {
			continue
		}
		if l.WritesTranscript() {
			text := halfRows[l.Path] + l.Data
			end := strings.LastIndexByte(text, '\n') + 1
			halfRows[l.Path] = text[end:]
			l.Data = trimRows(text[:end])
			if l.Data == "" && l.Kind == "append" {
				continue
			}
		}
		l.Payload = without(l.Payload, "context_window", "effort", "prompt_id", "permission_suggestions", "session_crons")
		if err := out.Encode(l); err != nil {
			log.Fatal(err)
		}
	}
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// trimRows keeps a transcript's messages and short rows, and of each only the fields that muster reads.
func trimRows(text string) string {
	fields := []string{
		"type", "timestamp", "cwd", "message", "isApiErrorMessage", "isMeta", "isSidechain", "toolUseResult", "aiTitle", "subtype",
		"apiError", "quotaLimits",
	}
	var kept strings.Builder
	out := newEncoder(&kept)
	for line := range strings.Lines(text) {
		var row map[string]json.RawMessage
		if json.Unmarshal([]byte(line), &row) != nil {
			continue
		}
		kind := string(row["type"])
		if kind != `"user"` && kind != `"assistant"` && len(line) > shortRow {
			continue
		}
		maps.DeleteFunc(row, func(name string, _ json.RawMessage) bool { return !slices.Contains(fields, name) })
		if err := out.Encode(row); err != nil {
			log.Fatal(err)
		}
	}
	padding := regexp.MustCompile(`( filler text)+|,"output_tokens_details".*"fallback_credit":null`)
	return padding.ReplaceAllString(kept.String(), "")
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
