package attention

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/config"
	"muster/internal/store"
	"muster/internal/tmux"
)

const commandTimeout = 10 * time.Second

// Alerter tells the user when an agent needs them or a whole group ends.
type Alerter struct {
	Store  store.Store
	Config config.Alerts
	// Ring rings the dashboard's bell.
	Ring func()

	opened time.Time
	// known are the events and live groups of the last snapshot.
	known map[string]bool
}

// alert is one thing to tell. Its texts open with muster's own words, so that no command takes one for a flag.
type alert struct {
	// event is the same in every dashboard.
	event           string
	session         *board.Session
	summary, detail string
}

// Alert sends what is new in a snapshot, unless another dashboard has. What the first one holds is not news.
func (a *Alerter) Alert(ctx context.Context, b board.Snapshot) error {
	var faults error
	clients := clientCache{}
	for _, news := range a.news(b) {
		if a.Store.Claim(news.event) && !clients.lookingAt(news.session) {
			faults = errors.Join(faults, a.send(ctx, news, clients))
		}
	}
	return faults
}

// news returns the alerts that a snapshot has and the last one had not.
func (a *Alerter) news(b board.Snapshot) (alerts []alert) {
	before := a.known
	a.known = map[string]bool{}
	if before == nil {
		a.opened = time.Now()
	}
	isNew := func(event string) bool { return before != nil && !before[event] }
	for card, s := range b.Sessions() {
		if state, since := s.Standing(); state.NeedsUser() {
			event := fmt.Sprint(s.ID, since.UnixNano())
			a.known[event] = true
			if isNew(event) {
				alerts = append(alerts, needsUserAlert(event, card, s))
			}
		}
		for _, g := range s.Groups {
			if g.State.Live() {
				a.known[g.ID] = true
				continue
			}
			event := g.ID + " " + g.Revision
			a.known[event] = true
			// An old group that comes back onto the board has not just ended.
			recent := before[g.ID] || g.UpdatedAt.After(a.opened)
			if isNew(event) && recent && g.Ended() {
				alerts = append(alerts, groupEndedAlert(event, card, s, g))
			}
		}
	}
	return alerts
}

func needsUserAlert(event string, card *board.Card, s *board.Session) alert {
	detail := strings.TrimSuffix(inCard(card)+": "+cmp.Or(s.Preview, s.Title), ": ")
	return alert{event: event, session: s, summary: "muster: " + string(s.Provider) + " needs you", detail: detail}
}

func groupEndedAlert(event string, card *board.Card, s *board.Session, g *board.Group) alert {
	count := board.Count(g.Agents)
	detail := fmt.Sprintf("%s: %d of %d agents done", inCard(card), count.Done, count.Total)
	if count.Failed > 0 {
		detail += fmt.Sprintf(", %d failed", count.Failed)
	}
	return alert{event: event, session: s, summary: "muster: " + g.Name + " " + string(g.State), detail: detail}
}

func inCard(card *board.Card) string {
	if card.Host == "" {
		return "in " + card.Title()
	}
	return "in " + card.Host + ":" + card.Title()
}

func (a *Alerter) send(ctx context.Context, news alert, clients clientCache) (faults error) {
	summary := board.Text(news.summary)
	detail := board.Text(news.detail)
	socket := cmp.Or(tmux.Enclosing().Socket, news.session.Server.Socket)
	if a.Config.Message && socket != "" {
		faults = tmux.Tmux{Socket: socket}.Say(summary+" "+detail, clients.of(socket)...)
	}
	if a.Config.Bell {
		a.Ring()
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
