package tmux

import (
	"encoding/json"
	"errors"
	"slices"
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

// docked is a sidebar on a server, with the panes as they were last listed.
type docked struct {
	Tmux
	Sidebar
	panes []Pane
	// here is the sidebar's window, and repair what the changes to it call for.
	here   windowView
	repair repair
}

// dock reads the sidebar's state, and brings it up to date. With none open, Pane is empty.
func (t Tmux) dock() (*docked, error) {
	d := &docked{Tmux: t}
	state, err := t.run(command{"show-options", "-gqv", sidebarOption})
	if err != nil {
		return nil, err
	}
	_ = json.Unmarshal([]byte(state), &d.Sidebar) // No state, no sidebar.
	if d.panes, err = t.Panes(); err != nil {
		return nil, err
	}
	d.here = viewWindow(d.panes, d.Window)
	if _, open := d.own(); !open || d.here.layout.widthOf(d.Pane) == 0 {
		return d, nil
	}
	seen := parseLayout(d.here.mark)
	if seen.widthOf(d.Pane) == 0 {
		d.adopt(d.here.layout)
		seen = d.here.layout
	}
	d.repair = d.learn(seen, d.here.layout, time.Now())
	return d, nil
}

// withDock acts on the sidebar as it is now, and starts again if a window changes under it.
func (t Tmux) withDock(act func(*docked) error) error {
	const attempts = 10
	for range attempts {
		d, err := t.dock()
		if err != nil {
			return err
		}
		if err := act(d); !errors.Is(err, errStale) {
			return err
		}
	}
	return errStale
}

func (d *docked) find(matches func(Pane) bool) (Pane, bool) {
	if i := slices.IndexFunc(d.panes, matches); i >= 0 {
		return d.panes[i], true
	}
	return Pane{}, false
}

func (d *docked) own() (Pane, bool) {
	return d.find(func(p Pane) bool { return p.ID == d.Pane && p.PID == d.PID })
}

// ToggleSidebar closes the sidebar if there is one, and otherwise opens s beside the asker.
func ToggleSidebar(asker Asker, s Sidebar) error {
	return asker.Tmux().withDock(func(d *docked) error {
		if _, open := d.own(); open {
			return d.close()
		}
		at := asker.Pane.ID
		if client, err := asker.Find(); err == nil {
			at = client.Pane
		}
		beside, ok := d.find(func(p Pane) bool { return p.ID == at })
		if !ok {
			beside, _ = d.find(func(p Pane) bool { return p.current })
		}
		d.Sidebar = s
		if !d.fits(beside.Window) {
			return errors.New("this window is too narrow for the sidebar; `muster popup` needs no room")
		}
		return d.open(beside.Window)
	})
}

// CloseSidebar closes the sidebar, if there is one.
func (t Tmux) CloseSidebar() error {
	return t.withDock(func(d *docked) error {
		if d.Pane == "" {
			return nil
		}
		return d.close()
	})
}

// FollowSidebar acts on a switch to a window, or on a change to the sidebar's own.
// Hooks run late and in any order, so it goes by how things stand now.
func (t Tmux) FollowSidebar(window string) error {
	return t.withDock(func(d *docked) error { return d.follow(window) })
}

func (d *docked) follow(window string) error {
	if d.Pane == "" {
		return nil
	}
	own, open := d.own()
	_, company := d.find(func(p Pane) bool { return p.Window == d.Window && p.ID != own.ID })
	target, wanted := d.find(func(p Pane) bool {
		return p.Window == window && window != d.Window && p.current && (p.attached || p.Session == own.Session)
	})
	switch {
	case !open && company:
		// The user closed it.
		return d.close()
	case open && own.Window != d.Window:
		return d.stay(own.Window)
	case open && !company:
		return d.vacate(own)
	case wanted && target.zoomed:
		return d.wait(window, waitZoomed)
	case wanted && !d.fits(window):
		return d.wait(window, waitNarrow)
	case wanted && open:
		return d.move(window)
	case wanted:
		// It went with its window.
		return d.open(window)
	case open:
		return d.settle()
	}
	return nil
}

func (d *docked) fits(window string) bool {
	_, enough := d.widthIn(viewWindow(d.panes, window).layout)
	return enough
}

// wait has a window call for the sidebar when it next changes.
func (d *docked) wait(window, reason string) error {
	_, err := d.runIfUnchanged([]command{{"set-option", "-w", "-t", window, panesOption, reason}}, viewWindow(d.panes, window))
	return err
}

// vacate lets a window close that holds only the sidebar, which goes where tmux will take the user.
func (d *docked) vacate(own Pane) error {
	other := func(p Pane) bool {
		return p.Session == own.Session && p.Window != own.Window && !p.zoomed && d.fits(p.Window)
	}
	for _, prefer := range []func(Pane) bool{
		func(p Pane) bool { return p.current }, func(p Pane) bool { return p.last }, func(Pane) bool { return true },
	} {
		target, ok := d.find(func(p Pane) bool { return other(p) && prefer(p) })
		if !ok {
			continue
		}
		if err := d.move(target.Window); err == nil || errors.Is(err, errStale) {
			return err
		}
	}
	return d.close()
}
