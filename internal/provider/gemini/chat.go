package gemini

import (
	"cmp"
	"time"

	"muster/internal/disk"
	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
)

// chatWindow is the most that is read of what a transcript has gained. It is only the end that tells the state.
const chatWindow = 512 << 10

// chat follows the end of one transcript, a lead's or a subagent's.
type chat struct {
	tail disk.Tail

	model, preview string
	context        int
	updatedAt      time.Time

	// response is the id of the model's latest message, which came at respondedAt.
	response    string
	respondedAt time.Time
	// calls are that message's, by key.
	calls map[string]callStatus

	// ending is how the turn ended, unless the model has responded since. It lies just before the offset endingOffset.
	ending       turnEnding
	endingOffset int64
	endedAt      time.Time
}

// callStatus holds the time at which a call ended, or the zero time while it is open.
type callStatus struct{ endedAt time.Time }

// skipTo may land within a line, whose rest then makes no sense and is passed over.
func (c *chat) skipTo(offset int64) { c.tail = disk.Tail{Offset: offset, Scanned: offset} }

// read leaves what is known standing if the transcript is missing or unreadable.
func (c *chat) read(path, dir string) {
	if start := disk.Stat(path).Size - chatWindow; start > c.tail.Scanned {
		c.skipTo(start)
	}
	_ = c.tail.Forward(path, disk.Reader{
		Restart: func() { *c = chat{} },
		Line: func(line []byte) bool {
			m, _ := lenient.Decode[message](line)
			c.note(m, dir)
			return true
		},
	})
}

func (c *chat) note(m message, dir string) {
	c.updatedAt = session.Latest(c.updatedAt, m.At.Time)
	if end := m.ending(); end.certain || end.state != "" && !c.ending.certain {
		c.ending = end
		c.endingOffset = c.tail.Offset
		c.endedAt = m.At.Time
	}
	if len(m.Edit.RemoveIDs) > 0 && c.ending.state == "" {
		// After a compaction the size is unknown until the next response.
		c.context = 0
	}
	// A message that Gemini CLI writes in the model's name has no model.
	if m.Type == "gemini" && m.Model != "" && !m.At.Before(c.respondedAt) {
		c.noteResponse(m, dir)
	}
}

func (c *chat) noteResponse(m message, dir string) {
	if m.ID != c.response {
		c.ending = turnEnding{}
	}
	c.response = m.ID
	c.respondedAt = m.At.Time
	c.model = text.Line(m.Model)
	c.context = cmp.Or(max(m.Tokens.Input, 0), c.context)
	c.calls = make(map[string]callStatus, len(m.ToolCalls))
	for _, call := range m.ToolCalls {
		args, _ := lenient.Decode[arguments](call.Args)
		var status callStatus
		if call.ended() {
			status.endedAt = call.At.Time
		}
		c.calls[args.key(call.Name, dir)] = status
		if call.Name != resultTool {
			c.preview = args.preview(call.Name, dir)
		}
	}
}

// settles reports whether the call that a request is about has ended since, as a refused one does without a hook.
func (c *chat) settles(q session.Request) bool { return c.calls[q.ID].endedAt.After(q.At) }

// awaits reports whether the call that a request is about is one of this conversation's, and open.
func (c *chat) awaits(q session.Request) bool {
	status, made := c.calls[q.ID]
	return made && status.endedAt.IsZero()
}
