package claude

import (
	"cmp"
	"path/filepath"

	format "muster/detector/claude"
	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/text"
)

const (
	maxSidecar = 64 << 10
	// headRows and tailRows bound the search for an agent's task and for its last reply.
	headRows = 8
	tailRows = 200
)

// agentFiles follows the transcript and sidecar of one subagent, ordinary or a workflow's.
type agentFiles struct {
	ID string
	join.Activity
	// Teammate means that the agent rests between messages, and never ends.
	Teammate bool
	// Refused means that the transcript ends in a hook's refusal to let the agent stop.
	Refused bool
	// Unfinished means that the agent runs in the background, and its sidecar did not yet call it finished.
	Unfinished  bool
	phase, task string
	hasSidecar  bool
	// transcripts are by directory: /clear splits one.
	transcripts map[string]*agentTranscript
}

// agentTranscript is how far one file has been read for each purpose.
type agentTranscript struct {
	head, tail disk.Tail
	// rowsRead counts the rows that head has passed, and headIsRead means that it need go no further.
	rowsRead   int
	headIsRead bool
	meter      provider.Tally
}

func (t *agentTranscript) forgetHead() {
	t.head = disk.Tail{}
	t.rowsRead = 0
	t.headIsRead = false
}

// Read reports whether the agent's files, in any of dirs, said anything new.
func (a *agentFiles) Read(dirs []string, needLabel bool) bool {
	if !text.SafeID(a.ID) {
		return false
	}
	before := *a
	for _, dir := range dirs {
		base := filepath.Join(dir, "agent-"+a.ID)
		transcript := a.transcriptIn(dir)
		offsetBefore := transcript.tail.Offset
		a.readTail(transcript, base+".jsonl")
		if a.StartedAt.IsZero() && transcript.tail.Offset != offsetBefore && !transcript.headIsRead {
			a.readHead(transcript, base+".jsonl")
		}
		if !a.hasSidecar && (needLabel || a.Model == "") {
			a.readSidecar(base + ".meta.json")
		}
	}
	return a.Activity != before.Activity || a.task != before.task || a.phase != before.phase
}

// RereadSidecar brings Unfinished up to date. Read looks at the sidecar only once.
func (a *agentFiles) RereadSidecar(dirs []string) {
	for _, dir := range dirs {
		a.readSidecar(filepath.Join(dir, "agent-"+a.ID+".meta.json"))
	}
}

func (a *agentFiles) transcriptIn(dir string) *agentTranscript {
	if a.transcripts == nil {
		a.transcripts = map[string]*agentTranscript{}
	}
	if a.transcripts[dir] == nil {
		a.transcripts[dir] = &agentTranscript{}
	}
	return a.transcripts[dir]
}

func (a *agentFiles) readSidecar(path string) {
	type sidecar struct {
		Description string `json:"description"`
		Phase       string `json:"workflowPhase"`
		Model       string `json:"model"`
		Name        string `json:"name"`
		Kind        string `json:"taskKind"`
		Parent      string `json:"parentAgentId"`
		Shape       string `json:"requestShape"`
		Finished    bool   `json:"finished"`
	}
	data, _ := disk.ReadFile(path, maxSidecar)
	s, err := lenient.Decode[sidecar](data)
	if err != nil {
		return
	}
	a.hasSidecar = true
	a.Label = text.Line(s.Description)
	a.Teammate = s.Kind == "in_process_teammate"
	if a.Teammate {
		a.Label = cmp.Or(text.Line(s.Name), a.Label)
	}
	a.Unfinished = s.Shape == "background" && !s.Finished && !a.Teammate
	a.Parent = lenient.ID(s.Parent)
	a.phase = text.Line(s.Phase)
	a.Model = cmp.Or(a.Model, text.Line(s.Model))
}

// readHead finds the agent's task, and when it was given.
func (a *agentFiles) readHead(transcript *agentTranscript, path string) {
	_ = transcript.head.Forward(path, disk.Reader{Line: func(line []byte) bool {
		row, _ := lenient.Decode[format.Row](line)
		task, found := row.Task()
		if found {
			a.task = task
			a.StartedAt = row.At.Time
		}
		transcript.rowsRead++
		transcript.headIsRead = found || transcript.rowsRead == headRows
		return !transcript.headIsRead
	}})
}

// readTail takes each fact from the newest row that has it. One reply is
// several rows, and only the last has its final usage.
func (a *agentFiles) readTail(transcript *agentTranscript, path string) {
	var news join.Activity
	rows := 0
	sawMessage := false
	// A transcript that is missing or unreadable only leaves its row plainer.
	_ = transcript.tail.Backward(path, disk.Reader{Restart: transcript.forgetHead, Line: func(line []byte) bool {
		row, _ := lenient.Decode[format.Row](line)
		if row.Type == "user" || row.Type == "assistant" {
			news.UpdatedAt = cmp.Or(news.UpdatedAt, row.At.Time)
			if !sawMessage {
				news.End = row.End()
				news.Pause = row.Pause()
				a.Refused = row.RefusesStop()
			}
			sawMessage = true
		}
		if row.Type == "assistant" {
			news.Preview = cmp.Or(news.Preview, row.Preview())
			news.Model = cmp.Or(news.Model, row.Model())
			news.Tokens = cmp.Or(news.Tokens, row.Message.Usage.Total())
			news.Context.Tokens = cmp.Or(news.Context.Tokens, row.Message.Usage.Context())
		}
		rows++
		return rows < tailRows && (news.Preview == "" || news.Tokens == 0 || news.UpdatedAt.IsZero())
	}})
	if !sawMessage {
		return
	}
	a.End = news.End
	a.Pause = news.Pause
	a.UpdatedAt = cmp.Or(news.UpdatedAt, a.UpdatedAt)
	a.Preview = cmp.Or(news.Preview, a.Preview)
	a.Model = cmp.Or(news.Model, a.Model)
	a.Tokens = cmp.Or(news.Tokens, a.Tokens)
	a.Context = news.Context.Or(a.Context)
}
