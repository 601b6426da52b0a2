package gemini

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"muster/internal/disk"
	"muster/internal/lenient"
	"muster/internal/session"
)

// leadPath returns a session's transcript. On resuming, the hook names one that is deleted at once; the real one lies beside it.
func leadPath(r *session.Record) string {
	// A transcript's name ends with so much of its session's id.
	const idPart = 8
	named := r.Transcript()
	if named == "" || len(r.Thread) < idPart || disk.Stat(named).Exists() {
		return named
	}
	dir := filepath.Dir(named)
	found, _ := fs.Glob(os.DirFS(dir), "session-*-"+r.Thread[:idPart]+".jsonl")
	if len(found) == 0 {
		return named
	}
	return filepath.Join(dir, found[len(found)-1])
}

// childFile is a subagent's transcript.
type childFile struct {
	path string
	// task is the digest of its prompt, which was given at promptAt.
	task     string
	promptAt time.Time
}

// findChildPaths adds the transcripts of a record's subagents to paths, by id. Only its prompt ties one to a subagent.
func findChildPaths(r *session.Record, paths map[string]string) {
	lost := slices.DeleteFunc(slices.Clone(r.Subagents), func(s session.Subagent) bool { return paths[s.ID] != "" })
	if len(lost) == 0 || r.Transcript() == "" {
		return
	}
	files := childFilesSince(filepath.Join(filepath.Dir(r.Transcript()), r.Thread), lost[0].StartedAt, slices.Collect(maps.Values(paths)))
	for _, s := range lost {
		if i := slices.IndexFunc(files, func(f childFile) bool { return f.task == taskOf(s) }); i >= 0 {
			paths[s.ID] = files[i].path
			files = slices.Delete(files, i, i+1)
		}
	}
}

// childFilesSince lists the transcripts in dir that have been written since a time and are not taken, oldest first.
func childFilesSince(dir string, since time.Time, taken []string) []childFile {
	// Some file systems round a file's time down.
	const slack = time.Second
	entries, _ := os.ReadDir(dir) // It is made for the first subagent.
	var files []childFile
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if filepath.Ext(path) != ".jsonl" || slices.Contains(taken, path) {
			continue
		}
		if info, err := entry.Info(); err == nil && info.ModTime().After(since.Add(-slack)) {
			files = append(files, readChildFile(path))
		}
	}
	slices.SortStableFunc(files, func(a, b childFile) int { return a.promptAt.Compare(b.promptAt) })
	return files
}

func readChildFile(path string) childFile {
	const headBudget = 1 << 20
	file := childFile{path: path}
	// One that has no prompt yet matches no subagent, and is read again.
	_ = disk.LinesFrom(path, 0, headBudget, func(line []byte) bool {
		m, _ := lenient.Decode[message](line)
		if m.isPrompt() {
			file.task = taskDigest(string(m.Content))
			file.promptAt = m.At.Time
		}
		return file.task == ""
	})
	return file
}
