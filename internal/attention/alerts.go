package attention

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/config"
	"muster/internal/store"
	"muster/internal/text"
	"muster/internal/tmux"
)

const commandTimeout = 10 * time.Second

// Alerter tells the user when an agent needs them, fails, or finishes long work.
type Alerter struct {
	Store  store.Store
	Config config.Alerts
	// Ring rings a dashboard's bell. Without it, those of tmux's clients are rung.
	Ring func()
	// Backlog is how far back the first snapshot holds news. A death is news however old.
	Backlog time.Duration

	// since is the time before which endings are no news.
	since time.Time
	// known are the events and live groups of the last snapshot.
	known map[string]bool
}

// Alert sends what is new in a snapshot, unless another muster has.
func (a *Alerter) Alert(ctx context.Context, b board.Snapshot) error {
	var faults error
	clients := clientCache{}
	for _, news := range a.news(b) {
		wanted := slices.ContainsFunc(news.occasions, func(o config.Occasion) bool { return slices.Contains(a.Config.On, o) })
		if wanted && a.Store.Claim(news.event) && (news.unseen || !clients.lookingAt(news.session) && !news.seen()) {
			faults = errors.Join(faults, a.send(ctx, news, clients))
		}
	}
	return faults
}

// seen reports whether the user has been to the pane since something ended there.
func (news alert) seen() bool {
	return news.occasions[0] != config.NeedsYou && news.session.Visit.At.After(news.at)
}

// news returns the alerts that a snapshot has and the last one had not.
func (a *Alerter) news(b board.Snapshot) (alerts []alert) {
	before := a.known
	a.known = map[string]bool{}
	if before == nil {
		a.since = time.Now().Add(-a.Backlog)
	}
	for card, s := range b.Sessions() {
		for _, g := range s.Groups {
			a.known[g.ID] = g.State.Live()
		}
		for _, news := range alertsOf(card, s) {
			a.known[news.event] = true
			// An old ending that comes back onto the board has not just happened.
			recent := news.at.After(a.since) || before[news.ofGroup] || news.hookless && card.Host == ""
			asks := before != nil && news.occasions[0] == config.NeedsYou
			if !before[news.event] && (recent || asks) {
				alerts = append(alerts, news)
			}
		}
	}
	return alerts
}

func (a *Alerter) send(ctx context.Context, news alert, clients clientCache) (faults error) {
	summary := text.Line(news.summary)
	detail := text.Line(news.detail)
	socket := cmp.Or(tmux.Enclosing().Socket, news.session.Server.Socket)
	if a.Config.Message && socket != "" {
		faults = tmux.Tmux{Socket: socket}.Say(summary+" "+detail, clients.of(socket)...)
	}
	if a.Config.Bell && a.Ring != nil {
		a.Ring()
	} else if a.Config.Bell && socket != "" {
		tmux.Ring(clients.of(socket))
	}
	if len(a.Config.Command) > 0 {
		faults = errors.Join(faults, a.runCommand(ctx, summary, detail))
	}
	return faults
}

func (a *Alerter) runCommand(ctx context.Context, summary, detail string) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	argv := slices.Concat(a.Config.Command, []string{summary, detail})
	if err := exec.CommandContext(ctx, argv[0], argv[1:]...).Run(); err != nil {
		return fmt.Errorf("the alert command failed: %w", err)
	}
	return nil
}
