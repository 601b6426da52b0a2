package claude

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/session"
)

// subagentReader follows the files of a session's subagents. They tell what the lead's record may not:
// of nested subagents, of teammates that wake, and of stops that a hook refused.
type subagentReader struct {
	agents map[string]*agentFiles
	// listed has each folder as it was when it was last listed.
	listed map[string]disk.Stamp
	// idleAt is when the session last said that nothing worked.
	idleAt time.Time
}

// read returns the record's subagents, corrected, with those that only the files know, oldest first.
func (s *subagentReader) read(r *session.Record, file *sessionFileReader) []session.Subagent {
	if s.agents == nil {
		s.agents = map[string]*agentFiles{}
		s.listed = map[string]disk.Stamp{}
	}
	if file.status != nil && file.status.State == session.Idle {
		s.idleAt = file.status.At
	}
	var dirs []string
	for _, dir := range sessionDirs(r) {
		dirs = append(dirs, filepath.Join(dir, "subagents"))
	}
	s.list(dirs, r.StartedAt)
	var all []session.Subagent
	for _, known := range r.Subagents {
		agent := s.agent(known.ID)
		agent.Read(dirs, true)
		if s.stopIsUndecided(known, agent, dirs) {
			known.State = session.Working
			all = append(all, known)
			continue
		}
		all = append(all, corrected(known, agent))
	}
	return s.withUnrecorded(all, r, dirs)
}

// stopIsUndecided reports whether an agent has asked to stop, and the user's own hook may still refuse.
func (s *subagentReader) stopIsUndecided(known session.Subagent, agent *agentFiles, dirs []string) bool {
	if known.State != session.Done || !agent.Unfinished || agent.End != session.Done || s.idleAt.After(known.UpdatedAt) {
		return false
	}
	agent.RereadSidecar(dirs)
	return agent.Unfinished
}

func (s *subagentReader) agent(id string) *agentFiles {
	if s.agents[id] == nil {
		s.agents[id] = &agentFiles{ID: id}
	}
	return s.agents[id]
}

// list notes the agents that have files. Those from before the process began are a resumed thread's.
func (s *subagentReader) list(dirs []string, since time.Time) {
	for _, dir := range dirs {
		stamp := disk.Stat(dir)
		if !stamp.Exists() || stamp == s.listed[dir] && disk.Settled(stamp.Time()) {
			continue
		}
		s.listed[dir] = stamp
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			id, isSidecar := strings.CutSuffix(strings.TrimPrefix(entry.Name(), "agent-"), ".meta.json")
			if isSidecar && s.agents[id] == nil && !disk.Stat(filepath.Join(dir, entry.Name())).Time().Before(since) {
				s.agent(id)
			}
		}
	}
}

// corrected believes a transcript that has gone on since the record's last word.
func corrected(known session.Subagent, agent *agentFiles) session.Subagent {
	if !agent.Refused && !agent.UpdatedAt.After(known.UpdatedAt) {
		return known
	}
	switch {
	case known.State == session.Done && agent.End == "":
		known.State = session.Working
	case agent.Teammate && agent.End == session.Done:
		known.State = session.Done
	default:
		return known
	}
	known.Preview = agent.Preview
	known.UpdatedAt = agent.UpdatedAt
	return known
}

// withUnrecorded adds the teammates and nested subagents that work or have worked since the last prompt, and their parents.
func (s *subagentReader) withUnrecorded(all []session.Subagent, r *session.Record, dirs []string) []session.Subagent {
	for id, agent := range s.agents {
		if r.Subagent(id) != nil {
			continue
		}
		if agent.End == "" || agent.Teammate || agent.Parent != "" {
			agent.Read(dirs, true)
		}
		recent := s.state(agent).Live() || agent.UpdatedAt.After(r.PromptAt)
		if recent && (agent.Teammate || agent.Parent != "") {
			all = append(all, s.subagent(agent))
		}
	}
	for i := 0; i < len(all); i++ {
		parent := s.agents[s.agents[all[i].ID].Parent]
		if parent != nil && !slices.ContainsFunc(all, func(a session.Subagent) bool { return a.ID == parent.ID }) {
			all = append(all, s.subagent(parent))
		}
	}
	slices.SortStableFunc(all, func(a, b session.Subagent) int {
		return cmp.Or(cmp.Compare(s.depth(a.ID), s.depth(b.ID)), a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.ID, b.ID))
	})
	return all
}

// depth counts an agent's forebears. The bound ends a loop in damaged files.
func (s *subagentReader) depth(id string) int {
	depth := 0
	for agent := s.agents[id]; agent != nil && depth < session.MaxSubagents; agent = s.agents[agent.Parent] {
		depth++
	}
	return depth
}

func (s *subagentReader) subagent(agent *agentFiles) session.Subagent {
	return session.Subagent{ID: agent.ID, State: s.state(agent), StartedAt: agent.StartedAt, UpdatedAt: agent.UpdatedAt}
}

func (s *subagentReader) state(agent *agentFiles) session.State {
	if agent.UpdatedAt.Before(s.idleAt) {
		return cmp.Or(agent.End, session.Stopped)
	}
	return cmp.Or(agent.End, session.Working)
}

// activity returns what the last read found.
func (s *subagentReader) activity(r *session.Record, file *sessionFileReader) map[string]join.Activity {
	var waiting []string
	// While a background command runs, the file says "shell" in place of "idle".
	if file.last.State != "idle" {
		waiting = session.Unpack[memory](r.Private).Waiting
	}
	all := make(map[string]join.Activity, len(s.agents))
	for id, agent := range s.agents {
		activity := agent.Activity
		known := r.Subagent(id)
		behindPanel := file.last.showsPanel() && agent.End == "" && known != nil && known.State.Live()
		activity.Waits = behindPanel || slices.Contains(waiting, id)
		all[id] = activity
	}
	return all
}
