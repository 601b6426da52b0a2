package attention

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/store"
	"muster/internal/text"
	"muster/internal/tmux"
)

const maxTrail = 20

// ErrNowhere is the error when there is no pane to go to.
var ErrNowhere = errors.New("nowhere to go")

// trail is the panes that one client has jumped from, the latest last.
type trail struct {
	From []board.Pane `json:"from"`
	// Round are the events that a run of jumps has been to, and At the pane where the last of them ended.
	Round []string   `json:"round,omitempty"`
	At    board.Pane `json:"at,omitzero"`
}

// push adds a pane, and forgets the oldest beyond maxTrail.
func (t *trail) push(pane board.Pane) {
	t.From = append(t.From, pane)
	t.From = t.From[max(len(t.From)-maxTrail, 0):]
}

// Jumper moves one tmux client.
type Jumper struct {
	Visits
	Client tmux.Client
}

func (j Jumper) trailPath() string {
	return j.Store.Path(store.Trails, store.Key(fmt.Sprint(j.Client.Server, j.Client.Name)))
}

// reaches reports whether the session is in a pane of the client's server.
func (j Jumper) reaches(s *board.Session) bool { return s.Pane != "" && s.Server == j.Client.Server }

func (j Jumper) here() board.Pane { return board.Pane{Server: j.Client.Server, ID: j.Client.Pane} }

// Next goes to whoever has waited longest for the user. A run of jumps goes to each caller before it returns to any.
func (j Jumper) Next(b board.Snapshot) error {
	callers := slices.DeleteFunc(b.Callers(), func(s *board.Session) bool { return !j.reaches(s) })
	result := ErrNowhere
	err := store.Update(j.Store, j.trailPath(), func(t *trail) {
		s := t.choose(callers, j.here())
		if s == nil {
			return
		}
		if result = j.Visit(s.Location(), tmux.Asker{Client: j.Client.Name}); result == nil {
			t.push(j.here())
			t.Round = append(t.Round, standingEvent(s))
			t.At = s.Location()
		}
	})
	return errors.Join(result, err)
}

// choose returns the first caller that this round has not been to, or else begins a new round. It is nil if all are here.
func (t *trail) choose(callers []*board.Session, here board.Pane) *board.Session {
	if t.At != here {
		t.Round = nil
	}
	var away []*board.Session
	for _, s := range callers {
		if s.Location() != here {
			away = append(away, s)
		} else if len(t.Round) == 0 {
			t.Round = append(t.Round, standingEvent(s))
		}
	}
	for _, s := range away {
		if !slices.Contains(t.Round, standingEvent(s)) {
			return s
		}
	}
	t.Round = nil
	if len(away) == 0 {
		return nil
	}
	return away[0]
}

// Leave makes a move that Back can undo.
func (j Jumper) Leave(move func() error) error {
	if err := move(); err != nil {
		return err
	}
	_ = store.Update(j.Store, j.trailPath(), func(t *trail) { t.push(j.here()) }) // The move has worked.
	return nil
}

// Elsewhere says who wants the user where the client cannot go: on another server, or outside tmux.
// It is "" if nobody does. With urgent, only those that need an answer count.
func (j Jumper) Elsewhere(b board.Snapshot, urgent bool) string {
	away := slices.DeleteFunc(b.Callers(), func(s *board.Session) bool {
		return j.reaches(s) || urgent && !s.NeedsUser()
	})
	if len(away) == 0 {
		return ""
	}
	first := away[0]
	content := string(first.Provider) + " has finished"
	if first.NeedsUser() {
		content = string(first.Provider) + " needs you"
	}
	for card, s := range b.Sessions() {
		if s.ID == first.ID {
			content += " in " + card.Title()
		}
	}
	content += ", " + j.describeServer(first.Server)
	if len(away) > 1 {
		content += fmt.Sprintf(" (and %d more)", len(away)-1)
	}
	return text.Line(content)
}

// describeServer says where a session that is out of reach is, and how to get there.
func (j Jumper) describeServer(server board.TmuxServer) string {
	dir := filepath.Dir(server.Socket)
	// tmux -L names a socket in tmux's own folder, which is called tmux-UID.
	hasName := dir == filepath.Dir(j.Client.Server.Socket) && strings.HasPrefix(filepath.Base(dir), "tmux-")
	switch {
	case server.Socket == "":
		return "in no known tmux pane"
	case server == j.Client.Server:
		return "in no known pane of this server"
	case hasName:
		return "on another server: tmux -L " + filepath.Base(server.Socket)
	}
	return "on another server: tmux -S " + server.Socket
}

// Back returns to where the last jump began, or the one before if that pane has gone.
func (j Jumper) Back() error {
	result := ErrNowhere
	err := store.Update(j.Store, j.trailPath(), func(t *trail) {
		for len(t.From) > 0 && errors.Is(result, ErrNowhere) {
			last := len(t.From) - 1
			if err := j.Visit(t.From[last], tmux.Asker{Client: j.Client.Name}); !errors.Is(err, tmux.ErrGone) {
				result = err
			}
			t.From = t.From[:last]
		}
	})
	return errors.Join(result, err)
}
