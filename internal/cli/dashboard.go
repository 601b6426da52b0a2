package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"muster/hookrecv"
	"muster/internal/answer"
	"muster/internal/attention"
	"muster/internal/board"
	"muster/internal/detail"
	"muster/internal/feed"
	"muster/internal/tmux"
	"muster/model"
	"muster/view"
)

// frameRate is low because the renderer ticks for half a second after each
// frame. It draws a change at once unless it has only just drawn another.
const frameRate = 20

// gcPercent keeps the heap nearer to what is in use than Go would, since a dashboard stays open for days.
const gcPercent = 60

// observer is given each snapshot after the screen. It may be slow, and what goes wrong is shown.
type observer func(context.Context, board.Snapshot) error

func (a *app) liveDashboard(ctx context.Context) error {
	f, err := a.feed(true)
	if err != nil {
		return err
	}
	alerter, marker := a.alerter(), a.marker()
	alerter.Ring = ringBell
	desk := answer.Desk{Store: a.store, Providers: a.providers}
	m := model.New(effects{a}, a.theme(), time.Now)
	m.Desk, m.Launcher = desk, dashboardLauncher{effects{a}}
	m.Talker, m.Editor, m.Lander = a.talker(), dashboardEditor{effects{a}}, dashboardLander{effects{a}}
	return a.dashboard(ctx, m, f.FollowUser(tmux.Here(a.client)), func(ctx context.Context, snapshot board.Snapshot) error {
		_ = a.visits().Expect(snapshot) // At worst a row stays unseen.
		_ = marker.Update(snapshot)     // At worst a window keeps its mark until it is visited.
		return alerter.Alert(ctx, snapshot)
	})
}

func ringBell() { _, _ = os.Stdout.WriteString("\a") }

// dashboard runs until the user quits or ctx ends, and leaves the terminal as it found it.
func (a *app) dashboard(ctx context.Context, m *model.Model, f *feed.Feed, observers ...observer) error {
	if !term.IsTerminal(os.Stdout.Fd()) {
		return errors.New("the dashboard needs a terminal; `muster snapshot` and `muster status` do not")
	}
	inPopup := a.client != ""
	if !inPopup { // A popup is in no pane.
		restore := make(chan func(), 1)
		unsynchronize := time.AfterFunc(feed.FirstDraw, func() { restore <- tmux.Here("").Unsynchronize() })
		defer func() {
			if !unsynchronize.Stop() {
				(<-restore)()
			}
		}()
	}
	runtime.GOMAXPROCS(1) // More threads only add wake-ups.
	debug.SetGCPercent(gcPercent)
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	m.QuitOnJump = inPopup
	reader := detail.Reader{Store: a.store, Providers: a.providers}
	m.ReadDetail = reader.Read
	m.ReadEarlier = reader.Earlier
	m.Drafts = a.store
	screen := &eagerScreen{File: os.Stdout, model: m}
	defer screen.leave()
	// Lip Gloss has looked at the terminal already.
	colours := tea.WithColorProfile(lipgloss.Writer.Profile)
	program := tea.NewProgram(screen, tea.WithOutput(screen), colours, tea.WithFPS(frameRate), tea.WithoutSignalHandler())
	consumers := []func(board.Snapshot){func(snapshot board.Snapshot) { program.Send(snapshot) }}
	for _, observe := range observers {
		consumers = append(consumers, func(snapshot board.Snapshot) {
			if err := observe(ctx, snapshot); err != nil {
				program.Send(model.Say(err.Error()))
			}
		})
	}
	var group errgroup.Group
	group.Go(func() error {
		defer program.Quit()
		return f.Run(ctx, consumers...)
	})
	_, err := program.Run()
	quit()
	return errors.Join(err, group.Wait())
}

func (a *app) alerter() attention.Alerter {
	return attention.Alerter{Store: a.store, Config: a.config.Alerts}
}

// marker takes no notice of --ascii, since every muster must use the same marks.
func (a *app) marker() attention.Marker {
	return attention.Marker{Visits: a.visits(), Mark: view.NewTheme(a.config.ASCII).Mark}
}

// announceCommand is what a hook or a supervisor starts. Like a hook, it keeps its faults for the log.
func (a *app) announceCommand() *cobra.Command {
	return internal(hookrecv.AnnounceCommand, func(cmd *cobra.Command, id string) error {
		announcer := attention.Announcer{Feed: feed.New(a.store, a.providers), Alerter: a.alerter(), Marker: a.marker()}
		if err := announcer.Announce(cmd.Context(), id); err != nil && !errors.Is(err, tmux.ErrNoServer) {
			a.store.LogFault(fmt.Errorf("alert: %w", err))
		}
		return nil
	})
}
