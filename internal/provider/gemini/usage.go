package gemini

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"muster/internal/disk"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
)

// countLine is a provider.CountLine.
func countLine(t *provider.Tally, line []byte) {
	if !bytes.Contains(line, []byte(`"tokens"`)) {
		return
	}
	m, _ := lenient.Decode[message](line)
	t.AddResponse(m.ID, m.At.Time, m.Tokens.Total)
}

// childSpending follows a child's transcript. Its output gives usage only at a proper end, and never the context.
type childSpending struct {
	home string
	// since is when the run began. Earlier responses belong to the tasks that it follows up.
	since time.Time
	tails map[string]*disk.Tail
}

func (s *childSpending) supplement(p *provider.Output) {
	// A transcript's name ends with so much of its session's id.
	const idPart = 8
	if len(p.Thread) < idPart {
		return
	}
	if s.tails == nil {
		s.tails = map[string]*disk.Tail{}
	}
	// A resumed session briefly has two.
	names, _ := fs.Glob(os.DirFS(s.home), "tmp/*/chats/session-*-"+p.Thread[:idPart]+".jsonl")
	for _, name := range names {
		s.tails[name] = cmp.Or(s.tails[name], &disk.Tail{})
		// Without a transcript, the output's own figures stand.
		_ = s.tails[name].Forward(filepath.Join(s.home, name), disk.Reader{Line: func(line []byte) bool {
			s.count(p, line)
			return true
		}})
	}
}

func (s *childSpending) count(p *provider.Output, line []byte) {
	r, _ := lenient.Decode[message](line)
	if r.Tokens.Total <= 0 || r.At.Before(s.since) {
		return
	}
	p.Model = cmp.Or(text.Line(r.Model), p.Model)
	p.Context = session.Context{Tokens: max(r.Tokens.Input, 0)}.Or(p.Context)
	if !p.Ended {
		p.CountResponse(r.ID, r.Tokens.Total)
		p.Tokens = p.Usage.Tokens
	}
}
