package stage

import (
	"encoding/json"
	"slices"
	"strings"
	"syscall"

	"muster/internal/board"
	"muster/internal/session"
)

// Replay acts out a recording, and holds an open dashboard and a cold start to each of its truth lines.
// As NewReplay returns it, it suits an agent with one process for each pane, whose hooks go straight to muster.
type Replay struct {
	*Stage
	// Start starts a stand-in for a recorded process. If that has a pane, the recorded titles are set on it.
	Start func() *Agent
	// AlwaysStart has Start make even those whose command line was recorded.
	AlwaysStart bool
	// Hook delivers a hook line, for the stand-in of the line's pane.
	Hook func(*Agent, Line)
	// Change carries out a line that changes a file.
	Change func(Line)
	// AtTruth, if set, is called once the board has met a truth line.
	AtTruth func(Line)
	// ByThread means that a pane's row is the one with its stand-in's Thread, and that it has none while that is empty.
	// Otherwise it is the one with the stand-in's process.
	ByThread bool
	// DropsSubagents means that finished subagents leave the row, while the truth goes on listing them.
	DropsSubagents bool
	// Unhooked means that Hook delivers nothing, so that a truth line asks only what the files can tell.
	Unhooked bool

	provider         session.Provider
	processes, panes map[string]*Agent
}

// NewReplay returns a replay for one recording of a provider's.
func (s *Stage) NewReplay(provider session.Provider) *Replay {
	return &Replay{
		Stage:     s,
		Start:     func() *Agent { return s.Agent(provider) },
		Hook:      func(a *Agent, l Line) { a.Hook(string(l.Payload)) },
		Change:    s.changeFile,
		provider:  provider,
		processes: map[string]*Agent{},
		panes:     map[string]*Agent{},
	}
}

// Play plays the recording at a path.
func (r *Replay) Play(path string) {
	live, checkNever := r.watchFor(path)
	truths := 0
	r.eachLine(path, func(l Line) {
		switch l.Kind {
		case "start":
			r.start(l)
		case "hook":
			r.Hook(r.subject(l), l)
		case "exit":
			r.subject(l).Kill()
		case "suspend":
			r.Check(syscall.Kill(r.subject(l).Process.PID, syscall.SIGSTOP))
		case "resume":
			r.Check(syscall.Kill(r.subject(l).Process.PID, syscall.SIGCONT))
		case "truth":
			truths++
			if r.Unhooked && l.WithoutHooks != nil {
				r.Check(json.Unmarshal(slices.Clone(l.WithoutHooks), &l))
			}
			r.setScreens(l.Screens)
			r.setTitles(l.Titles)
			r.holdTo(l, live)
			r.holdTo(l, r.Board)
			checkNever(l)
			if r.AtTruth != nil {
				r.AtTruth(l)
			}
		default:
			r.Change(l)
		}
	})
	if truths == 0 {
		r.T.Fatalf("%s has no truth line", path)
	}
}

// start gives a process whose command line was recorded those arguments, and a real pane if it had one.
func (r *Replay) start(l Line) {
	switch {
	case len(l.Argv) == 0, r.AlwaysStart:
	case l.PaneName() == "":
		r.processes[l.Process] = r.Agent(r.provider, l.Argv...)
	default:
		r.processes[l.Process] = r.AgentInPane(r.provider, "work", l.Argv...)
	}
	r.subject(l)
}

// Process returns the stand-in for a recorded process, and starts it if need be.
func (r *Replay) Process(name string) *Agent {
	if r.processes[name] == nil {
		r.processes[name] = r.Start()
	}
	return r.processes[name]
}

// inPane returns the stand-in that was last heard of in a recorded pane, and starts one if there is none.
func (r *Replay) inPane(name string) *Agent {
	if r.panes[name] == nil {
		r.panes[name] = r.Start()
	}
	return r.panes[name]
}

// subject returns the stand-in that a line is about. A line names a process, a pane or both.
func (r *Replay) subject(l Line) *Agent {
	if l.Process == "" {
		return r.inPane(l.PaneName())
	}
	a := r.Process(l.Process)
	if l.PaneName() != "" {
		r.panes[l.PaneName()] = a
	}
	return a
}

func (r *Replay) setTitles(titles map[string]string) {
	for name, title := range titles {
		if a := r.inPane(name); a.Pane != "" {
			// A title can hold the repository's name.
			a.SetTitle(strings.Replace(title, "repo", "shop", 1))
		}
	}
}

func (r *Replay) setScreens(screens map[string]string) {
	for name, screen := range screens {
		r.inPane(name).Draw(screen)
	}
}

func (r *Replay) holdTo(truth Line, view func() board.Snapshot) {
	r.Settles(func() string {
		b := view()
		if fault := r.differs(truth, b); fault != "" {
			return truth.Note + ": " + fault + " in " + Outline(b)
		}
		return ""
	})
}
