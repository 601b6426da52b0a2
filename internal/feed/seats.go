package feed

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"muster/internal/board"
	"muster/internal/join"
	"muster/internal/tmux"
)

// askAgainAfter is how long a server that failed to answer is left alone.
const askAgainAfter = 30 * time.Second

// seating knows where the sessions' panes are in tmux. It asks only after tmux has told of a move, or about a new pane.
type seating struct {
	user tmux.Asker
	// file is where tmux tells of moves, and move what it last held.
	file, move string
	// bySocket holds each server's answer.
	bySocket map[string]map[board.Pane]board.Seat
	// given are the seats last returned. They are part of facts, and never change.
	given map[board.Pane]board.Seat
	// failedAt is set while some server may not tell of its next move.
	failedAt time.Time
}

// FollowUser makes Run say where each session is in tmux, and which one the user is in.
func (f *Feed) FollowUser(user tmux.Asker) *Feed {
	f.seating = &seating{user: user, file: f.receiver.MoveFile(), bySocket: map[string]map[board.Pane]board.Seat{}}
	return f
}

// seats returns the seats of the sessions' panes.
func (s *seating) seats(facts join.Facts) map[board.Pane]board.Seat {
	if facts.Move != s.move || !s.failedAt.IsZero() && time.Since(s.failedAt) > askAgainAfter {
		s.move = facts.Move
		s.failedAt = time.Time{}
		for socket := range s.bySocket {
			s.bySocket[socket] = nil
		}
	}
	// The user's own server is followed from the start, so that its hooks do not come and go with the agents.
	if own := s.user.Pane.Server.Socket; own != "" && s.bySocket[own] == nil {
		s.ask(own)
	}
	changed := false
	for i := range facts.Sessions {
		pane := facts.Sessions[i].Pane
		if pane.ID == "" {
			continue
		}
		socket := pane.Server.Socket
		if _, known := s.bySocket[socket][pane]; !known {
			s.ask(socket)
			s.noteAsked(facts, socket)
		}
		given, known := s.given[pane]
		changed = changed || !known || given != s.bySocket[socket][pane]
	}
	if changed {
		s.given = make(map[board.Pane]board.Seat, len(facts.Sessions))
		for i := range facts.Sessions {
			pane := facts.Sessions[i].Pane
			s.given[pane] = s.bySocket[pane.Server.Socket][pane]
		}
	}
	return s.given
}

// ask awaits the next move before it looks, so that none falls between the two.
// A server that does not answer leaves its panes without seats.
func (s *seating) ask(socket string) {
	server := tmux.Tmux{Socket: socket}
	fault := errors.Join(os.MkdirAll(filepath.Dir(s.file), 0o700), server.AwaitMove(s.user, s.file))
	seats, err := server.Seats(s.user)
	if err != nil {
		seats = map[board.Pane]board.Seat{}
	}
	if fault = errors.Join(fault, err); fault != nil && !errors.Is(fault, tmux.ErrNoServer) {
		s.failedAt = time.Now()
	}
	s.bySocket[socket] = seats
}

// noteAsked gives the zero Seat to the panes that a server did not list, so that it is not asked about them again.
func (s *seating) noteAsked(facts join.Facts, socket string) {
	seats := s.bySocket[socket]
	for i := range facts.Sessions {
		pane := facts.Sessions[i].Pane
		if _, listed := seats[pane]; !listed && pane.Server.Socket == socket {
			seats[pane] = board.Seat{}
		}
	}
}

// leave removes the hooks. Other dashboards shared them, and set them again when they see the file change.
func (s *seating) leave() {
	for socket := range s.bySocket {
		_ = tmux.Tmux{Socket: socket}.StopAwaitingMoves() // They also go by themselves, at the next move.
	}
	if len(s.bySocket) > 0 {
		_ = os.WriteFile(s.file, []byte("left "+strconv.Itoa(os.Getpid())), 0o600)
	}
}
