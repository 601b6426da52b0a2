package claude

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/lenient"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/text"
)

const (
	maxTeamFile = 1 << 20
	// teammateStart is how long a teammate's process may take to appear.
	teammateStart = 15 * time.Second
)

// teamFile is the file in which a lead lists its team.
type teamFile struct {
	Lead struct {
		PID       int    `json:"pid"`
		ProcStart string `json:"procStart"`
	} `json:"leadProcess"`
	Members []member `json:"members"`
}

type member struct {
	ID       string       `json:"agentId"`
	Name     string       `json:"name"`
	Model    string       `json:"model"`
	Backend  string       `json:"backendType"`
	Pane     string       `json:"tmuxPaneId"`
	JoinedAt lenient.Time `json:"joinedAt"`
	// Active is nil until the first turn begins.
	Active *bool `json:"isActive"`
}

// teamReader follows the teammates that are processes of their own. Those in the lead's process are subagents.
type teamReader struct {
	// self is set if the session is such a teammate itself.
	self     join.Teammate
	readSelf bool

	path          string
	folder, stamp disk.Stamp
	members       []member
	// processes are the members' live ones, by member id.
	processes map[string]proc.Process
}

func (t *teamReader) inPanes() bool { return len(t.members) > 0 }

func (t *teamReader) read(o join.Observed) {
	if !o.Alive || o.Elsewhere != "" {
		*t = teamReader{}
		return
	}
	if !t.readSelf {
		args := proc.Args(o.Process.PID)
		t.self = join.Teammate{Lead: flagValue(args, "--parent-session-id"), ID: text.Line(flagValue(args, "--agent-name"))}
		t.readSelf = true
	}
	if !t.stamp.Exists() {
		t.find(o)
	}
	if t.path == "" {
		return
	}
	changed := t.stamp.Changed(t.path)
	if changed || !disk.Settled(t.stamp.Time()) {
		// The file is rewritten in place, so a bad reading keeps the last.
		if file, err := readTeamFile(t.path); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.members = slices.DeleteFunc(file.Members, func(m member) bool { return m.Backend == "in-process" || m.Backend == "" })
		}
	}
	t.findProcesses(changed)
}

// find goes by the lead's process, since a team keeps its name when the thread changes.
func (t *teamReader) find(o join.Observed) {
	dir := filepath.Join(o.Home, "teams")
	if !t.folder.Changed(dir) && disk.Settled(t.folder.Time()) {
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name(), "config.json")
		file, _ := readTeamFile(path)
		if file.Lead.PID == o.Process.PID && (sessionFile{ProcStart: file.Lead.ProcStart}).describes(o.Process) {
			t.path = path
		}
	}
}

func readTeamFile(path string) (teamFile, error) {
	data, err := disk.ReadFile(path, maxTeamFile)
	if err != nil {
		return teamFile{}, err
	}
	return lenient.Decode[teamFile](data)
}

// findProcesses searches all processes only when a member may have gained one, or has just lost one:
// a thread that was resumed twice has two teams of one name.
func (t *teamReader) findProcesses(fileChanged bool) {
	search := false
	for _, m := range t.members {
		if p, known := t.processes[m.ID]; !known || !proc.StillAlive(p) {
			delete(t.processes, m.ID)
			search = search || known || fileChanged || m.starting()
		}
	}
	if !search {
		return
	}
	t.processes = map[string]proc.Process{}
	for _, process := range proc.All() {
		if id := flagValue(proc.Args(process.PID), "--agent-id"); id != "" {
			t.processes[id] = process.Process
		}
	}
}

func (m member) starting() bool {
	return m.Active == nil && time.Since(m.JoinedAt.Time) < teammateStart
}

// subagents returns the members as the lead's children, and adds their panes to activity.
func (t *teamReader) subagents(activity map[string]join.Activity) []session.Subagent {
	var all []session.Subagent
	for _, m := range t.members {
		name := text.Line(m.Name)
		_, alive := t.processes[m.ID]
		state := session.Stopped
		switch {
		case m.Active != nil && !*m.Active:
			state = session.Done
		case alive || m.starting():
			state = session.Working
		}
		if alive && isPaneID(m.Pane) {
			activity[name] = join.Activity{Pane: m.Pane}
		}
		at := m.JoinedAt.Time
		all = append(all, session.Subagent{ID: name, Label: name, State: state, Model: text.Line(m.Model), StartedAt: at, UpdatedAt: at})
	}
	return all
}

// describe corrects the session file, which says "busy" for as long as a teammate has a pane.
func (t *teamReader) describe(o *join.Observed) {
	o.Teammate = t.self
	if t.inPanes() && o.Status != nil && o.Status.State == session.Working && o.Turn != session.Working {
		o.Status = new(*o.Status)
		o.Status.State = session.Idle
		// This says nothing of when the subagents last worked.
		o.Status.At = time.Time{}
	}
}

// readTeammateRequest reads the lead's notice of a prompt that it shows for a teammate, which has no other hook.
func readTeammateRequest(message string, e *session.Event) bool {
	name, tool, found := strings.Cut(message, " needs permission for ")
	e.Kind = session.Asked
	e.State = session.Blocked
	e.Agent = text.Line(name)
	e.Text = text.Line("Allow: " + tool)
	return found && e.Agent != ""
}

// isTeammateID recognises aNAME-HEX. An ordinary subagent's id is aHEX.
func isTeammateID(id string) bool { return strings.Contains(id, "-") }

func isPaneID(id string) bool {
	number, found := strings.CutPrefix(id, "%")
	_, err := strconv.ParseUint(number, 10, 32)
	return found && err == nil
}

func flagValue(args []string, flag string) string {
	if i := slices.Index(args, flag); i >= 0 && i+1 < len(args) {
		return args[i+1]
	}
	return ""
}
