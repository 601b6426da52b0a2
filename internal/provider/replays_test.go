package provider_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"muster/internal/provider/claude"
	"muster/internal/provider/gemini"
	"muster/internal/provider/pi"
	"muster/internal/session"
	"muster/test/stage"
)

// replayFor sets the stage for a recording. Only a provider that the plain stage.Replay does not suit is named here.
func replayFor(t *testing.T, name session.Provider, path string) *stage.Replay {
	r := stage.New(t).NewReplay(name)
	switch name {
	case stage.Claude:
		adaptToClaude(r)
	case stage.Codex:
		adaptToCodex(r, !strings.Contains(path, "no-daemon"))
	case pi.Name:
		adaptToPi(r)
	case gemini.Name:
		// Only a real pane's title tells of an approval.
		r.Start = func() *stage.Agent { return r.AgentInPane(name, "work") }
	case stage.OpenCode:
		adaptToOpenCode(r, strings.Contains(path, "two-panes"))
	}
	return r
}

// adaptToClaude leaves out the hooks that muster does not register, and gives each session file to its process's stand-in.
func adaptToClaude(r *stage.Replay) {
	r.DropsSubagents = true
	// The stage has no hooks installed, so all that muster needs are missing. It registers two more.
	registered := slices.Concat(claude.Provider{}.InspectHooks("muster").Missing, []string{"Elicitation", "Notification"})
	r.Hook = func(a *stage.Agent, l stage.Line) {
		var payload struct {
			Event string `json:"hook_event_name"`
		}
		r.Check(json.Unmarshal(l.Payload, &payload))
		if slices.Contains(registered, payload.Event) {
			a.Hook(string(l.Payload))
		}
	}
	sessionFile := regexp.MustCompile(`/sessions/(\d+)\.json$`)
	processStart := regexp.MustCompile(`"procStart":"\d+"`)
	viewerPID := regexp.MustCompile(`"pid":(\d+)`)
	change := r.Change
	r.Change = func(l stage.Line) {
		if match := sessionFile.FindStringSubmatch(l.Path); match != nil {
			a := r.Process(match[1])
			l.Path = claude.SessionFilePath(a.Origin.Home, a.Process.PID)
			l.Data = processStart.ReplaceAllString(l.Data, fmt.Sprintf(`"procStart":"%d"`, a.Process.Start))
		}
		if strings.Contains(l.Path, "/attach-journal/") && l.Data != "" {
			a := r.Process(viewerPID.FindStringSubmatch(l.Data)[1])
			l.Data = viewerPID.ReplaceAllString(l.Data, fmt.Sprintf(`"pid":%d`, a.Process.PID))
			l.Data = processStart.ReplaceAllString(l.Data, fmt.Sprintf(`"procStart":"%d"`, a.Process.Start))
		}
		if strings.Contains(l.Path, "/.claude/teams/") {
			l.Data = withStandIns(r, l.Data)
		}
		change(l)
	}
}

// withStandIns puts the stand-ins' process and panes in a team's file. The recorded panes A, B and C were %0, %1 and %2.
func withStandIns(r *stage.Replay, teamFile string) string {
	leadPID := regexp.MustCompile(`"pid": (\d+)`)
	match := leadPID.FindStringSubmatch(teamFile)
	if match == nil {
		return teamFile
	}
	lead := r.Process(match[1]).Process
	teamFile = leadPID.ReplaceAllString(teamFile, fmt.Sprintf(`"pid": %d`, lead.PID))
	teamFile = regexp.MustCompile(`"procStart": "\d+"`).ReplaceAllString(teamFile, fmt.Sprintf(`"procStart": "%d"`, lead.Start))
	return regexp.MustCompile(`%\d`).ReplaceAllStringFunc(teamFile, func(pane string) string {
		return r.PaneID(string('A' + rune(pane[1]-'0')))
	})
}

// adaptToCodex uses real panes, since only their titles tell which one shows a thread of the daemon's.
func adaptToCodex(r *stage.Replay, withDaemon bool) {
	r.ByThread = true
	r.Start = func() *stage.Agent {
		a := r.AgentInPane(stage.Codex, "work")
		a.Thread = "" // Codex fires no hook before the first prompt.
		return a
	}
	daemon := r.CodexDaemon()
	r.Hook = func(a *stage.Agent, l stage.Line) {
		var payload struct {
			Thread string `json:"session_id"`
		}
		r.Check(json.Unmarshal(l.Payload, &payload))
		a.Thread = payload.Thread
		sender := a
		if withDaemon {
			sender = daemon
		}
		sender.Hook(string(l.Payload))
	}
}

// adaptToOpenCode does the plugin's part: it announces itself, and of two panes each hears only of the session on its screen.
// The e2e tests play the same recordings through the real plugin.
func adaptToOpenCode(r *stage.Replay, twoPanes bool) {
	r.Start = func() *stage.Agent {
		a := r.Agent(stage.OpenCode)
		a.Hook(`{"type":"muster.started"}`)
		return a
	}
	session := regexp.MustCompile(`ses_\w+`)
	r.Hook = func(a *stage.Agent, l stage.Line) {
		onScreen := session.FindString(string(l.Route))
		if !twoPanes || onScreen != "" && strings.Contains(string(l.Payload), onScreen) {
			a.Hook(string(l.Payload))
		}
	}
}

// adaptToPi does the extension's part: it adds what it knows to each event, and is silent in a detached child.
func adaptToPi(r *stage.Replay) {
	r.DropsSubagents = true
	r.Hook = func(a *stage.Agent, l stage.Line) {
		if l.Env["PI_SUBAGENT_CHILD"] == "1" {
			return
		}
		var event map[string]any
		r.Check(json.Unmarshal(l.Payload, &event))
		event["ctx"], event["bus"] = l.Context, l.Bus
		payload, err := json.Marshal(event)
		r.Check(err)
		a.Hook(string(payload))
	}
}
