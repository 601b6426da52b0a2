// Package answer carries a person's answer from a dashboard to the one request that they read.
//
// Desk is the dashboard's side. It reaches an agent through its server (provider.Answerer), or
// through a Hook that waits on a private socket (provider.Holder). No answer travels as a file,
// and none is taken from a process that an agent or a task has started.
package answer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"muster/internal/board"
	"muster/internal/config"
	"muster/internal/detail"
	"muster/internal/provider"
	"muster/internal/socket"
	"muster/internal/store"
	"muster/internal/text"
)

// serverPatience bounds all that one call of a Desk asks of an agent.
const serverPatience = 10 * time.Second

// Desk implements board.Desk.
type Desk struct {
	Store     store.Store
	Providers provider.Set
}

// live is a request as the agent, or its waiting hook, states it now.
type live struct {
	provider.Asked
	// socket and token are a hook's.
	socket, token string
}

// key stands for the request and all that it says.
func (l live) key(session string) string {
	l.Request.At = time.Time{}
	content, _ := json.Marshal([]any{session, l.token, l.Asked})
	return fmt.Sprintf("%x", sha256.Sum256(content))
}

// Send implements board.Desk.
func (d Desk) Send(s board.Subject, ask board.Ask, a board.Answer) error {
	if why := cmp.Or(d.whyNot(s), ask.Why); why != "" {
		return errors.New(strings.TrimSuffix(why, "."))
	}
	ctx, cancel := context.WithTimeout(context.Background(), serverPatience)
	defer cancel()
	open, err := d.live(ctx, s.Session)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(open, func(l live) bool { return l.key(s.Session.ID) == ask.Key })
	if i < 0 {
		return board.ErrRequestGone
	}
	request := open[i]
	if now := offered(s.Session, request); !now.Answerable() {
		return errors.New(strings.TrimSuffix(now.Why, "."))
	}
	if err := a.Fits(request.Request); err != nil {
		return err
	}
	// What the agent asks after this moment is another request.
	at := time.Now().UTC()
	if server := d.Providers.Get(s.Session.Provider).Answerer; server != nil {
		err = server.Answer(ctx, s.Session, request.Asked, a)
	} else {
		err = deliver(ctx, request.socket, verdict{request.token, a})
	}
	if err != nil {
		return err
	}
	if err := d.Store.AddAnswer(s.Session.ID, history(s.Session, request.Asked, a, at)); err != nil {
		// The answer has gone out, so this must not look like a failure to send.
		d.Store.LogFault(fmt.Errorf("note an answer: %w", err))
	}
	return nil
}

// Reaches implements board.Desk.
func (d Desk) Reaches(s board.Subject) bool { return s.Session != nil && d.whyNever(s) == "" }

// whyNever is the part of whyNot that the row alone tells.
func (d Desk) whyNever(s board.Subject) string {
	serves := d.Providers.Get(s.Session.Provider).Answerer != nil
	holds := d.Providers.Get(s.Session.Provider).Holder != nil
	switch {
	case s.Card.Host != "":
		return "This agent runs on " + s.Card.Host + ": answer it there."
	case s.Session.Machine != "":
		return "This agent runs on another machine or in a sandbox."
	case !serves && !holds:
		return "muster has no way to answer this kind of agent."
	}
	return ""
}

// whyNot says why no request of a row can be answered from here, or is "".
func (d Desk) whyNot(s board.Subject) string {
	switch why := d.whyNever(s); {
	case why != "":
		return why
	case !config.Answers():
		return "Answering is off: the settings have answers = false, or a mistake."
	case d.Providers.UnderAgent(os.Getpid(), d.Store):
		return "An agent or a task started this dashboard, and only a person may answer."
	}
	return ""
}

// live returns the requests that can be reached, oldest first.
func (d Desk) live(ctx context.Context, session *board.Session) ([]live, error) {
	server := d.Providers.Get(session.Provider).Answerer
	if server == nil {
		return withAskers(d.held(ctx, session.ID), session), nil
	}
	pending, err := server.Pending(ctx, session)
	open := make([]live, len(pending))
	for i, asked := range pending {
		open[i].Asked = asked
	}
	return open, err
}

// withAskers gives each request the asker that the board has for its id.
// In a session of several threads, a hook cannot know which of them leads.
func withAskers(open []live, session *board.Session) []live {
	for i := range open {
		for _, request := range session.Requests {
			if request.ID != "" && request.ID == open[i].ID {
				open[i].Agent = request.Agent
			}
		}
	}
	return open
}

// held asks all of a session's hooks at once, since one that is suspended is slow to fail.
func (d Desk) held(ctx context.Context, session string) []live {
	paths := socket.List(d.Store, session)
	open := make([]live, len(paths))
	var calls sync.WaitGroup
	for i, path := range paths {
		calls.Go(func() {
			l, o, err := call(ctx, path)
			if err != nil {
				return
			}
			defer func() { _ = l.Close() }()
			if o.Session == session {
				open[i] = live{o.Asked, path, o.Token}
			}
		})
	}
	calls.Wait()
	open = slices.DeleteFunc(open, func(l live) bool { return l.token == "" })
	slices.SortStableFunc(open, func(a, b live) int { return a.Request.At.Compare(b.Request.At) })
	return open
}

// history puts an answer in the words of the detail page.
func history(session *board.Session, asked provider.Asked, a board.Answer, at time.Time) store.Sent {
	request := asked.Request
	what := cmp.Or(request.Plan, request.Text)
	if request.Tool != "" {
		what = request.Tool + " " + what
	}
	sent := "allow"
	var questions, replies []string
	for i, question := range request.Questions {
		questions = append(questions, question.Text)
		if a.Allow {
			replies = append(replies, strings.Join(a.Replies[i].Words(question), ", "))
		}
	}
	if len(questions) > 0 {
		what, sent = strings.Join(questions, " "), strings.Join(replies, "; ")
	}
	if a.ForSession {
		sent = "allow for this session: " + request.Lasting
	}
	if !a.Allow {
		sent = strings.TrimSuffix("deny: "+a.Reason, ": ")
	}
	return store.Sent{RequestID: asked.ID, SentAnswer: board.SentAnswer{
		At: at, Thread: asked.Agent, Agent: detail.AskerLabel(session, asked.Agent), Request: text.Excerpt(what), Answer: text.Line(sent),
	}}
}
