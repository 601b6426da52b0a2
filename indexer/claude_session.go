package indexer

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/disk"
)

// claudeSession follows a Claude process's session file and its ordinary subagents.
type claudeSession struct {
	file     claudeStatusFile
	agents   map[string]*claudeAgent
	activity map[string]board.Activity
}

func (s *claudeSession) read(o board.Observed) {
	if !o.Alive {
		*s = claudeSession{}
		return
	}
	s.file.read(detector.ClaudeSessionPath(o.Home, o.Process.PID), o.Process)
	var dirs []string
	for _, dir := range claudeSessionDirs(o.Record) {
		dirs = append(dirs, filepath.Join(dir, "subagents"))
	}
	agents := make(map[string]*claudeAgent, len(o.Children))
	s.activity = make(map[string]board.Activity, len(o.Children))
	for _, c := range o.Children {
		a, known := s.agents[c.ID]
		if !known {
			a = &claudeAgent{id: c.ID}
		}
		if !known || c.State.Live() || !settled(c.UpdatedAt) {
			a.read(dirs, true)
		}
		agents[c.ID], s.activity[c.ID] = a, a.Activity
	}
	s.agents = agents
}

func (s *claudeSession) describe(o *board.Observed) { o.Status, o.Activity = s.file.status, s.activity }

func (s *claudeSession) watch(paths map[string]bool) {
	if s.file.stamp.Exists() {
		paths[s.file.path] = true
	}
}

// claudeSessionDirs returns every directory that the session has kept files
// in, the newest last. They change on /clear and EnterWorktree.
func claudeSessionDirs(r *board.Record) []string {
	dirs := make([]string, len(r.Transcripts))
	for i, transcript := range r.Transcripts {
		dirs[i] = strings.TrimSuffix(transcript, ".jsonl")
	}
	return dirs
}

// claudeStatusFile keeps the last good reading of a session file, which is rewritten in place.
type claudeStatusFile struct {
	path   string
	stamp  disk.Stamp
	status *board.Status
}

func (f *claudeStatusFile) read(path string, p board.Process) {
	f.path = path
	// "busy" and "idle" are equally long, so two writes in one clock tick share a stamp.
	if !f.stamp.Changed(path) && settled(f.stamp.Time()) {
		return
	}
	data, err := disk.ReadFile(path, detector.MaxClaudeSession)
	if errors.Is(err, fs.ErrNotExist) {
		f.status = nil
	}
	if file, err := detector.Decode[detector.ClaudeSession](data); err == nil && file.Describes(p) {
		status := file.Status()
		f.status = &status
	}
}
