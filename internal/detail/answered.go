package detail

import (
	"muster/internal/board"
	"muster/internal/text"
)

// answered returns what dashboards have sent to a row and to those below it.
func (r Reader) answered(s board.Subject) (answers []board.SentAnswer) {
	for _, sent := range r.Store.Answers(s.Session.ID) {
		if !s.Covers(sent.Thread) {
			continue
		}
		for _, content := range []*string{&sent.Thread, &sent.Agent, &sent.Request, &sent.Answer} {
			*content = text.Lines(*content)
		}
		answers = append(answers, sent.SentAnswer)
	}
	return answers
}
