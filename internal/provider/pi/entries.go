package pi

import (
	"bytes"
	"strings"

	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/transcript"
)

// transcriptRow is a line of a session's file. Only a summary has a Usage of its own.
type transcriptRow struct {
	Type    string       `json:"type"`
	At      lenient.Time `json:"timestamp"`
	Message message      `json:"message"`
	Usage   spent        `json:"usage"`
}

// Transcript implements Spec.Transcript.
func (Provider) Transcript(c provider.Conversation) transcript.Source {
	path := c.Record.Transcript()
	if c.Run != "" {
		path = runTranscript(c)
	} else if c.Agent != "" {
		path = ""
		if s := c.Record.Subagent(c.Agent); s != nil {
			path = s.Transcript
		}
	}
	return transcript.Source{Format: transcriptFormat(c.Record.Dir), Paths: []string{path}}
}

// transcriptFormat reads the file of a session that runs in dir.
func transcriptFormat(dir string) transcript.Format {
	return transcript.Format{
		Entries: func(line []byte) []transcript.Entry {
			row, _ := lenient.Decode[transcriptRow](line)
			if row.Type != "message" {
				return nil
			}
			entries := row.Message.entries()
			for i := range entries {
				entries[i].At, entries[i].Dir = row.At.Time, dir
			}
			return entries
		},
		MayHold: func(line []byte, kind transcript.Kind) bool {
			return kind == transcript.Prompted && bytes.Contains(line, []byte(`"user"`))
		},
	}
}

// entries returns what a message records, without times.
func (m message) entries() []transcript.Entry {
	switch m.Role {
	case "user":
		return []transcript.Entry{{Kind: transcript.Prompted, Text: asTyped(m.Content.text())}}
	case "toolResult":
		returned := transcript.Entry{Kind: transcript.Returned, ID: m.CallID, Failed: m.IsError}
		if m.IsError {
			returned.Text = m.Content.text()
		}
		return []transcript.Entry{returned}
	case "assistant":
		return m.answerEntries()
	}
	return nil
}

// asTyped gives back the command for which Pi has put a whole skill in a prompt.
func asTyped(prompt string) string {
	rest, isSkill := strings.CutPrefix(prompt, `<skill name="`)
	name, _, _ := strings.Cut(rest, `"`)
	_, words, closed := strings.Cut(rest, "\n</skill>")
	if !isSkill || !closed {
		return prompt
	}
	return strings.TrimSpace("/skill:" + name + " " + strings.TrimSpace(words))
}

func (m message) answerEntries() []transcript.Entry {
	var entries []transcript.Entry
	if text := m.Content.text(); text != "" {
		entries = append(entries, transcript.Entry{Kind: transcript.Said, Text: text})
	}
	for _, b := range m.Content {
		if b.Type == "toolCall" {
			entries = append(entries, transcript.Entry{Kind: transcript.Called, ID: b.ID, Tool: b.Name, Args: b.Arguments})
		}
	}
	switch end := ending(m.StopReason); {
	case end == session.Failed:
		entries = append(entries, transcript.Entry{Kind: transcript.Ended, Failed: true, Text: m.failure()})
	case end != "" && m.StopReason != "toolUse":
		entries = append(entries, transcript.Entry{Kind: transcript.Ended})
	}
	return entries
}
