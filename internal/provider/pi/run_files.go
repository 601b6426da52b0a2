package pi

import (
	"bytes"
	"cmp"
	"math"
	"path/filepath"

	format "muster/detector/pi"
	"muster/internal/disk"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
)

const (
	// maxStatus leaves room for thousands of steps and a long result.
	maxStatus = 16 << 20
	// maxSearched is how much of a transcript is searched for a result.
	maxSearched = 64 << 20
	// maxResumes bounds the walk back to a run's first launch.
	maxResumes = 32
)

func statusPath(dir string) string { return filepath.Join(dir, "status.json") }

// statusFile follows the status of a workflow or of a child.
type statusFile struct {
	stamp disk.Stamp
	// good outlasts a file that is torn or removed.
	good   *format.Status
	broken bool
}

func (f *statusFile) read(dir string) {
	if !f.stamp.Changed(statusPath(dir)) {
		return
	}
	status, err := readStatus(dir)
	f.broken = err != nil && f.stamp.Exists()
	f.good = cmp.Or(status, f.good)
}

func readStatus(dir string) (*format.Status, error) {
	data, err := disk.ReadFile(statusPath(dir), maxStatus)
	if err != nil {
		return nil, err
	}
	return format.ParseStatus(data)
}

// firstLaunch returns the id under which a run began. Each resume has a new one, and names the one before.
func firstLaunch(l session.Launch, status *format.Status) string {
	first := l.RunID
	for range maxResumes {
		if status == nil || !text.SafeID(status.Workflow.ReusedFrom) {
			break
		}
		first = status.Workflow.ReusedFrom
		status, _ = readStatus(filepath.Join(filepath.Dir(l.Dir), first))
	}
	return first
}

// stepDir returns the folder of a step's child, or "" if it has none.
func stepDir(l session.Launch, report format.Report, step format.Step) string {
	switch {
	case !text.SafeID(step.Child):
		return ""
	case l.Dir != "":
		return filepath.Join(filepath.Dir(l.Dir), step.Child)
	case report.Children != "":
		return filepath.Join(report.Children, step.Child)
	}
	return ""
}

// stepChild follows the process that does one step.
type stepChild struct {
	dir    string
	status statusFile
	tally  provider.Tally
	words  string
	// finished means that it has ended, and its files were read after that.
	finished bool
}

// step returns the child's own account of its work.
func (c *stepChild) step() format.Step {
	if c.status.good == nil || len(c.status.good.Steps) == 0 {
		return format.Step{}
	}
	return c.status.good.Steps[0]
}

func (c *stepChild) transcript(step format.Step) string {
	return cmp.Or(lenient.Path(c.step().Transcript), lenient.Path(step.Transcript))
}

func (c *stepChild) readStatus() {
	if c.dir != "" {
		c.status.read(c.dir)
	}
}

// readTranscript adds up the usage, which the status gives without the cache, and finds the last words.
func (c *stepChild) readTranscript(path string) {
	if path == "" || disk.Stat(path).Size > provider.MaxCountedAtOnce {
		c.tally = provider.Tally{}
		return
	}
	c.tally.Read(path, math.MaxInt, func(t *provider.Tally, line []byte) {
		words, usage := childAnswer(line)
		c.words = cmp.Or(words, c.words)
		t.Usage = t.Usage.Plus(usage)
	})
}

// childAnswer returns the last words and the usage of a line of a child's transcript, if it is the model's.
func childAnswer(line []byte) (words string, usage session.Usage) {
	// Most of a transcript is tools' results, which need no decoding.
	if !bytes.Contains(line, []byte(`"assistant"`)) {
		return "", session.Usage{}
	}
	row, _ := lenient.Decode[transcriptRow](line)
	if row.Message.Role != "assistant" {
		return "", session.Usage{}
	}
	for _, block := range row.Message.Content {
		if block.Text != "" {
			words = text.Prose(block.Text)
		}
	}
	return words, row.Message.Usage.usage()
}
