package tmux

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// unborn stands in a layout for a pane that has yet to be made. tmux ignores the ids in a layout.
const unborn = "%999999999"

func switchHooks() hookSet {
	return hookSet{7300, []string{"session-window-changed", "client-session-changed"}}
}

func layoutHooks() hookSet { return hookSet{7300, []string{"window-layout-changed"}} }

// hooks returns the commands that set the sidebar's hooks. A change of layout names its window only if the sidebar
// waits to enter: another client may be looking at the window that it has just left, and the two would pass it to and fro.
func (d *docked) hooks() []command {
	const (
		marked  = "#{" + panesOption + "}"
		changed = "#{&&:" + marked + ",#{!=:#{window_layout}," + marked + "}}"
		waiting = "#{||:#{==:" + marked + "," + waitZoomed + "},#{==:" + marked + "," + waitNarrow + "}}"
	)
	return slices.Concat(
		[]command{switchHooks().define(d.Muster, FollowCommand)},
		switchHooks().set("1", "#{window_id}"),
		layoutHooks().set(changed, "#{?"+waiting+",#{window_id},none}"))
}

// renewHooks replaces the hooks of a muster that did not watch layouts.
func (d *docked) renewHooks() error {
	if parseLayout(d.here.mark).width > 0 {
		return nil
	}
	_, err := d.run(append(d.hooks(), unsynchronize(d.Pane))...)
	return err
}

// enter returns the commands that put a pane at the edge of a window, whose layout without it is home.
func (d *docked) enter(w windowView, home cell, pane string, add command) []command {
	width, _ := d.widthIn(home)
	tiled := home.panes()
	// The pane's index must match its place, for arrange.
	place := command{"-d", "-f", "-h", "-l", strconv.Itoa(width), "-t", tiled[len(tiled)-1]}
	index, order := len(tiled), append(w.others(pane), pane)
	if d.Left {
		place = command{"-d", "-f", "-h", "-l", strconv.Itoa(width), "-b", "-t", tiled[0]}
		index, order = 0, append([]string{pane}, w.others(pane)...)
	}
	commands := []command{slices.Concat(add[:1], place, add[1:])}
	if home.spare() <= 0 {
		return append(commands, mark(w.id))
	}
	shared := home.with(pane, index, width)
	arrange := w.arrange(shared, order)
	if d.Left && pane != unborn {
		// In tmux 3.7, join-pane -b gives the pane the index after its target's.
		const isFirst = "#{==:#{pane_index},#{pane-base-index}}"
		arrange = []command{{"if-shell", "-F", "-t", pane, isFirst, commandLine(arrange), commandLine(w.resizeEach(shared))}}
	}
	return slices.Concat(commands, arrange, []command{mark(w.id)})
}

func (d *docked) open(window string) error {
	w := viewWindow(d.panes, window)
	// A hook that fires from here on waits for the caller's lock.
	if _, err := d.run(d.hooks()...); err != nil {
		return err
	}
	split := slices.Concat(command{"split-window", "-P", "-F", "#{pane_id} #{pane_pid}", "--"},
		withEnvironment(append([]string{d.Muster}, d.Args...)...))
	made, err := d.runIfUnchanged(append(d.unmarkAll(), d.enter(w, w.layout, unborn, split)...), w)
	if errors.Is(err, errStale) {
		return err
	}
	if _, unread := fmt.Sscan(made, &d.Pane, &d.PID); unread != nil {
		_, undo := d.run(forget()...)
		return errors.Join(cmp.Or(err, fmt.Errorf("tmux split-window answered %q", made)), undo)
	}
	d.Window, d.Layout = window, w.layout.String()
	_, err = d.run(d.save(), unsynchronize(d.Pane), command{"set-option", "-p", "-t", d.Pane, "remain-on-exit", "off"})
	return err
}

