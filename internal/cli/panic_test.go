package cli

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/feed"
	"muster/internal/provider/all"
	"muster/internal/store"
	"muster/model"
	"muster/test/stage"
)

const panicArgument = "dashboard-that-panics"

// TestMain also serves as a dashboard whose pipeline panics once an agent appears.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != panicArgument {
		os.Exit(m.Run())
	}
	s, _ := store.Default()
	panicOnAgent := func(_ context.Context, b board.Snapshot) error {
		if len(b.Cards) > 0 {
			panic("on purpose")
		}
		return nil
	}
	a := &app{store: s}
	fmt.Println(a.dashboard(context.Background(), model.New(nil, a.theme(), time.Now), feed.New(s, all.Providers()), panicOnAgent))
	os.Exit(1)
}

func TestAPanicRestoresTheTerminal(t *testing.T) {
	s := stage.New(t)
	binary, err := os.Executable()
	s.Check(err)
	pane := s.InShell(binary + " " + panicArgument)
	s.Screen(pane, "No agents yet")
	s.Agent(stage.Claude).Event("Stop")
	s.Restored(pane, "panic: on purpose", "exit 1")
}
