package remote_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/board"
	"muster/internal/remote"
	"muster/internal/stage"
	"muster/view"
)

func FuzzParse(f *testing.F) {
	for _, text := range append(stage.Hostile(), "/etc/secret", "%3") {
		quoted, _ := json.Marshal(text)
		f.Add(fmt.Appendf(nil, `{"version":1,"notices":[%[1]s],"worktrees":[null,{"path":%[1]s,"name":%[1]s,"branch":%[1]s,"sessions":[{"id":%[1]s,`+
			`"provider":%[1]s,"pid":1,"pane":"%%0","state":%[1]s,"title":%[1]s,"since":"2026-01-01T00:00:00+23:59","subagents":[null],"workflows":[{"id":%[1]s,"name":%[1]s,`+
			`"state":"working","phases":[{"title":%[1]s}],"agents":[{"id":%[1]s,"label":%[1]s,"task_id":%[1]s,"tokens":-1,"attempt":9,"state":"failed"}]}]}]}]}`, quoted))
	}
	f.Fuzz(func(t *testing.T, document []byte) {
		cards, err := remote.Host("box").Parse(document)
		if err != nil {
			return
		}
		b := board.Snapshot{Version: board.Version, Cards: cards}
		for card, s := range b.Sessions() {
			if card.Path != "" || len(card.Name) > 1 && strings.Contains(card.Name, "/") || s.Pane != "" || s.PID != 0 {
				t.Fatalf("%+v %+v", card, s)
			}
			for _, d := range s.Dismissals() {
				if host, id, ok := remote.Split(d.ID); !ok || host != "box" || strings.ContainsAny(id, " ;$`'\"\n#") || id[0] == '-' {
					t.Fatalf("the id %q", d.ID)
				}
			}
		}
		text, err := json.Marshal(b)
		frame := view.NewTheme(false).Frame(view.Screen{Width: 30, Now: time.Now(), Snapshot: b, Rows: view.Rows(b, view.Layout{Width: 30})})
		for line := range strings.SplitSeq(ansi.Strip(frame), "\n") {
			if err != nil || stage.Harmful(string(text)+line) != "" || ansi.StringWidth(line) > 30 {
				t.Fatalf("%v: %q in %s", err, line, text)
			}
		}
	})
}
