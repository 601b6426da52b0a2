package tmux

import (
	"encoding/json"
	"errors"
	"time"
)

const (
	// FollowCommand is the argument that makes muster move the sidebar after the user.
	FollowCommand = "follow"
	sidebarOption = "@muster-sidebar"
	// panesOption marks the windows whose layout matters: the sidebar's, with the
	// layout last seen, and one that it waits to enter, with the reason.
	panesOption = "@muster-panes"
	waitZoomed  = "zoomed"
	waitNarrow  = "narrow"
)

// Sidebar is the one side pane of a server. The same pane, and so the same
// process, moves from window to window. Its state lives in a server option.
// Callers hold a lock.
type Sidebar struct {
	// Width is what it was opened with or dragged to. It is narrower where room is short.
	Width  int    `json:"width"`
	Left   bool   `json:"left"`
	Muster string `json:"muster"`
	// Args are the dashboard's.
	Args []string `json:"args"`

	// Pane and PID tell the sidebar from a shell that a restored layout has put in its place.
	Pane string `json:"pane"`
	PID  int    `json:"pid"`
	// Window is where it is, and Layout how that window would be without it.
	Window string `json:"window"`
	Layout string `json:"layout"`
	// Grown is when that window last gained a pane.
	Grown          time.Time `json:"grown,omitzero"`
	WidthWhenGrown int       `json:"widthWhenGrown,omitzero"`
}

// liveSidebar is a sidebar on a server, with the panes as they were last listed.
type liveSidebar struct {
	Tmux
	Sidebar
	// env is for its dashboard and its hooks.
	env   Environment
	panes []Pane
	// here is the sidebar's window, and repair what the changes to it call for.
	here   windowView
	repair repair
}

// readSidebar reads the sidebar's state, and brings it up to date. With none open, Pane is empty.
func (t Tmux) readSidebar(env Environment) (*liveSidebar, error) {
	s := &liveSidebar{Tmux: t, env: env}
	state, err := t.run(command{"show-options", "-gqv", sidebarOption})
	if err != nil {
		return nil, err
	}
	_ = json.Unmarshal([]byte(state), &s.Sidebar) // No state, no sidebar.
	s.panes, err = t.Panes()
	if err != nil {
		return nil, err
	}
	s.here = viewWindow(s.panes, s.Window)
	if _, open := s.own(); !open || s.here.layout.widthOf(s.Pane) == 0 {
		return s, nil
	}
	seen := parseLayout(s.here.mark)
	if seen.widthOf(s.Pane) == 0 {
		seen = s.here.layout
	}
	s.repair = s.learn(seen, s.here.layout, time.Now())
	return s, nil
}

// withSidebar acts on the sidebar as it is now, and starts again if a window changes under it.
func (t Tmux) withSidebar(env Environment, act func(*liveSidebar) error) error {
	const attempts = 10
	for range attempts {
		s, err := t.readSidebar(env)
		if err != nil {
			return err
		}
		if err := act(s); !errors.Is(err, errStale) {
			return err
		}
	}
	return errStale
}

// own returns the sidebar's pane, if it is open.
func (s *liveSidebar) own() (Pane, bool) {
	return first(s.panes, func(p Pane) bool { return p.ID == s.Pane && p.PID == s.PID })
}

// ToggleSidebar closes the sidebar if there is one, and otherwise opens the one wanted beside the asker.
func ToggleSidebar(asker Asker, env Environment, wanted Sidebar) error {
	return asker.Tmux().withSidebar(env, func(s *liveSidebar) error {
		if _, open := s.own(); open {
			return s.close()
		}
		return s.openBeside(s.paneOf(asker), wanted)
	})
}

var errTooNarrow = errors.New("this window is too narrow for the sidebar; `muster popup` needs no room")

// paneOf returns the pane that the asker is looking at, or else one of a current window.
func (s *liveSidebar) paneOf(asker Asker) Pane {
	at := asker.Pane.ID
	if client, err := asker.Find(); err == nil {
		at = client.Pane
	}
	pane, found := first(s.panes, func(p Pane) bool { return p.ID == at })
	if !found {
		pane, _ = first(s.panes, func(p Pane) bool { return p.current })
	}
	return pane
}

func (s *liveSidebar) openBeside(pane Pane, wanted Sidebar) error {
	s.Sidebar = wanted
	if !s.fits(pane.Window) {
		return errTooNarrow
	}
	return s.open(pane.Window)
}

// FollowSidebar acts on a switch to a window, or on a change to the sidebar's own.
// Hooks run late and in any order, so it goes by how things stand now.
func (t Tmux) FollowSidebar(env Environment, window string) error {
	return t.withSidebar(env, func(s *liveSidebar) error { return s.follow(window) })
}

func (s *liveSidebar) follow(window string) error {
	if s.Pane == "" {
		return nil
	}
	own, open := s.own()
	_, hasNeighbours := first(s.panes, func(p Pane) bool { return p.Window == s.Window && p.ID != own.ID })
	target, wanted := first(s.panes, func(p Pane) bool {
		return p.Window == window && window != s.Window && p.current && (p.attached || p.Session == own.Session)
	})
	switch {
	case !open && hasNeighbours:
		// The user closed it.
		return s.close()
	case open && own.Window != s.Window:
		return s.acceptWindow(own.Window)
	case open && !hasNeighbours:
		return s.leaveEmptyWindow(own)
	case wanted && target.zoomed:
		return s.wait(window, waitZoomed)
	case wanted && !s.fits(window):
		return s.wait(window, waitNarrow)
	case wanted && open:
		return s.move(window)
	case wanted:
		// It went with its window.
		return s.open(window)
	case open:
		return s.repairPlace()
	}
	return nil
}

func (s *liveSidebar) fits(window string) bool {
	_, enough := s.widthIn(viewWindow(s.panes, window).layout)
	return enough
}

// wait has a window call for the sidebar when it next changes.
func (s *liveSidebar) wait(window, reason string) error {
	markWaiting := command{"set-option", "-w", "-t", window, panesOption, reason}
	_, err := s.runIfUnchanged([]command{markWaiting}, viewWindow(s.panes, window))
	return err
}

// leaveEmptyWindow lets a window close that holds only the sidebar, which goes where tmux will take the user.
func (s *liveSidebar) leaveEmptyWindow(own Pane) error {
	hasRoom := func(p Pane) bool {
		return p.Session == own.Session && p.Window != own.Window && !p.zoomed && s.fits(p.Window)
	}
	preferences := []func(Pane) bool{
		func(p Pane) bool { return p.current },
		func(p Pane) bool { return p.last },
		func(Pane) bool { return true },
	}
	for _, preferred := range preferences {
		target, ok := first(s.panes, func(p Pane) bool { return hasRoom(p) && preferred(p) })
		if !ok {
			continue
		}
		if err := s.move(target.Window); err == nil || errors.Is(err, errStale) {
			return err
		}
	}
	return s.close()
}
