//go:build e2e

package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"muster/test/stage"
)

// recordVar names a folder outside /tmp in which each Recording is saved. testdata/README.md has the format.
const recordVar = "RECORD"

// loggingMuster stands in muster's place, and writes down each hook's time and input.
const loggingMuster = `#!/bin/bash
[ "$1" = hook ] || exec -a "$0" %[1]s "$@"
payload=$(cat)
printf '%%s %%s\n' "$(date +%%s%%3N)" "$payload" >> %[2]s
exec -a "$0" %[1]s "$@" <<< "$payload"
`

// A Recording is what one agent in one pane told muster, with the truth at checkpoints.
type Recording struct {
	rig   *Rig
	lines []stage.Line
}

// Record installs muster, and starts a recording. transcripts is a pattern for the agent's files of JSON lines.
func (r *Rig) Record(name, transcripts string) *Recording {
	start := stage.Line{T: time.Now().UnixMilli(), Kind: "start", Pane: json.RawMessage(`"A"`), Process: "1", Argv: []string{"--recorded"}}
	recording := &Recording{rig: r, lines: []stage.Line{start}}
	folder := os.Getenv(recordVar)
	r.Run("muster", "install")
	if folder == "" {
		return recording
	}
	link, log := filepath.Join(r.Bin, "muster"), filepath.Join(r.Root, "hooks")
	r.Check(os.Remove(link))
	script := fmt.Sprintf(loggingMuster, shellquote.Join(os.Getenv(binaryVar)), shellquote.Join(log))
	r.Check(os.WriteFile(link, []byte(script), 0o700))
	r.T.Cleanup(func() {
		recording.addHooks(r.Read(log))
		paths, _ := filepath.Glob(r.Path(transcripts))
		for _, path := range paths {
			recording.addFile(path)
		}
		recording.save(filepath.Join(folder, name+".jsonl"))
	})
	return recording
}

// Truth adds a truth line, with the pane's title and screen as they are.
func (c *Recording) Truth(pane *Pane, truth stage.Line) {
	truth.Kind = "truth"
	truth.T = time.Now().UnixMilli()
	truth.Titles = map[string]string{"A": strings.Replace(pane.Format("#{pane_title}"), pane.Format("#{host}"), "host", 1)}
	truth.Screens = map[string]string{"A": foot(pane.Screen())}
	c.lines = append(c.lines, truth)
}

// foot returns the last lines of a screen that hold words, with long rules and gaps cut short.
func foot(screen string) string {
	const mostLines = 14
	screen = regexp.MustCompile(`( {4}) +|(─{4})─+|(▄{4})▄+|(▀{4})▀+`).ReplaceAllString(screen, "$1$2$3$4")
	lines := slices.DeleteFunc(strings.Split(screen, "\n"), func(line string) bool { return strings.Trim(line, " │") == "" })
	return strings.Join(lines[max(len(lines)-mostLines, 0):], "\n")
}

func (c *Recording) addHooks(log string) {
	for line := range strings.Lines(log) {
		hook := stage.Line{Kind: "hook", Pane: json.RawMessage(`"A"`)}
		at, payload, _ := strings.Cut(line, " ")
		c.rig.Check(json.Unmarshal([]byte(at), &hook.T))
		var batch []json.RawMessage
		if json.Unmarshal([]byte(payload), &batch) != nil {
			batch = []json.RawMessage{json.RawMessage(payload)}
		}
		for _, hook.Payload = range batch {
			var fromPi struct{ Ctx json.RawMessage }
			_ = json.Unmarshal(hook.Payload, &fromPi)
			hook.Context = fromPi.Ctx
			c.lines = append(c.lines, hook)
		}
	}
}

// addFile dates each row by its own stamp, or else by the one before.
func (c *Recording) addFile(path string) {
	var latest time.Time
	for row := range strings.Lines(c.rig.Read(path)) {
		var stamped struct {
			Timestamp, StartTime time.Time
			Type                 string
			Payload              struct{ Role string }
		}
		_ = json.Unmarshal([]byte(row), &stamped)
		// These hold only the vendor's instructions.
		if stamped.Type == "world_state" || stamped.Payload.Role == "developer" {
			continue
		}
		latest = slices.MaxFunc([]time.Time{latest, stamped.Timestamp, stamped.StartTime}, time.Time.Compare)
		c.lines = append(c.lines, stage.Line{T: latest.UnixMilli(), Kind: "append", Path: path, Data: row})
	}
}

// save leaves out the vendor's long prose, and all that came after the last truth line.
func (c *Recording) save(path string) {
	slices.SortStableFunc(c.lines, func(a, b stage.Line) int { return cmp.Compare(a.T, b.T) })
	var text, sinceTruth bytes.Buffer
	out := json.NewEncoder(&sinceTruth)
	out.SetEscapeHTML(false)
	longText := regexp.MustCompile(`"(?:[^"\\]|\\.){400}(?:[^"\\]|\\.)*"`)
	anyText := regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	shorten := func(data string) string {
		return anyText.ReplaceAllStringFunc(data, func(text string) string { return longText.ReplaceAllString(text, `"filler"`) })
	}
	for _, line := range c.lines {
		line.T -= c.lines[0].T
		line.Data = shorten(line.Data)
		line.Payload = json.RawMessage(shorten(string(line.Payload)))
		c.rig.Check(out.Encode(line))
		if line.Kind == "truth" {
			_, _ = sinceTruth.WriteTo(&text) // A buffer takes all.
		}
	}
	places := strings.NewReplacer(c.rig.Repo, "${REPO}", c.rig.Home, "${HOME}", c.rig.Root, "${HOME}/..")
	c.rig.Write(path, places.Replace(text.String()))
}
