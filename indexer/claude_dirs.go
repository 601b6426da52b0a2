package indexer

import (
	"path/filepath"
	"slices"
	"strings"

	"muster/detector"
	"muster/internal/disk"
	"muster/internal/session"
)

// ClaudeSessionDirs returns every directory that a session has kept files
// in, the newest last. They change on /clear and EnterWorktree.
func ClaudeSessionDirs(r *session.Record) []string {
	dirs := make([]string, len(r.Transcripts))
	for i, transcript := range r.Transcripts {
		dirs[i] = strings.TrimSuffix(transcript, ".jsonl")
	}
	return dirs
}

// runDirs are the directories that may hold a run's files, oldest first.
type runDirs struct{ sessions, runs []string }

func locate(l session.Launch, owner *session.Record) runDirs {
	var dirs runDirs
	add := func(session, run string) {
		if !slices.Contains(dirs.runs, run) {
			dirs.sessions = append(dirs.sessions, session)
			dirs.runs = append(dirs.runs, run)
		}
	}
	if l.Dir != "" {
		// The directory is SESSION/subagents/workflows/RUN.
		add(filepath.Join(l.Dir, "..", "..", ".."), l.Dir)
	}
	for _, dir := range ClaudeSessionDirs(owner) {
		add(dir, filepath.Join(dir, "subagents", "workflows", l.RunID))
	}
	return dirs
}

func (dirs runDirs) stamps(l session.Launch) []disk.Stamp {
	var all []disk.Stamp
	for i, dir := range dirs.runs {
		all = append(all, disk.Stat(filepath.Join(dir, journalName)), disk.Stat(recordPath(dirs.sessions[i], l)))
	}
	return all
}

// readMeta returns nil while there is a script to wait for.
func readMeta(l session.Launch, sessionDirs []string) *detector.Meta {
	if len(l.Phases) > 0 || l.Script == "" {
		return &detector.Meta{Name: l.Name, Phases: l.Phases}
	}
	paths := []string{l.Script}
	for _, dir := range sessionDirs {
		paths = append(paths, filepath.Join(dir, "workflows", "scripts", filepath.Base(l.Script)))
	}
	for _, path := range paths {
		if script, _ := disk.ReadFile(path, detector.MaxScript); len(script) > 0 {
			meta := detector.ParseMeta(string(script))
			return &meta
		}
	}
	return nil
}
