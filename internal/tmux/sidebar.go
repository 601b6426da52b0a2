package tmux

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

const (
	// FollowCommand is the argument that makes muster move the sidebar after the user.
	FollowCommand = "follow"
	sidebarOption = "@muster-sidebar"
	// panesOption marks the windows whose layout matters: the sidebar's, with the
	// number of its panes, and a zoomed one that it waits to enter.
	panesOption = "@muster-panes"
)

func switchHooks() hookSet {
	return hookSet{7300, []string{"session-window-changed", "client-session-changed"}}
}

// layoutHooks must stay silent for the window that the sidebar leaves: another
// client may be looking at that, and the two would pass it to and fro.
func layoutHooks() hookSet { return hookSet{7300, []string{"window-layout-changed"}} }

// Sidebar is the one side pane of a server. The same pane, and so the same
// process, moves from window to window. Its state lives in a server option.
// Callers hold a lock.
type Sidebar struct {
	Width  int    `json:"width"`
	Left   bool   `json:"left"`
	Muster string `json:"muster"`
	// Args are the dashboard's.
	Args []string `json:"args"`

	// Pane and PID tell the sidebar from a shell that a restored layout has put in its place.
	Pane string `json:"pane"`
	PID  int    `json:"pid"`
	// Window is where it is, and Layout how that window was before.
	Window string `json:"window"`
	Layout string `json:"layout"`
}

// docked is a sidebar on a server, with the panes as they were last listed.
type docked struct {
	Tmux
	Sidebar
	panes []Pane
}

// dock reads the sidebar's state. With none open, Pane is empty.
func (t Tmux) dock() (d *docked, err error) {
	d = &docked{Tmux: t}
	state, err := t.run(command{"show-options", "-gqv", sidebarOption})
	if err != nil {
		return nil, err
	}
	_ = json.Unmarshal([]byte(state), &d.Sidebar) // No state, no sidebar.
	d.panes, err = t.Panes()
	return d, err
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
	d, err := asker.Tmux().dock()
	if err != nil {
		return err
	}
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
	return d.open(beside)
}

// CloseSidebar closes the sidebar, if there is one.
func (t Tmux) CloseSidebar() error {
	d, err := t.dock()
	if err != nil || d.Pane == "" {
		return err
	}
	return d.close()
}

// FollowSidebar acts on a change to a window. Hooks run late and in any order,
// so it goes by how things stand now.
func (t Tmux) FollowSidebar(window string) error {
	d, err := t.dock()
	if err != nil || d.Pane == "" {
		return err
	}
	own, open := d.own()
	_, company := d.find(func(p Pane) bool { return p.Window == d.Window && p.ID != own.ID })
	target, wanted := d.find(func(p Pane) bool {
		return p.Window == window && p.current && (p.attached || p.Session == own.Session)
	})
	switch {
	case !open && company:
		// The user closed it.
		return d.close()
	case wanted && target.zoomed && window != d.Window && (company || !open):
		_, err := d.run(command{"set-option", "-w", "-t", window, panesOption, "zoomed"})
		return err
	case !open && wanted:
		// It went with its window.
		return d.open(target)
	case !open:
		return nil
	case own.Window != d.Window:
		// The user moved it, and its old window is theirs to arrange.
		d.Window, d.Layout = own.Window, ""
		_, err := d.run(d.save())
		return err
	case !company:
		return d.vacate(own)
	case wanted && window != d.Window:
		return d.move(target)
	}
	return nil
}

// vacate lets a window close that holds only the sidebar, which goes where tmux will take the user.
func (d *docked) vacate(own Pane) error {
	other := func(p Pane) bool { return p.Session == own.Session && p.Window != own.Window && !p.zoomed }
	for _, prefer := range []func(Pane) bool{
		func(p Pane) bool { return p.current }, func(p Pane) bool { return p.last }, func(Pane) bool { return true },
	} {
		if target, ok := d.find(func(p Pane) bool { return other(p) && prefer(p) }); ok && d.move(target) == nil {
			return nil
		}
	}
	return d.close()
}

