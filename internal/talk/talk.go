// Package talk takes a person's prompt to the conversation that it is for, by whatever way that has: a plugin's relay,
// the agent's server, a resume, or a task's follow-up. It never types into a pane.
package talk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"muster/internal/alive"
	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/launch"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/relay"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
	"muster/internal/tmux"
)

// patience bounds all that one prompt asks of an agent.
const patience = 30 * time.Second

// startPoll is how often a resumed agent is asked whether it takes prompts yet.
const startPoll = 200 * time.Millisecond

// Talker implements board.Talker.
type Talker struct {
	Store     store.Store
	Providers provider.Set
	Launcher  launch.Launcher
	Tasks     delegate.Service
}

// Send implements board.Talker.
func (t Talker) Send(s board.Subject, prompt string) board.Delivery {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	d, err := t.send(ctx, s, prompt)
	if err != nil {
		d.Outcome, d.Reason = board.Refused, text.Lines(err.Error())
		return d
	}
	if g := s.Session.WaitingGroup(); g != nil && !s.IsTask() {
		if s.Group != nil && s.Group.Asks() {
			g = s.Group
		}
		if err := t.Tasks.NoteAnswered(s.Session.Thread, g.RunID); err != nil {
			// The prompt has gone out, so this must not look like a failure to send.
			t.Store.LogFault(fmt.Errorf("note an answer: %w", err))
		}
	}
	return d
}

func (t Talker) send(ctx context.Context, s board.Subject, prompt string) (d board.Delivery, err error) {
	if err := cmp.Or(t.Providers.OnlyAPerson("send a prompt", t.Store), launch.CheckPrompt(prompt)); err != nil {
		return d, err
	}
	switch why := s.WhyDeaf(); {
	case why != "":
		return d, errors.New(why)
	case strings.TrimSpace(prompt) == "":
		return d, errors.New("the prompt is empty")
	case s.IsTask():
		task, err := t.Tasks.ContinueAsPerson(ctx, s.Agent.Task, prompt)
		return board.Delivery{Outcome: board.Sent, Task: task}, err
	case s.Session.State == session.Exited:
		return t.resume(ctx, s.Session, prompt)
	}
	if err := t.checkUnchanged(s.Session); err != nil {
		return d, err
	}
	d.Pane = s.Session.Pane
	d.Outcome, err = t.prompt(ctx, s.Session, prompt)
	if err != nil && !errors.Is(err, board.ErrUnconfirmed) && d.Pane != "" {
		d.Buffered = tmux.Tmux{Socket: s.Session.Server.Socket}.Copy(prompt) == nil
	}
	return d, err
}

// resume reopens a conversation with a prompt.
func (t Talker) resume(ctx context.Context, s *board.Session, prompt string) (d board.Delivery, err error) {
	d.Outcome = board.Sent
	if !t.Providers.Get(s.Provider).ResumeDropsPrompt {
		d.Pane, err = t.Launcher.ResumeWith(ctx, s.ID, prompt)
		d.Resumed = err == nil
		return d, err
	}
	if d.Pane, err = t.Launcher.ResumeWith(ctx, s.ID, ""); err != nil {
		return d, err
	}
	d.Resumed = true
	// No event says when its plugin is ready.
	for ; ctx.Err() == nil; time.Sleep(startPoll) {
		for _, o := range alive.Sessions(t.Store, t.Providers) {
			if o.Pane.ID != d.Pane {
				continue
			}
			_, err := relay.Give(ctx, t.Store, o.Process, relay.Order{Kind: relay.Prompt, Thread: s.Thread, Text: prompt})
			if err == nil || errors.Is(err, board.ErrUnconfirmed) {
				return d, err
			}
		}
	}
	d.Buffered = t.Launcher.Asker.Tmux().Copy(prompt) == nil
	return d, errors.New("it was resumed, but muster's plugin did not answer there")
}

// checkUnchanged refuses a session that is no longer in the conversation in which it was shown. A plugin looks once more.
func (t Talker) checkUnchanged(s *board.Session) error {
	if s.Record == nil {
		return nil
	}
	switch now := provider.SessionRecord(t.Store, s.ID); {
	case !proc.Alive(s.Record.Process):
		return errors.New("the agent has exited meanwhile")
	case now.Thread != "" && s.Thread != "" && now.Thread != s.Thread && now.UpdatedAt.After(s.Record.UpdatedAt):
		return errors.New("its pane has changed to another conversation")
	}
	return nil
}

func (t Talker) prompt(ctx context.Context, s *board.Session, prompt string) (board.Outcome, error) {
	switch p := t.Providers.Get(s.Provider); {
	case p.Relays == nil && p.Prompter == nil:
		return "", fmt.Errorf("%s takes a prompt only in its pane", s.Provider)
	case s.Thread == "" || s.Record == nil || s.AtOwnDialog() && s.Title == "":
		return "", errors.New("it has no conversation yet, and takes its first prompt in its pane")
	case p.Prompter != nil:
		return p.Prompter.Prompt(ctx, s, prompt)
	}
	return t.relay(ctx, s, relay.Order{Kind: relay.Prompt, Text: prompt})
}

func (t Talker) relay(ctx context.Context, s *board.Session, order relay.Order) (board.Outcome, error) {
	order.Thread = s.Thread
	outcome, err := relay.Give(ctx, t.Store, s.Record.Process, order)
	if errors.Is(err, relay.ErrNobody) {
		return "", fmt.Errorf("muster's plugin does not run in this %s: it is turned off, or `muster install` came after its start",
			s.Provider)
	}
	return outcome, err
}

// Interrupts implements board.Talker.
func (t Talker) Interrupts(s *board.Session) bool {
	p := t.Providers.Get(s.Provider)
	return (p.Relays != nil || p.Prompter != nil) && s.Record != nil && s.Machine == "" && s.Thread != ""
}

// Interrupt implements board.Talker.
func (t Talker) Interrupt(s *board.Session) error {
	if err := cmp.Or(t.Providers.OnlyAPerson("interrupt an agent", t.Store), t.checkUnchanged(s)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if prompter := t.Providers.Get(s.Provider).Prompter; prompter != nil {
		return prompter.Interrupt(ctx, s)
	}
	_, err := t.relay(ctx, s, relay.Order{Kind: relay.Interrupt})
	return err
}

// KeepLost is for a prompt that was queued and then did not arrive. It becomes its conversation's draft again, and the user is told.
func KeepLost(s store.Store, name session.Provider, order relay.Order, reason string) {
	if order.Kind != relay.Prompt {
		return
	}
	draft := s.Draft(board.DraftFor(order.Thread))
	if !strings.Contains(draft.Text, order.Text) {
		draft.Text = strings.TrimSuffix(order.Text+"\n\n"+draft.Text, "\n\n")
	}
	draft.Fault = "This did not arrive: " + text.Line(reason) + "."
	if err := s.SaveDraft(board.DraftFor(order.Thread), draft); err != nil {
		s.LogFault(fmt.Errorf("keep a prompt that did not arrive: %w", err))
	}
	if socket := tmux.Enclosing().Socket; socket != "" {
		server := tmux.Tmux{Socket: socket}
		clients, _ := server.Clients()
		_ = server.Copy(order.Text) // The draft has it.
		_ = server.Say("muster: your prompt did not reach "+string(name)+"; r on its row has it", clients...)
	}
}
