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

// alert's texts open with muster's own words, so that no command takes one for a flag.
type alert struct {
	// event is the same in every dashboard.
	event          string
	session        *board.Session
	summary, where string
}

// Alert sends what is new in a snapshot, unless another dashboard has. What the first one holds is not news.
func (a *Alerter) Alert(ctx context.Context, b board.Snapshot) error {
	var faults error
	looks := gaze{}
	for _, news := range a.news(b) {
		if a.Store.Claim(news.event) && !looks.at(news.session) {
			faults = errors.Join(faults, a.send(ctx, news, looks))
		}
	}
	return faults
}

func (a *Alerter) news(b board.Snapshot) (alerts []alert) {
	known, first := a.known, a.known == nil
	if a.known = map[string]bool{}; first {
		a.opened = time.Now()
	}
	for card, s := range b.Sessions() {
		where := "in " + strings.TrimPrefix(card.Host+":"+card.Name, ":")
		if s.State.NeedsUser() {
			event := fmt.Sprint(s.ID, s.Since.UnixNano())
			if a.known[event] = true; !first && !known[event] {
				detail := strings.TrimSuffix(where+": "+cmp.Or(s.Preview, s.Title), ": ")
				alerts = append(alerts, alert{event, s, "muster: " + string(s.Provider) + " needs you", detail})
			}
		}
		for _, w := range s.Groups {
			if w.State.Live() {
				a.known[w.ID] = true
				continue
			}
			event := w.ID + " " + w.Revision
			// An old group that comes back onto the board has not just ended.
			if a.known[event] = true; !first && !known[event] && (known[w.ID] || w.UpdatedAt.After(a.opened)) && w.Ended() {
				t := board.Count(w.Agents)
				detail := fmt.Sprintf("%s: %d of %d agents done", where, t.Done, t.Total)
				if t.Failed > 0 {
					detail += fmt.Sprintf(", %d failed", t.Failed)
				}
				alerts = append(alerts, alert{event, s, "muster: " + w.Name + " " + string(w.State), detail})
			}
		}
	}
	return alerts
}

func (a *Alerter) send(ctx context.Context, news alert, looks gaze) (faults error) {
	summary, where := board.Text(news.summary), board.Text(news.where)
	if socket := cmp.Or(tmux.Enclosing().Socket, news.session.Server.Socket); a.Config.Message && socket != "" {
		faults = tmux.Tmux{Socket: socket}.Say(summary+" "+where, looks.clients(socket)...)
	}
	if a.Config.Bell {
		a.Ring()
	}
	if len(a.Config.Command) > 0 {
		ctx, cancel := context.WithTimeout(ctx, commandTimeout)
		defer cancel()
		if err := exec.CommandContext(ctx, a.Config.Command[0], slices.Concat(a.Config.Command[1:], []string{summary, where})...).Run(); err != nil {
			faults = errors.Join(faults, fmt.Errorf("the alert command failed: %w", err))
		}
	}
	return faults
}
