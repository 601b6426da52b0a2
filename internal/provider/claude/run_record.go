package claude

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"muster/detector"
	format "muster/detector/claude"
	"muster/internal/disk"
	"muster/internal/session"
)

// maxRunRecord leaves room for a 20 MB result.
const maxRunRecord = 64 << 20

// recordFile looks for the record of one launch.
type recordFile struct {
	stamps map[string]disk.Stamp
	// good outlasts a later write that is torn.
	good  *format.RunRecord
	fault error
}

func recordPath(sessionDir string, l session.Launch) string {
	return filepath.Join(sessionDir, "workflows", l.RunID+".json")
}

// read reports whether any file changed. The record of an earlier launch stays
// on disk during a resume, and does not count.
func (f *recordFile) read(sessionDirs []string, l session.Launch) (changed bool) {
	for _, dir := range sessionDirs {
		path := recordPath(dir, l)
		stamp := f.stamps[path]
		if !stamp.Changed(path) {
			continue
		}
		if f.stamps == nil {
			f.stamps = map[string]disk.Stamp{}
		}
		f.stamps[path] = stamp
		f.fault = nil
		changed = true
		if !stamp.Exists() {
			continue
		}
		record, err := readRecord(path)
		switch {
		case err != nil:
			f.fault = err
		case record.TaskID == l.TaskID:
			f.good = record
		case record.TaskID == "":
			f.fault = fmt.Errorf("%s names no task", path)
		}
	}
	return changed
}

func readRecord(path string) (*format.RunRecord, error) {
	data, err := disk.ReadFile(path, maxRunRecord)
	if err != nil {
		return nil, err
	}
	return format.ParseRunRecord(data)
}

// finalRows returns the rows of an ended run: those that the record lists, in the
// journal's order so that none moves, then those that only the record has.
func finalRows(record *format.RunRecord, j *journal) []*row {
	listed := map[*row]bool{}
	var recordOnly []*row
	for i := range record.Entries {
		entry := &record.Entries[i]
		if !entry.IsAgent() || len(listed)+len(recordOnly) == detector.MaxAgents {
			continue
		}
		r := j.byAgent[entry.Agent]
		if r != nil && !listed[r] {
			listed[r] = true
			r.final = entry
			continue
		}
		r = &row{id: "record#" + strconv.Itoa(i), number: len(j.rows) + len(recordOnly) + 1, final: entry}
		if entry.Agent != "" {
			r.attempts = []*agentFiles{{ID: entry.Agent}}
		}
		recordOnly = append(recordOnly, r)
	}
	if len(listed)+len(recordOnly) == 0 {
		return j.rows
	}
	rows := slices.DeleteFunc(slices.Clone(j.rows), func(r *row) bool { return !listed[r] })
	return append(rows, recordOnly...)
}
