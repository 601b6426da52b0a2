package store

import (
	"time"

	"muster/internal/board"
	"muster/internal/session"
)

// maxAnswers is how many of a session's answers are kept.
const maxAnswers = 100

// Sent is an answer that a dashboard has sent. It is history alone: nothing is ever approved because of one.
type Sent struct {
	board.SentAnswer
	// RequestID is the agent's own name for the request, if it has one.
	RequestID string `json:"request_id,omitempty"`
}

// Answers returns what dashboards have sent to a session, oldest first.
func (s Store) Answers(session string) []Sent {
	sent, err := Read[[]Sent](s.Path(Answered, session))
	if err != nil {
		return nil
	}
	return *sent
}

// AddAnswer notes an answer that was sent to a session.
func (s Store) AddAnswer(lead string, sent Sent) error {
	unlock, err := s.Lock(lead, time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	return Update(s, s.Path(Answered, lead), func(all *[]Sent) { *all = session.Newest(append(*all, sent), maxAnswers) })
}
