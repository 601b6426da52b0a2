package cli

import (
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/provider/all"
	"muster/internal/session"
	"muster/view"
)

func TestTheThemeShortensTheProvidersModels(t *testing.T) {
	session := &board.Session{ID: "s", State: session.Idle, Model: "anthropic/claude-opus-5-6"}
	snapshot := board.Snapshot{Cards: []*board.Card{{Name: "shop", Sessions: []*board.Session{session}}}}
	screen := view.Screen{Width: 120, Snapshot: snapshot, Rows: view.Rows(snapshot, view.Layout{Width: 120})}
	a := &app{providers: all.Providers()}
	if frame := a.theme().Frame(screen); !strings.Contains(frame, "opus-5-6") || strings.Contains(frame, "claude-") {
		t.Errorf("the model is not shortened:\n%s", frame)
	}
}
