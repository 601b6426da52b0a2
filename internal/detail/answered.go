package detail

import "muster/internal/board"

// answered returns what dashboards have sent to a row and to those below it.
func (r Reader) answered(s board.Subject) (answers []board.SentAnswer) {
	for _, sent := range r.Store.Answers(s.Session.ID) {
		if !s.Covers(sent.Thread) {
			continue
		}
		for _, text := range []*string{&sent.Thread, &sent.Agent, &sent.Request, &sent.Answer} {
			*text = board.Lines(*text)
		}
		answers = append(answers, sent.SentAnswer)
	}
	return answers
}
