package delegate

import (
	"errors"
	"fmt"
	"strings"

	"muster/internal/ledger"
	"muster/internal/text"
)

// maxQuestion is in bytes.
const maxQuestion = 4000

// AskReport is what a child is told once it has asked.
type AskReport struct {
	ID    string   `json:"taskId"`
	Notes []string `json:"notes"`
}

func (AskReport) endedTasks() []string { return nil }

// Ask notes a child's question. When its turn ends, its task is waiting.
func (s Service) Ask(c Caller, question string) (AskReport, error) {
	question = strings.TrimSpace(text.Lines(question))
	switch {
	case c.task == nil:
		return AskReport{}, errors.New(`only a delegated task has a parent to ask; to ask the user, set your workflow's status to ` +
			`"waiting"`)
	case question == "":
		return AskReport{}, errors.New("question is empty")
	}
	l, t, err := ledger.Find(s.Store, c.task.ID)
	if err != nil {
		return AskReport{}, err
	}
	if !strings.Contains(t.Question, question) {
		question = strings.TrimSpace(t.Question + "\n\n" + question)
	} else {
		question = t.Question
	}
	if len(question) > maxQuestion {
		return AskReport{}, fmt.Errorf("a turn's questions may have %d bytes; ask briefly, and put the rest in your answer", maxQuestion)
	}
	err = l.Amend(t.Seq, func(t *ledger.Task) { t.Question = question })
	return AskReport{ID: t.ID, Notes: []string{"End your turn now. The answer will be your next prompt."}}, err
}
