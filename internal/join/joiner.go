package join

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/text"
)

// Joiner joins one source's facts in turn. It makes a row again only when its own facts have changed or been
// read again, and a row that has not changed keeps its pointer. The zero Joiner is ready for use.
type Joiner struct {
	// rows are those of the last join, by session, and dismissed is what was dismissed then.
	rows      map[string]joined
	dismissed map[string]board.Dismissal
	// teams means that some row was made of several sessions' facts.
	teams bool
	// blanks are the cards of places, named but without sessions.
	places []board.Place
	blanks []*board.Card
}

// joined is a row, which is nil if hidden, and the facts that it was made of.
type joined struct {
	session *board.Session
	facts   *Observed
}

// Join turns facts, which follow those of the last call, into a snapshot. Order never depends on state: cards go by
// repository and path, and sessions by age.
func (j *Joiner) Join(f Facts, now time.Time) board.Snapshot {
	hadTeams := j.teams
	j.teams = f.hasTeammates()
	allAgain := hadTeams || j.teams || !maps.Equal(f.Dismissed, j.dismissed)
	j.dismissed = f.Dismissed
	if len(j.rows) != len(f.Sessions) {
		j.rows = make(map[string]joined, len(f.Sessions))
	}
	shown := make([]joined, 0, len(f.Sessions))
	for i := range f.Sessions {
		o := &f.Sessions[i]
		row := j.rows[o.ID]
		if allAgain || !f.stillGive(row, o) {
			row.session = keepIfEqual(row.session, f.row(o, now))
		}
		row.facts = o
		j.rows[o.ID] = row
		if row.session != nil {
			shown = append(shown, row)
		}
	}
	return board.Snapshot{Version: board.Version, Cards: j.cards(append(shown, f.leftCards(shown)...)), Notices: f.Notices}
}

// leftCards returns a row without a session for each worktree that agents have left, unless the user has dismissed it.
func (f Facts) leftCards(shown []joined) (rows []joined) {
	for _, left := range f.Left {
		card := board.Card{Path: left.Path, LastSession: left.Session}
		hasRow := slices.ContainsFunc(shown, func(row joined) bool { return row.facts.Place.Path == left.Path })
		if !hasRow && !f.dismissed(card.Dismissal()) {
			rows = append(rows, joined{facts: &Observed{Record: &session.Record{ID: left.Session}, Place: left.Place}})
		}
	}
	return rows
}

func keepIfEqual(old, next *board.Session) *board.Session {
	if reflect.DeepEqual(old, next) {
		return old
	}
	return next
}

// hasTeammates reports whether some row is made of several sessions' facts.
func (f Facts) hasTeammates() bool {
	for i := range f.Sessions {
		if f.Sessions[i].Teammate != (Teammate{}) {
			return true
		}
	}
	return false
}

// stillGive reports whether the facts would give the same row again. An exited session's depends on all the others.
func (f Facts) stillGive(row joined, o *Observed) bool {
	was, s := row.facts, row.session
	if s == nil || !was.Alive || !o.Alive || o.Stage != "" {
		return false
	}
	sameFiles := was.Readings == o.Readings && was.Record == o.Record && was.Status == o.Status
	sameProcess := was.Suspended == o.Suspended && was.Nested == o.Nested && was.Client == o.Client && was.BetweenTurns == o.BetweenTurns
	samePane := was.Pane == o.Pane && was.Behind == o.Behind && s.Seat == f.Seats[s.Location()] && s.Visit == f.visit(s)
	sameWork := slices.Equal(was.Runs, o.Runs) && slices.Equal(was.Groups, o.Groups) && slices.Equal(was.Tasks, o.Tasks)
	return sameFiles && sameProcess && samePane && sameWork
}

func (j *Joiner) cards(rows []joined) []*board.Card {
	slices.SortFunc(rows, func(a, b joined) int {
		if a.facts.Place.Path != b.facts.Place.Path {
			return comparePlaces(a.facts.Place, b.facts.Place)
		}
		return cmp.Or(a.facts.StartedAt.Compare(b.facts.StartedAt), cmp.Compare(a.facts.ID, b.facts.ID))
	})
	places := make([]board.Place, 0, len(j.places))
	cards := make([]*board.Card, 0, len(j.places))
	for i, row := range rows {
		if i == 0 || row.facts.Place.Path != rows[i-1].facts.Place.Path {
			places = append(places, row.facts.Place)
			cards = append(cards, &board.Card{})
		}
		card := cards[len(cards)-1]
		if row.session == nil {
			card.Sessions, card.LastSession = []*board.Session{}, row.facts.ID
		} else {
			card.Sessions = append(card.Sessions, row.session)
		}
	}
	if !slices.Equal(places, j.places) {
		j.places = places
		j.blanks = BlankCards(places)
	}
	for i, card := range cards {
		sessions, last := card.Sessions, card.LastSession
		*card = *j.blanks[i]
		card.Sessions, card.LastSession = sessions, last
	}
	return cards
}

// BlankCards returns the cards of some places, named but without sessions.
func BlankCards(places []board.Place) []*board.Card {
	cards := make([]*board.Card, len(places))
	for i, place := range places {
		cards[i] = &board.Card{Path: place.Path, Name: board.FolderName(place.Path), Branch: text.Line(place.Branch)}
	}
	labelCards(cards, places)
	nameRepositories(cards, places)
	return cards
}
