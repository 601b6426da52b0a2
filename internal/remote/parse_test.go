package remote_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/board"
	"muster/internal/remote"
	"muster/internal/session"
	"muster/test/stage"
	"muster/view"
)

// seedBoard has TEXT wherever a host can put a string.
const seedBoard = `{"version":1,"notices":[TEXT],"worktrees":[null,{"path":TEXT,"name":TEXT,"label":TEXT,"branch":TEXT,"sessions":[
	{"id":TEXT,"provider":TEXT,"pid":1,"pane":"%0","state":TEXT,"title":TEXT,"since":"2026-01-01T00:00:00+23:59",
	"subagents":[null],"workflows":[{"id":TEXT,"name":TEXT,"state":"working","phases":[{"title":TEXT}],
	"agents":[{"id":TEXT,"label":TEXT,"task_id":TEXT,"branch":TEXT,
	"denied":-1,"insertions":3,"tokens":-1,"attempt":9,"state":"failed"}]}]}]}]}`

func FuzzParse(f *testing.F) {
	for _, text := range append(stage.Hostile(), "/etc/secret", "%3") {
		quoted, _ := json.Marshal(text)
		f.Add([]byte(strings.ReplaceAll(seedBoard, "TEXT", string(quoted))))
	}
	f.Fuzz(func(t *testing.T, document []byte) {
		cards, err := remote.Host("box").Parse(document)
		if err != nil {
			return
		}
		b := board.Snapshot{Version: board.Version, Cards: cards}
		checkNothingPointsAtThisMachine(t, b)
		checkTextIsHarmless(t, b)
	})
}

func checkNothingPointsAtThisMachine(t *testing.T, b board.Snapshot) {
	for card, s := range b.Sessions() {
		nameIsPath := len(card.Name) > 1 && strings.Contains(card.Name, "/")
		if card.Path != "" || nameIsPath || s.Pane != "" || s.PID != 0 {
			t.Fatalf("%+v %+v", card, s)
		}
		for _, d := range s.Dismissals() {
			host, id, ok := remote.Split(d.ID)
			if !ok || host != "box" || strings.ContainsAny(id, " ;$`'\"\n#") || id[0] == '-' {
				t.Fatalf("the id %q", d.ID)
			}
		}
	}
}

func checkTextIsHarmless(t *testing.T, b board.Snapshot) {
	const width = 30
	text, err := json.Marshal(b)
	if err != nil {
		t.Fatal(err)
	}
	rows := view.Rows(b, view.Layout{Width: width})
	frame := view.NewTheme(false).Frame(view.Screen{Width: width, Now: time.Now(), Snapshot: b, Rows: rows})
	for line := range strings.SplitSeq(ansi.Strip(frame), "\n") {
		if stage.Harmful(string(text)+line) != "" || ansi.StringWidth(line) > width {
			t.Fatalf("%q in %s", line, text)
		}
	}
}

func TestLabelsAndPhaseIndexesCrossTheLink(t *testing.T) {
	cards, err := remote.Host("box").Parse([]byte(`{"version":1,"worktrees":[{"name":"."},{"name":"fix","label":"/../shop/fix",
		"sessions":[{"workflows":[{"phases":[{"index":0,"title":"A"},{"index":1,"title":"A"}],
		"agents":[{"phase":"A","phase_index":1},{"phase":"A"},{"phase":"B","phase_index":-7}]}]}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	g := cards[1].Sessions[0].Groups[0]
	got := fmt.Sprintln(cards[0].Title(), cards[1].Title(), g.PhaseOf(g.Agents[0]), g.PhaseOf(g.Agents[1]), g.PhaseOf(g.Agents[2]))
	if got != "elsewhere shop/fix 1 0 -1\n" {
		t.Error(got)
	}
}

func TestATasksRowSurvives(t *testing.T) {
	agent := board.Agent{ID: "0", State: session.Working, Replaced: true, Denied: 2, Branch: "muster/g/a", Insertions: 3, Deletions: 4}
	usage := session.Usage{Tokens: 5, CostUSD: 0.5}
	session := &board.Session{Groups: []*board.Group{{Usage: usage, Agents: []*board.Agent{&agent}}}}
	document, _ := json.Marshal(board.Snapshot{Version: board.Version, Cards: []*board.Card{{Sessions: []*board.Session{session}}}})
	cards, err := remote.Host("box").Parse(document)
	if err != nil {
		t.Fatal(err)
	}
	if got := cards[0].Sessions[0].Groups[0]; got.Usage != usage || !reflect.DeepEqual(*got.Agents[0], agent) {
		t.Errorf("got %+v and %+v", got.Usage, got.Agents[0])
	}
}

func TestABoardIsBoundedByItsItemsAlone(t *testing.T) {
	const many = 150_000
	for _, item := range []string{"{}", "null", "0", `""`, `":"`, `"\\"`, "[]"} {
		document := `{"version":1,"worktrees":[{"sessions":[` + strings.Repeat(item+",", many) + item + "]}]}"
		if _, err := remote.Host("box").Parse([]byte(document)); err == nil || !strings.Contains(err.Error(), "items") {
			t.Errorf("a list of %s: %v", item, err)
		}
	}
	wordy := `{"version":1,"worktrees":[{"name":"` + strings.Repeat(`{\"null\",[`, many) + `"}]}`
	if _, err := remote.Host("box").Parse([]byte(wordy)); err != nil {
		t.Errorf("a text that holds JSON: %v", err)
	}
}

func TestAHostsOwnRemotesStayItsOwn(t *testing.T) {
	cards, err := remote.Host("box").Parse([]byte(`{"version":1,"worktrees":[{"name":"far","host":"third"},{"name":"own"}]}`))
	if err != nil || len(cards) != 1 || cards[0].Name != "own" {
		t.Error(cards, err)
	}
}

func TestOnlyAnIDReachesTheHostsShell(t *testing.T) {
	t.Setenv("PATH", t.TempDir()) // No ssh can start.
	for _, id := range []string{"", "--undo", "a b", "a'b", "$a"} {
		if err := remote.Host("box").Dismiss(t.Context(), id, false); err == nil || !strings.Contains(err.Error(), "is not an id") {
			t.Errorf("%q: %v", id, err)
		}
	}
}
