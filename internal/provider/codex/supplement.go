package codex

import (
	"cmp"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"muster/internal/disk"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
)

// childTranscript is read beside a child's output, which never names the model and counts tokens only at the end.
type childTranscript struct {
	path string
	tail disk.Tail
	// earlier is the tokens that the thread had spent before this run, in tasks or at a terminal.
	earlier  int
	spent    spending
	refusals refusals
}

// recentDays is how many days' transcripts are searched for a new thread's.
const recentDays = 3

// skipEarlierRuns moves past what a thread that is about to be resumed has done so far.
func (c *childTranscript) skipEarlierRuns(thread string) {
	c.path = findTranscript(thread, math.MaxInt)
	rows := 0
	_ = c.tail.Backward(c.path, disk.Reader{Line: func(line []byte) bool {
		row, _ := lenient.Decode[transcriptRow](line)
		c.spent = c.spent.or(row.spending())
		rows++
		return c.spent.recorded == 0 && (c.spent.counted == 0 || rows < tailRows)
	}})
	c.earlier = c.spent.tokens()
}

func (c *childTranscript) supplement(p *provider.Output) {
	p.Earlier.Tokens = cmp.Or(c.earlier, p.Earlier.Tokens)
	if c.path == "" {
		c.path = findTranscript(p.Thread, recentDays)
	}
	if c.path == "" {
		p.Model = cmp.Or(p.Model, text.Line(readModelSettings().Model))
		return
	}
	_ = c.tail.Forward(c.path, disk.Reader{Line: func(line []byte) bool {
		row, _ := lenient.Decode[transcriptRow](line)
		if row.Type == "turn_context" {
			p.Model = cmp.Or(text.Line(row.Payload.Model), p.Model)
		}
		if row.spending() != (spending{}) {
			c.spent = row.spending().or(c.spent)
			p.Tokens = max(p.Tokens, c.spent.tokens())
			p.StateTotal(session.Usage{Tokens: c.spent.tokens()}, 0)
		}
		p.Context = row.Context().Or(p.Context)
		for _, refusal := range c.refusals.read(row, line) {
			p.Deny(refusal)
		}
		return true
	}})
}

// findTranscript finds a thread's transcript among those of the last days, newest first. It returns "" for none.
func findTranscript(thread string, daysSearched int) string {
	if !text.SafeID(thread) {
		return ""
	}
	dir := filepath.Join(Provider{}.Home().Dir(), "sessions")
	days, _ := fs.Glob(os.DirFS(dir), "*/*/*")
	recent := days[max(len(days)-daysSearched, 0):]
	for _, day := range slices.Backward(recent) {
		found, _ := fs.Glob(os.DirFS(dir), day+"/rollout-*-"+thread+".jsonl")
		if len(found) > 0 {
			return filepath.Join(dir, found[0])
		}
	}
	return ""
}
