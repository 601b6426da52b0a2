package codex

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"muster/internal/board"
	"muster/internal/lenient"
	"muster/internal/session"
)

// ofThread is the parameters of a call about one thread.
type ofThread struct {
	Thread string `json:"threadId"`
}

// Prompt implements provider.Prompter. It goes through the thread's queue, which keeps the pane's mode.
func (p Provider) Prompt(ctx context.Context, s *board.Session, prompt string) (board.Outcome, error) {
	d, err := daemonOf(ctx, s)
	if errors.Is(err, errOwnProcess) {
		if latestTurn(s.Record.Transcript()) == session.Stopped {
			return "", fmt.Errorf("after Esc its queue stands still, and %w", err)
		}
		return board.Queued, queue(ctx, s.Record.Home, s.Thread, prompt)
	}
	if err != nil {
		return "", err
	}
	defer d.close()
	running, err := d.runningTurn(ctx, s.Thread)
	if err != nil {
		return "", err
	}
	waiting, err := d.call(ctx, "thread/queue/list", ofThread{s.Thread})
	if err != nil {
		return "", err
	}
	if err := d.enqueue(ctx, s.Thread, prompt); err != nil {
		return "", err
	}
	if running == "" {
		// After Esc the queue needs this. Otherwise it has started by itself, and this is refused.
		_, _ = d.call(ctx, "thread/queue/start", ofThread{s.Thread})
	}
	if ahead, _ := lenient.Decode[struct{ Data []struct{} }](waiting); running != "" || len(ahead.Data) > 0 {
		return board.Queued, nil
	}
	return board.Sent, nil
}

func (d *daemon) enqueue(ctx context.Context, thread, prompt string) error {
	type input struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	params := struct {
		ofThread
		ID    string  `json:"clientUserMessageId"`
		Input []input `json:"input"`
	}{ofThread{thread}, "muster-" + rand.Text(), []input{{"text", prompt}}}
	_, err := d.call(ctx, "thread/queue/add", params)
	if _, refused := errors.AsType[*refusal](err); err != nil && !refused {
		return board.ErrUnconfirmed
	}
	return err
}

// runningTurn returns the id of a thread's turn, or "" if it is at rest.
func (d *daemon) runningTurn(ctx context.Context, thread string) (string, error) {
	if _, err := d.threadsWith(ctx, thread); err != nil {
		return "", err
	}
	params := struct {
		ofThread
		Limit int `json:"limit"`
	}{ofThread{thread}, 1}
	result, err := d.call(ctx, "thread/turns/list", params)
	turns, _ := lenient.Decode[struct{ Data []struct{ ID, Status string } }](result)
	if err != nil || len(turns.Data) == 0 || turns.Data[0].Status != "inProgress" {
		return "", err
	}
	return turns.Data[0].ID, nil
}

// Interrupt implements provider.Prompter.
func (Provider) Interrupt(ctx context.Context, s *board.Session) error {
	d, err := daemonOf(ctx, s)
	if err != nil {
		return err
	}
	defer d.close()
	turn, err := d.runningTurn(ctx, s.Thread)
	if err != nil {
		return err
	}
	if turn == "" {
		return errors.New("no turn is running")
	}
	params := struct {
		ofThread
		Turn string `json:"turnId"`
	}{ofThread{s.Thread}, turn}
	_, err = d.call(ctx, "turn/interrupt", params)
	return err
}
