package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"muster/internal/disk"

	"muster/internal/store"
)

const (
	// unknownTag stands for the tags of a record that could not be read when it was indexed.
	unknownTag = "?"
	// maxIndex holds millions of tasks.
	maxIndex = 1 << 30
)

// index finds a ledger's tasks by group, row, worktree or request without reading their records. It has a line "SEQ TAG…"
// for each task, in order. It is derived: whatever a crash leaves out is added from the records.
type index struct {
	lines []byte
	// saved is how much of lines the file holds.
	saved int
	// stamp is the file's, as of saved.
	stamp disk.Stamp
	// last is the Seq of the last line.
	last int
}

func groupTag(id string) string      { return store.Key("group\x00" + id) }
func requestTag(id string) string    { return store.Key("request\x00" + id) }
func worktreeTag(path string) string { return store.Key("worktree\x00" + path) }

// rowTags are the names by which another task could join a task's row.
func rowTags(t *Task) (tags []string) {
	if t.Thread != "" {
		tags = append(tags, store.Key("conversation\x00"+t.Thread))
	}
	if t.Workflow != nil && t.Workflow.Key != "" {
		tags = append(tags, store.Key("key\x00"+t.Workflow.ID+"\x00"+t.Workflow.Key))
	}
	if t.Workflow != nil && t.Title != "" {
		tags = append(tags, store.Key("title\x00"+t.Workflow.ID+"\x00"+t.Title))
	}
	return tags
}

func tagsOf(t *Task) []string {
	// Only a follow-up is sure to have its conversation when it is indexed.
	indexed := *t
	if t.Continues == "" {
		indexed.Thread = ""
	}
	tags := rowTags(&indexed)
	if t.Workflow != nil {
		tags = append(tags, groupTag(t.Workflow.ID))
	}
	if t.RequestID != "" {
		tags = append(tags, requestTag(t.RequestID))
	}
	if t.Worktree != "" {
		tags = append(tags, worktreeTag(t.Worktree))
	}
	return tags
}

func readIndex(path string) *index {
	stamp := disk.Stat(path)
	lines, _ := disk.ReadFile(path, maxIndex)
	// A crash can leave zeros, or half a line.
	lines, _, _ = bytes.Cut(lines, []byte{0})
	lines = lines[:bytes.LastIndexByte(lines, '\n')+1]
	x := &index{lines: lines, saved: len(lines), stamp: stamp}
	x.last = x.seqAt(max(len(lines)-1, 0))
	if x.last <= 0 {
		return &index{stamp: stamp}
	}
	return x
}

// seqAt returns the Seq of the line that holds an offset.
func (x *index) seqAt(offset int) int {
	line := x.lines[bytes.LastIndexByte(x.lines[:offset], '\n')+1:]
	number, _, _ := bytes.Cut(line, []byte(" "))
	seq, _ := strconv.Atoi(string(number))
	return seq
}

func (x *index) tagged(tag string) (seqs []int) {
	for offset := 0; ; offset += len(tag) {
		found := bytes.Index(x.lines[offset:], []byte(tag))
		if found < 0 {
			return seqs
		}
		offset += found
		seqs = append(seqs, x.seqAt(offset))
	}
}

// index returns the ledger's index, up to date. Only the holder of the lock writes it down.
func (l *Ledger) index() *index {
	if l.indexed == nil || l.locked && l.indexed.stamp != disk.Stat(l.path("index")) {
		l.indexed = readIndex(l.path("index"))
	}
	x := l.indexed
	for _, seq := range l.unindexed(x.last) {
		tags := []string{unknownTag}
		if t, err := store.Read[Task](l.TaskPath(seq)); err == nil {
			tags = tagsOf(t)
		}
		x.lines = fmt.Appendf(x.lines, "%d %s\n", seq, strings.Join(tags, " "))
		x.last = seq
	}
	if l.locked && x.saved < len(x.lines) && x.save(l.path("index")) == nil {
		x.saved = len(x.lines)
		x.stamp = disk.Stat(l.path("index"))
	}
	return x
}

// unindexed lists, in order, the Seqs after one that are in use.
func (l *Ledger) unindexed(after int) (seqs []int) {
	if after == 0 {
		seqs = l.listedSeqs()
	} else {
		for seq := after + 1; l.inUse(seq); seq++ {
			seqs = append(seqs, seq)
		}
	}
	// The last may be a commit that is under way.
	for len(seqs) > 0 && !disk.Stat(l.TaskPath(seqs[len(seqs)-1])).Exists() {
		seqs = seqs[:len(seqs)-1]
	}
	return seqs
}

func (l *Ledger) listedSeqs() (seqs []int) {
	for _, folder := range []string{"tasks", "files"} {
		entries, _ := os.ReadDir(l.path(folder))
		for _, e := range entries {
			if seq, err := strconv.Atoi(strings.TrimSuffix(e.Name(), store.Extension)); err == nil && seq > 0 {
				seqs = append(seqs, seq)
			}
		}
	}
	slices.Sort(seqs)
	return slices.Compact(seqs)
}

func (l *Ledger) inUse(seq int) bool {
	return disk.Stat(l.TaskPath(seq)).Exists() || disk.Stat(l.path("files", strconv.Itoa(seq))).Exists()
}

func (x *index) save(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if err = f.Truncate(int64(x.saved)); err == nil {
		_, err = f.Write(x.lines[x.saved:])
	}
	return errors.Join(err, f.Close())
}
