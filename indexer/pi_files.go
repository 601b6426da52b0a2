package indexer

import (
	"cmp"
	"path/filepath"

	"muster/detector"
	"muster/internal/disk"
	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
)

const (
	// maxPiStatus leaves room for thousands of steps and a long result.
	maxPiStatus = 16 << 20
	// maxPiResumes bounds the walk back to a run's first launch.
	maxPiResumes = 32
)

func piStatusPath(dir string) string { return filepath.Join(dir, "status.json") }

// piStatusFile follows the status of a workflow or of a child.
type piStatusFile struct {
	stamp disk.Stamp
	// good outlasts a file that is torn or removed.
	good   *detector.PiStatus
	broken bool
}

func (f *piStatusFile) read(dir string) {
	if !f.stamp.Changed(piStatusPath(dir)) {
		return
	}
	status, err := readPiStatus(dir)
	f.broken = err != nil && f.stamp.Exists()
	f.good = cmp.Or(status, f.good)
}

func readPiStatus(dir string) (*detector.PiStatus, error) {
	data, err := disk.ReadFile(piStatusPath(dir), maxPiStatus)
	if err != nil {
		return nil, err
	}
	return detector.ParsePiStatus(data)
}

// piFirstLaunch returns the id under which a run began. Each resume has a new one, and names the one before.
func piFirstLaunch(l session.Launch, status *detector.PiStatus) string {
	first := l.RunID
	for range maxPiResumes {
		if status == nil || !text.SafeID(status.Workflow.ReusedFrom) {
			break
		}
		first = status.Workflow.ReusedFrom
		status, _ = readPiStatus(filepath.Join(filepath.Dir(l.Dir), first))
	}
	return first
}

// piChildDir returns the folder of a step's child, or "" if it has none.
func piChildDir(l session.Launch, report detector.PiReport, step detector.PiStep) string {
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

// piChild follows the process that does one step.
type piChild struct {
	dir    string
	status piStatusFile
	tail   disk.Tail
	usage  session.Usage
	words  string
	// finished means that it has ended, and its files were read after that.
	finished bool
}

// step returns the child's own account of its work.
func (c *piChild) step() detector.PiStep {
	if c.status.good == nil || len(c.status.good.Steps) == 0 {
		return detector.PiStep{}
	}
	return c.status.good.Steps[0]
}

func (c *piChild) transcript(step detector.PiStep) string {
	return cmp.Or(lenient.Path(c.step().Transcript), lenient.Path(step.Transcript))
}

func (c *piChild) readStatus() {
	if c.dir != "" {
		c.status.read(c.dir)
	}
}

// readTranscript adds up the usage, which the status gives without the cache, and finds the last words.
func (c *piChild) readTranscript(path string) {
	if path == "" || disk.Stat(path).Size > maxCounted {
		c.usage = session.Usage{}
		return
	}
	// A transcript that is missing or unreadable only leaves its row plainer.
	_ = c.tail.Forward(path, disk.Reader{
		Restart: func() { c.usage = session.Usage{} },
		Line: func(line []byte) bool {
			words, usage := detector.PiAnswer(line)
			c.words = cmp.Or(words, c.words)
			c.usage = c.usage.Plus(usage)
			return true
		},
	})
}