func (d *docked) split(verb string, beside Pane) command {
	c := command{verb, "-d", "-f", "-h", "-l", strconv.Itoa(d.Width), "-t", beside.ID}
	if d.Left {
		c = append(c, "-b")
	}
	return c
}

// open and move set the hooks' conditions in the call that adds the pane, so that no change slips between.
func (d *docked) open(beside Pane) error {
	const differs = "#{!=:#{window_panes},#{" + panesOption + "}}"
	split := slices.Concat(d.split("split-window", beside), command{"-P", "-F", "#{pane_id} #{pane_pid}", "--"},
		withEnvironment(append([]string{d.Muster}, d.Args...)...))
	made, err := d.run(slices.Concat([]command{split, mark(beside.Window)},
		switchHooks().set(differs, d.Muster, FollowCommand), layoutHooks().set("#{&&:#{"+panesOption+"},"+differs+"}", d.Muster, FollowCommand))...)
	if err != nil {
		return err
	}
	if _, err := fmt.Sscan(made, &d.Pane, &d.PID); err != nil {
		return fmt.Errorf("tmux split-window answered %q", made)
	}
	d.Window, d.Layout = beside.Window, beside.layout
	_, err = d.run(d.save(), command{"set-option", "-p", "-t", d.Pane, "remain-on-exit", "off"})
	return err
}

func (d *docked) move(beside Pane) error {
	restore := d.restore()
	if _, err := d.run(unmark(d.Window), append(d.split("join-pane", beside), "-s", d.Pane), mark(beside.Window)); err != nil {
		_, remark := d.run(mark(d.Window))
		return errors.Join(err, remark)
	}
	d.Window, d.Layout = beside.Window, beside.layout
	_, err := d.run(append([]command{d.save()}, restore...)...)
	return err
}

// close does it all in one call, since it may be the sidebar's own pane that runs it.
func (d *docked) close() error {
	commands := slices.Concat(switchHooks().unset(), layoutHooks().unset(), []command{{"set-option", "-gu", sidebarOption}})
	for _, p := range d.panes {
		if p.marked && p.active {
			commands = append(commands, unmark(p.Window))
		}
	}
	if _, open := d.own(); open {
		commands = append(commands, command{"kill-pane", "-t", d.Pane})
	}
	if _, err := d.run(append(commands, d.restore()...)...); !errors.Is(err, ErrNoServer) {
		return err
	}
	return nil
}

func (d *docked) save() command {
	state, _ := json.Marshal(d.Sidebar)
	return command{"set-option", "-g", sidebarOption, string(state)}
}

func unmark(window string) command { return command{"set-option", "-wu", "-t", window, panesOption} }

func mark(window string) command {
	return command{"set-option", "-wF", "-t", window, panesOption, "#{window_panes}"}
}

// restore gives the sidebar's window back its layout, if it still has the same panes, and its zoom.
func (d *docked) restore() []command {
	var now, then []string
	zoomed := ""
	for _, p := range d.panes {
		if p.Window == d.Window && (p.ID != d.Pane || p.PID != d.PID) && !slices.Contains(now, p.ID) {
			if now = append(now, p.ID); p.zoomed && p.active {
				zoomed = p.ID
			}
		}
	}
	if len(now) == 0 {
		return nil
	}
	for _, cell := range regexp.MustCompile(`\d+x\d+,\d+,\d+,(\d+)`).FindAllStringSubmatch(d.Layout, -1) {
		then = append(then, "%"+cell[1])
	}
	var commands []command
	if slices.Sort(now); len(now) > 1 && slices.Equal(now, slices.Sorted(slices.Values(then))) {
		commands = append(commands, command{"select-layout", "-t", d.Window, d.Layout})
	}
	if zoomed != "" {
		commands = append(commands, command{"if-shell", "-F", "-t", zoomed, "#{window_zoomed_flag}", "", "resize-pane -Z -t " + zoomed})
	}
	return commands
}
