// Package remote shows another host's board, by running muster there over the user's own ssh.
//
// A Host, from ParseHost, gives its board with Once or Watch, and takes dismissals.
// All that it sends passes through Parse, which trusts none of it.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"muster/internal/board"
)

const (
	onceTimeout  = 20 * time.Second
	firstRetry   = time.Second
	longestRetry = 30 * time.Second
)

// Host is a destination as ssh takes it.
type Host string

// ParseHost accepts only what cannot be taken for an option.
func ParseHost(name string) (Host, error) {
	if !regexp.MustCompile(`^[\w\[][\w.@:%+\[\]-]{0,99}$`).MatchString(name) {
		return "", fmt.Errorf("%q is not an ssh host; give NAME or USER@NAME, and put any options in ~/.ssh/config", name)
	}
	return Host(name), nil
}

// Report is what is known of a host. With a Fault, the cards are stale.
type Report struct {
	Host  Host
	Cards []*board.Card
	Fault error
}

// Once asks the host for its board.
func (h Host) Once(ctx context.Context) Report {
	ctx, cancel := context.WithTimeout(ctx, onceTimeout)
	defer cancel()
	r := Report{Host: h}
	heard := false
	err := h.read(ctx, "muster status --json", func(cards []*board.Card) {
		r.Cards = cards
		heard = true
	})
	if !heard {
		r.Fault = cmp.Or(err, errors.New("muster there printed no board"))
	}
	return r
}

// Watch reports each change, and reconnects with back-off, until ctx ends.
func (h Host) Watch(ctx context.Context, out chan<- Report) {
	var last []*board.Card
	report := func(r Report) {
		select {
		case out <- r:
		case <-ctx.Done():
		}
	}
	for pause := firstRetry; ctx.Err() == nil; pause = min(2*pause, longestRetry) {
		began := time.Now()
		err := h.read(ctx, "muster status --json --watch", func(cards []*board.Card) {
			last = cards
			report(Report{Host: h, Cards: cards})
		})
		report(Report{Host: h, Cards: stale(last), Fault: cmp.Or(err, errors.New("the link closed"))})
		if time.Since(began) > longestRetry {
			pause = firstRetry
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

func stale(cards []*board.Card) []*board.Card {
	marked := make([]*board.Card, len(cards))
	for i, card := range cards {
		marked[i] = new(*card)
		marked[i].Stale = true
	}
	return marked
}

// Dismiss hides something on the host, or with undo brings it back.
func (h Host) Dismiss(ctx context.Context, id string, undo bool) error {
	if !validID(id) {
		return fmt.Errorf("%q is not an id", id)
	}
	ctx, cancel := context.WithTimeout(ctx, onceTimeout)
	defer cancel()
	command := "muster dismiss "
	if undo {
		command += "--undo "
	}
	if err := h.read(ctx, command+id, func([]*board.Card) {}); err != nil {
		return fmt.Errorf("%s: %w", h, err)
	}
	return nil
}
