package feed_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"muster/internal/board"
	"muster/internal/provider/claude"
	"muster/internal/stage"
)

const testdata = "../../testdata"

func recordings(t *testing.T, provider board.Provider, play func(t *testing.T, path string)) {
	paths := stage.Recordings(testdata, provider)
	if len(paths) == 0 {
		t.Fatal("no recordings")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { play(t, path) })
	}
}

func TestClaudeRecordings(t *testing.T) {
	recordings(t, board.Claude, func(t *testing.T, path string) { replayClaude(t, path, true) })
}

// Without hooks nothing says which agent asks for permission, or names a foreground subagent.
func TestClaudeRecordingsWithoutHooks(t *testing.T) {
	for _, name := range []string{
		"three-phases", "three-phases-old", "two-workflows", "two-panes", "failures", "stop-resume", "variants",
		"single-agent", "single-agent-old", "plain-subagents", "clear-compact", "enter-worktree", "sigkill", "ui-stop",
	} {
		t.Run(name, func(t *testing.T) { replayClaude(t, testdata+"/recordings/claude/"+name+".jsonl", false) })
	}
}

// replayClaude holds an open dashboard and a cold start to every truth line.
func replayClaude(t *testing.T, path string, hooks bool) {
	s := stage.New(t)
	live := s.Watch()
	processes, panes := map[string]*stage.Agent{}, map[string]*stage.Agent{}
	agent := func(process string) *stage.Agent {
		if processes[process] == nil {
			processes[process] = s.Agent(board.Claude)
		}
		return processes[process]
	}
	sessionFile, identity := regexp.MustCompile(`/sessions/(\d+)\.json$`), regexp.MustCompile(`"procStart":"\d+"`)
	s.Play(path, func(l stage.Line) {
		switch l.Kind {
		case "hook":
			panes[l.PaneName()] = agent(l.Process)
			var p struct {
				Event string `json:"hook_event_name"`
			}
			if s.Check(json.Unmarshal(l.Payload, &p)); hooks && slices.Contains(claude.HookNames(), p.Event) {
				agent(l.Process).Hook(string(l.Payload))
			}
		case "exit":
			panes[l.PaneName()].Kill()
		case "truth":
			for _, view := range []func() board.Snapshot{live, s.Board} {
				s.Settles(func() string {
					b := view()
					if fault := claudeDiffers(l, panes, b); fault != "" {
						return l.Note + ": " + fault + " in " + stage.Outline(b)
					}
					return ""
				})
			}
		default:
			if m := sessionFile.FindStringSubmatch(l.Path); m != nil {
				p := agent(m[1]).Process
				l.Path = claude.SessionFilePath(s.Home+"/.claude", p.PID)
				l.Data = identity.ReplaceAllString(l.Data, fmt.Sprintf(`"procStart":"%d"`, p.Start))
			}
			s.File(l)
		}
	})
}

func claudeDiffers(truth stage.Line, panes map[string]*stage.Agent, b board.Snapshot) string {
	rows, runs, owners := map[int]*board.Session{}, map[string]*board.Group{}, map[string]int{}
	for _, s := range b.Sessions() {
		if rows[s.PID] != nil {
			return "two rows for one process"
		}
		rows[s.PID] = s
		for _, w := range s.Groups {
			runs[w.RunID], owners[w.RunID] = w, s.PID
		}
	}
	for pane, want := range truth.States() {
		row := rows[panes[pane].Process.PID]
		if row == nil {
			row = &board.Session{State: board.Exited}
		}
		if !stage.Accepts(want, row.State) {
			return "want pane " + pane + " " + want
		}
		// Finished subagents leave at the next prompt, so only the latest can be compared.
		recent := truth.Subagents[max(len(truth.Subagents)-len(row.Subagents), 0):]
		if fault := stage.AgentsDiffer(recent, row.Subagents); fault != "" {
			return fault
		}
		if len(row.Subagents) == 0 && slices.ContainsFunc(truth.Subagents, func(a stage.TrueAgent) bool { return a.State == "working" }) {
			return "no subagents"
		}
	}
	if len(runs) != len(truth.Workflows) {
		return fmt.Sprintf("want %d runs", len(truth.Workflows))
	}
	for _, want := range truth.Workflows {
		w := runs[want.RunID]
		if w == nil || w.Name != want.Name || w.State != want.State || !slices.Equal(titles(w), want.Phases) {
			return fmt.Sprintf("want %s %s with phases %q", want.Name, want.State, want.Phases)
		}
		if want.Pane != "" && owners[want.RunID] != panes[want.Pane].Process.PID {
			return want.Name + " is under the wrong session"
		}
		if fault := stage.AgentsDiffer(want.Agents, w.Agents); fault != "" {
			return fault
		}
	}
	return ""
}

func titles(w *board.Group) (titles []string) {
	for _, p := range w.Phases {
		titles = append(titles, p.Title)
	}
	return titles
}
