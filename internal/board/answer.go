package board

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/text"
)

// Ask is an open request as a dashboard offers it. Its texts are harmless to print.
type Ask struct {
	OpenRequest
	// Key binds an answer to this request, with this content, and to no other. It is empty if Why is set.
	Key string
	// Why is a sentence that says why only the pane can answer. A Partial request always has one.
	Why string
	// NoReason means that the agent takes no words with a denial.
	NoReason bool
}

// Answerable reports whether a dashboard may answer.
func (a Ask) Answerable() bool { return a.Key != "" && a.Why == "" && !a.Partial }

// Answer is what the user decided.
type Answer struct {
	// Allow allows once, approves a plan, or gives Replies. Without it the request is denied.
	Allow bool `json:"allow"`
	// ForSession goes with Allow, and also grants what the request's Lasting says.
	ForSession bool `json:"for_session,omitempty"`
	// Reason may come with a denial.
	Reason string `json:"reason,omitempty"`
	// Replies has one entry for each question, in order.
	Replies []Reply `json:"replies,omitempty"`
}

// Reply answers one question.
type Reply struct {
	// Picked are indexes of the question's options: a label as it is shown may differ from the agent's own.
	Picked []int `json:"picked,omitempty"`
	// Text is the user's own answer. Only a question with several choices takes it together with Picked.
	Text string `json:"text,omitempty"`
}

// Words returns the labels that were picked, and then the user's own text. The reply must fit the question.
func (r Reply) Words(q Question) []string {
	var words []string
	for _, i := range r.Picked {
		words = append(words, q.Options[i].Label)
	}
	if strings.TrimSpace(r.Text) != "" {
		words = append(words, r.Text)
	}
	return words
}

// Fits returns an error unless the answer is one that the request can take.
func (a Answer) Fits(request OpenRequest) error {
	if a.ForSession && (!a.Allow || request.Lasting == "") {
		return errors.New("the agent offers nothing here for the rest of the session")
	}
	if !a.Allow {
		if len(a.Replies) > 0 {
			return errors.New("a denial answers no question")
		}
		return nil
	}
	if len(a.Replies) != len(request.Questions) {
		return fmt.Errorf("%d of %d questions are answered", len(a.Replies), len(request.Questions))
	}
	for i, reply := range a.Replies {
		q := request.Questions[i]
		for n, picked := range reply.Picked {
			if picked < 0 || picked >= len(q.Options) || slices.Contains(reply.Picked[:n], picked) {
				return fmt.Errorf("question %d has no such option", i+1)
			}
		}
		switch words := reply.Words(q); {
		case len(words) == 0:
			return fmt.Errorf("question %d has no answer", i+1)
		case len(words) > len(reply.Picked) && q.OptionsOnly:
			return fmt.Errorf("question %d takes only its options", i+1)
		case len(words) > 1 && !q.Multiple:
			return fmt.Errorf("question %d takes one answer", i+1)
		}
	}
	return nil
}

// ErrRequestGone means that an answer came too late, and did nothing.
var ErrRequestGone = errors.New("the request is no longer open")

// SentAnswer is the record of an answer that a dashboard sent. The agent's own dialog may have been quicker.
type SentAnswer struct {
	At time.Time `json:"at"`
	// Thread and Agent are the id and the label of the subagent that asked, or empty for the lead.
	Thread string `json:"thread,omitempty"`
	Agent  string `json:"agent,omitempty"`
	// Request is one line of what was asked, and Answer one of what was sent: "allow", "deny: REASON" or the replies.
	Request string `json:"request"`
	Answer  string `json:"answer"`
}

// Harmless returns a request fit to print, which is Partial if it was too long for that. The original is not changed.
func (r OpenRequest) Harmless() OpenRequest {
	texts := []*string{&r.Tool, &r.Text, &r.Plan, &r.Lasting}
	r.Questions = slices.Clone(r.Questions)
	for i := range r.Questions {
		q := &r.Questions[i]
		q.Options = slices.Clone(q.Options)
		texts = append(texts, &q.Header, &q.Text)
		for j := range q.Options {
			texts = append(texts, &q.Options[j].Label, &q.Options[j].Description)
		}
	}
	for _, content := range texts {
		shown, complete := text.Verbatim(*content)
		*content = shown
		r.Partial = r.Partial || !complete
	}
	return r
}

// Desk is how a dashboard reads and answers requests. Asks and Send may take a moment, and any goroutine may call them.
type Desk interface {
	// Reaches reports, at once, whether a row's agent is of a kind and in a place that can be answered.
	Reaches(s Subject) bool
	// Asks returns the open requests of a row and of those below it, those that can be answered first, and then oldest first.
	// A request can become answerable, or leave, with no new snapshot: ask again while one is shown.
	Asks(s Subject) []Ask
	// Send sends an answer to one of them. With no error it was sent, though the pane's may have come first.
	// A late one gets ErrRequestGone.
	Send(s Subject, ask Ask, answer Answer) error
}