func (d *docked) move(window string) error {
	if err := d.renewHooks(); err != nil {
		return err
	}
	w := viewWindow(d.panes, window)
	moved := d.Sidebar
	moved.Window, moved.Layout = window, w.layout.String()
	moved.Grown = time.Time{}
	// tmux stops at a command that fails, so nothing is recorded before the pane has moved.
	enter := d.enter(w, w.layout, d.Pane, command{"join-pane", "-s", d.Pane})
	commands := slices.Concat(enter[:1], []command{moved.save()}, d.unmarkAll(), enter[1:], d.giveBack())
	_, err := d.runIfUnchanged(commands, w, d.here)
	return err
}

// stay accepts the window that the user moved the sidebar to. Its old one is theirs to arrange.
func (d *docked) stay(window string) error {
	if err := d.renewHooks(); err != nil {
		return err
	}
	w := viewWindow(d.panes, window)
	d.Window, d.Layout = window, w.layout.without(d.Pane).String()
	_, err := d.runIfUnchanged(append(d.unmarkAll(), mark(window), d.save()), w)
	return err
}

// settle repairs the sidebar's place if that is called for, and records its window as seen.
func (d *docked) settle() error {
	// A repair would end a zoom, so it waits for that.
	if d.here.text == d.here.mark || d.here.zoomed != "" && d.repair != leaveAlone {
		return nil
	}
	if err := d.renewHooks(); err != nil {
		return err
	}
	home := parseLayout(d.Layout)
	width, _ := d.widthIn(home)
	column := d.here.layout.column(d.Pane)
	var commands []command
	switch {
	case d.repair == leaveAlone || home.width == 0:
	case d.repair == returnToEdge && column < 0:
		commands = d.enter(d.here, home, d.Pane, command{"join-pane", "-s", d.Pane})
	case column >= 0 && home.spare() > 0:
		commands = d.here.arrange(home.with(d.Pane, column, width), d.here.panes)
	default:
		commands = []command{{"resize-pane", "-t", d.Pane, "-x", strconv.Itoa(width)}}
	}
	_, err := d.runIfUnchanged(append(commands, mark(d.Window), d.save()), d.here)
	return err
}

// close does it all in one call, since it may be the sidebar's own pane that runs it.
func (d *docked) close() error {
	commands := append(forget(), d.unmarkAll()...)
	if _, open := d.own(); open {
		commands = append(commands, command{"kill-pane", "-t", d.Pane})
	}
	if _, err := d.runIfUnchanged(append(commands, d.giveBack()...), d.here); !errors.Is(err, ErrNoServer) {
		return err
	}
	return nil
}

// giveBack returns the commands that share out the sidebar's room once it has left its window, and keep a zoom there.
func (d *docked) giveBack() (commands []command) {
	home, now := parseLayout(d.Layout), d.here.layout
	if own, open := d.own(); open && own.Window == d.Window {
		now = now.without(d.Pane)
	}
	sameHeight := func(a, b cell) bool { return a.height == b.height }
	// Where it has gone already, the window may have changed since.
	if home.sameShape(now) && home.width == now.width && slices.EqualFunc(home.leaves(), now.leaves(), sameHeight) {
		commands = d.here.arrange(home, d.here.others(d.Pane))
	}
	if zoomed := d.here.zoomed; zoomed != "" && zoomed != d.Pane {
		commands = append(commands, command{"if-shell", "-F", "-t", zoomed, "#{window_zoomed_flag}", "", "resize-pane -Z -t " + zoomed})
	}
	return commands
}

func (s *Sidebar) save() command {
	state, _ := json.Marshal(s)
	return command{"set-option", "-g", sidebarOption, string(state)}
}

func forget() []command {
	return slices.Concat(switchHooks().unset(), layoutHooks().unset(), []command{{"set-option", "-gu", sidebarOption}})
}

func mark(window string) command {
	return command{"set-option", "-wF", "-t", window, panesOption, "#{window_layout}"}
}

// unmarkAll is quiet, since a window closes when the sidebar was its last pane.
func (d *docked) unmarkAll() (commands []command) {
	for _, p := range d.panes {
		if p.mark != "" && p.active {
			commands = append(commands, command{"set-option", "-wuq", "-t", p.Window, panesOption})
		}
	}
	return commands
}
