package indexer

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/homes"
)

// claudeSession follows a Claude process's session file, its ordinary subagents
// and, where hooks do not tell the whole story, its transcript.
type claudeSession struct {
	file       claudeStatusFile
	transcript claudeTranscript
	// record is merged from those two, which are kept to tell when they change.
	record, hooked, read *board.Record
	agents               map[string]*claudeAgent
	activity             map[string]board.Activity
}

func (s *claudeSession) refresh(o board.Observed) {
	if o.Alive {
		s.file.read(o.Home, o.Process)
	} else {
		s.file.status = nil
	}
	if !o.Whole || o.Alive && s.file.status == nil {
		s.transcript.read(o, &s.file)
	} else {
		s.transcript = claudeTranscript{store: s.transcript.store}
	}
	switch read := s.transcript.record; {
	case read == nil:
		s.record = o.Record
	case !o.Hooked:
		s.record = read
	case s.hooked != o.Record || s.read != read:
		s.record, s.hooked, s.read = merge(o.Record, read, s.file.status != nil), o.Record, read
	}
	if o.Record = s.record; !o.Alive {
		s.agents, s.activity = nil, nil
		return
	}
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

func (s *claudeSession) describe(o *board.Observed) {
	o.Record, o.Status, o.Activity = s.record, s.file.status, s.activity
}

// watch adds a file's path even though its folder is watched, so that its changes lead here.
func (s *claudeSession) watch(paths map[string]bool) {
	if s.file.stamp.Exists() {
		paths[s.file.path] = true
	}
	if s.hooked == nil && s.transcript.Tail.Stamp.Exists() {
		paths[s.transcript.Record.Transcript()] = true
	}
}

func (s *claudeSession) behind() bool { return s.transcript.Tail.Behind() }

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
	last   detector.ClaudeSession
}

func (f *claudeStatusFile) read(home string, p board.Process) {
	f.path = homes.ClaudeSessionPath(home, p.PID)
	// "busy" and "idle" are equally long, so two writes in one clock tick share a stamp.
	if !f.stamp.Changed(f.path) && settled(f.stamp.Time()) {
		return
	}
	if file, err := homes.ClaudeSession(home, p); err == nil {
		f.status, f.last = new(file.Status()), file
	} else if errors.Is(err, fs.ErrNotExist) {
		f.status = nil
	}
}
