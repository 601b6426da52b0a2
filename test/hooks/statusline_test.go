package hooks

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"muster/internal/confedit"
	"muster/test/rig"
	"muster/test/stage"
)

// drawStatusLine runs the configured command as Claude does, and returns its output and how it ended.
func drawStatusLine(s *stage.Stage, input string) string {
	doc, err := confedit.ReadDocument(s.Home+"/.claude/settings.json", false)
	s.Check(err)
	cmd := exec.Command("/bin/sh", "-c", doc.At("statusLine", "command").Text())
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	return fmt.Sprintf("%q %v", out, err)
}

func TestTheStatusLineIsWrappedUnseenAndGivenBack(t *testing.T) {
	const input = `{"session_id":"a","text":"\\n %s $HOME ."}` + "\n\n"
	for name, settings := range map[string]string{
		"none":           `{"model": "opus"}`,
		"its input":      `{"statusLine":{"type":"command","command":"cat","padding":0}}`,
		"a comment":      `{"statusLine":{"command":"echo 'a' \u003e&2; cat \/dev\/null; exit 3 # é","type":"command"}}`,
		"BOM and CRLF":   "\ufeff{\r\n\t\"statusLine\": {\"type\": \"command\", \"command\": \"(wc -c) &\\nwait\"}\r\n}",
		"a here-doc end": `{"statusLine":{"type":"command","command":"cat <<E\n\u001b[1m$(cat)\nE"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := stage.New(t)
			path := s.Home + "/.claude/settings.json"
			s.Write(path, settings)
			before := drawStatusLine(s, input)
			s.Run("muster", "install", "statusline")
			rig.Equal(t, "a second install", s.Run("muster", "install", "statusline"), "statusline: nothing to change")
			rig.Equal(t, "the status line", drawStatusLine(s, input), before)
			wrapped := s.Read(path)
			s.Write(path, strings.ReplaceAll(wrapped, "muster statusline", "gone statusline"))
			rig.Equal(t, "the status line without muster", drawStatusLine(s, input), before)
			s.Run("muster", "install", "statusline")
			rig.Equal(t, "the mended file", s.Read(path), wrapped)
			s.Run("muster", "uninstall")
			rig.Equal(t, "the file", s.Read(path), settings)
		})
	}
}

func TestAClaudeSessionHasContextUsageCostAndLimits(t *testing.T) {
	s := stage.New(t)
	s.Run("muster", "install", "statusline")
	a := s.Agent(stage.Claude)
	transcript := s.Root + "/lead.jsonl"
	response := func(id string, output int) string {
		const row = `{"type":"assistant","message":{"id":%q,"usage":{"input_tokens":100,"cache_read_input_tokens":900,"output_tokens":%d}}}`
		return fmt.Sprintf(row+"\n", id, output)
	}
	// The result is longer than one pass counts, and reports a subagent's usage, which is not the lead's.
	result := `{"type":"user","toolUseResult":{"usage":{"input_tokens":7},"text":"` + strings.Repeat("x", 600_000) + `"}}` + "\n"
	s.Write(transcript, response("a", 1)+result+response("a", 20)+strings.Repeat(result, 4)+response("b", 30))
	a.Hook(fmt.Sprintf(`{"hook_event_name":"SessionStart","session_id":"t","transcript_path":%q,"cwd":%q,`+
		`"context_window":{"context_window_size":4000}}`, transcript, s.Repo))
	// One call counts for a limited time, and the next goes on from there.
	has := func(want string) {
		t.Helper()
		s.Settles(func() string {
			if got := s.Run("muster", "status", "--json"); !strings.Contains(got, want) {
				return fmt.Sprintf("no %s in %s", want, got)
			}
			return ""
		})
	}
	has(`"context":{"tokens":1000,"window":4000},"usage":{"tokens":2050},"since"`)

	reset := time.Now().Add(time.Hour).UTC()
	drawStatusLine(s, fmt.Sprintf(`{"session_id":"t","cost":{"total_cost_usd":0.013420000000000001},"rate_limits":{`+
		`"five_hour":{"used_percentage":99,"resets_at":1},"seven_day":{"used_percentage":13,"resets_at":%d}}}`, reset.Unix()))
	s.Append(transcript, response("c", 0))
	has(`"usage":{"tokens":3050,"costUsd":0.01342},"rate_limits":[{"window":"7d","used_percent":13,"resets_at":"` +
		reset.Format(time.RFC3339) + `"}]`)

	s.Check(os.WriteFile(transcript, []byte(response("d", 5)+`{"type":"system","subtype":"compact_boundary"}`+"\n"), 0o600))
	if session := s.Board().Cards[0].Sessions[0]; session.Context.Tokens != 0 || session.Usage.Tokens != 1005 {
		t.Errorf("after a rewrite and a compaction: %+v, %+v", session.Context, session.Usage)
	}
}
