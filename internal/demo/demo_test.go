package demo

import (
	"errors"
	"maps"
	"os"
	"slices"
	"testing"

	"muster/internal/board"
	"muster/internal/detail"
	"muster/internal/feed"
	"muster/internal/git"
	"muster/internal/landing"
	"muster/internal/provider/all"
	"muster/internal/session"
	"muster/test/stage"
)

// watch plays scenes, and calls look while they go on.
func watch(t *testing.T, story []string, look func(World)) {
	t.Helper()
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	if err := Play(t.Context(), story, func(w World) error { look(w); return nil }); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("the demo left %v", left)
	}
}

func rows(t *testing.T, w World) (subjects []board.Subject) {
	t.Helper()
	snapshot := feed.New(w.Store, all.Providers()).HooksOnly().WithFigures().Once()
	for _, card := range snapshot.Cards {
		for _, session := range card.Sessions {
			subjects = append(subjects, board.Subject{Card: card, Session: session})
			for _, agent := range session.Subagents {
				subjects = append(subjects, board.Subject{Card: card, Session: session, Agent: agent})
			}
			for _, group := range session.Groups {
				subjects = append(subjects, board.Subject{Card: card, Session: session, Group: group})
				for _, agent := range group.Agents {
					subjects = append(subjects, board.Subject{Card: card, Session: session, Group: group, Agent: agent})
				}
			}
		}
	}
	if len(subjects) == 0 {
		t.Fatal("the board is empty")
	}
	return subjects
}

func TestEveryRowHasADetail(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(scenes())) {
		watch(t, []string{name}, func(w World) {
			for i, row := range rows(t, w) {
				d := detail.Reader{Store: w.Store, Providers: all.Providers()}.Read(row)
				if len(d.Notes) > 0 || row.Card.Git == nil {
					t.Errorf("%s, row %d: notes %q, git facts %v", name, i, d.Notes, row.Card.Git)
				}
				if d.Kind != board.GroupDetail && d.Prompt == "" {
					t.Errorf("%s, row %d has no prompt", name, i)
				}
			}
		})
	}
}

func TestARequestIsAnsweredOnce(t *testing.T) {
	watch(t, []string{"billing"}, func(w World) {
		subjects := rows(t, w)
		asker := subjects[slices.IndexFunc(subjects, func(s board.Subject) bool { return len(w.Asks(s)) > 0 })]
		ask := w.Asks(asker)[0]
		if err := w.Send(asker, ask, board.Answer{}); err != nil {
			t.Fatal(err)
		}
		if err := w.Send(asker, ask, board.Answer{Allow: true}); !errors.Is(err, board.ErrRequestGone) {
			t.Errorf("a second answer got %v", err)
		}
		if sent := w.Store.Answers(asker.Session.ID); len(sent) != 1 || sent[0].Answer != "deny" {
			t.Errorf("the history is %v", sent)
		}
	})
}

func TestATaskCanBeStopped(t *testing.T) {
	watch(t, []string{"export"}, func(w World) {
		subjects := rows(t, w)
		i := slices.IndexFunc(subjects, func(s board.Subject) bool { return s.Agent != nil && s.Agent.State == session.Working })
		if err := w.Stop([]string{subjects[i].Agent.Task}); err != nil {
			t.Fatal(err)
		}
		if state := rows(t, w)[i].Agent.State; state != session.Stopped {
			t.Errorf("the task is %s", state)
		}
	})
}

func TestTheDemoNeedsNoGit(t *testing.T) {
	bin := t.TempDir()
	if err := os.Symlink("/bin/cat", bin+"/cat"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	watch(t, Story(), func(w World) { rows(t, w) })
}

func TestAPieceOfWorkIsStartedAnsweredAndLanded(t *testing.T) {
	s := stage.New(t)
	s.Write(s.Home+"/.gitconfig", "[commit]\ngpgSign = true\n[gpg]\nprogram = false\n")
	watch(t, []string{"research"}, func(w World) {
		_, err := w.Start(board.Work{Prompt: "Add currency rates", Providers: []session.Provider{"claude"}})
		s.Check(err)
		var row board.Subject
		becomes := func(state session.State) {
			s.Until("it is "+string(state), func() bool {
				all := rows(t, w)
				row = all[slices.IndexFunc(all, func(row board.Subject) bool { return row.Card.Branch == "add-currency-rates" })]
				return row.Session.State == state
			})
		}
		s.Until("it has a card", func() bool {
			return slices.ContainsFunc(rows(t, w), func(row board.Subject) bool { return row.Card.Branch == "add-currency-rates" })
		})
		becomes(session.Blocked)
		s.Check(w.Send(row, w.Asks(row)[0], board.Answer{Allow: true}))
		becomes(session.Done)
		lander := landing.Lander{Store: w.Store, Board: feed.New(w.Store, all.Providers()).Once, User: git.User{Terminal: os.Stderr}}
		report, err := w.Lander(lander).Land(t.Context(), board.Landing{Path: row.Card.Path, Way: board.Merging}, func(board.Plan) {})
		s.Check(errors.Join(err, w.Close(report)))
		_, shop := w.Offer()
		if !report.Removed || s.Read(shop+"/export/add-currency-rates.go") == "" {
			t.Errorf("the report is %+v", report)
		}
		s.Until("its card has gone", func() bool {
			return !slices.ContainsFunc(rows(t, w), func(row board.Subject) bool { return row.Card.Path == report.Path })
		})
	})
}
