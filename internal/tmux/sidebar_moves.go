package tmux

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// newPane stands in a layout for a pane that has yet to be made. tmux ignores the ids in a layout.
const newPane = "%999999999"

func switchHooks() hookSet {
	return hookSet{slot: 7300, hooks: []string{"session-window-changed", "client-session-changed"}}
}

func layoutHooks() hookSet { return hookSet{slot: 7300, hooks: []string{"window-layout-changed"}} }

// hooks returns the commands that set the sidebar's hooks. A change of layout names its window only if the sidebar
// waits to enter: another client may be looking at the window that it has just left, and the two would pass it to and fro.
func (s *liveSidebar) hooks() []command {
	const (
		marked  = "#{" + panesOption + "}"
		changed = "#{&&:" + marked + ",#{!=:#{window_layout}," + marked + "}}"
		waiting = "#{||:#{==:" + marked + "," + waitZoomed + "},#{==:" + marked + "," + waitNarrow + "}}"
	)
	return slices.Concat(
		[]command{switchHooks().define(s.env, s.Muster, FollowCommand)},
		switchHooks().set("1", "#{window_id}"),
		layoutHooks().set(changed, "#{?"+waiting+",#{window_id},none}"))
}

// enter returns the commands that put a pane at the edge of a window, whose layout without it is home.
// The first is add, a split-window or a join-pane, with the flags for that place.
func (s *liveSidebar) enter(w windowView, home cell, pane string, add command) []command {
	width, _ := s.widthIn(home)
	tiled := home.panes()
	// The pane's index must match its place, for arrange.
	place := command{"-d", "-f", "-h", "-l", strconv.Itoa(width)}
	var column int
	var order []string
	if s.Left {
		place = append(place, "-b", "-t", tiled[0])
		order = append([]string{pane}, w.others(pane)...)
	} else {
		place = append(place, "-t", tiled[len(tiled)-1])
		order = append(w.others(pane), pane)
		column = len(tiled)
	}
	commands := []command{slices.Concat(add[:1], place, add[1:])}
	if home.spare() <= 0 {
		return append(commands, mark(w.id))
	}
	shared := home.with(pane, column, width)
	arrange := w.arrange(shared, order)
	if s.Left && pane != newPane {
		// In tmux 3.7, join-pane -b gives the pane the index after its target's.
		const isFirst = "#{==:#{pane_index},#{pane-base-index}}"
		arrange = []command{{"if-shell", "-F", "-t", pane, isFirst, commandLine(arrange), commandLine(w.resizeEach(shared))}}
	}
	return slices.Concat(commands, arrange, []command{mark(w.id)})
}

func (s *liveSidebar) open(window string) error {
	w := viewWindow(s.panes, window)
	// A hook that fires from here on waits for the caller's lock.
	if _, err := s.run(s.hooks()...); err != nil {
		return err
	}
	dashboard := append([]string{s.Muster}, s.Args...)
	split := slices.Concat(command{"split-window", "-P", "-F", "#{pane_id} #{pane_pid}", "--"}, s.env.wrap(dashboard...))
	commands := append(s.unmarkAll(), s.enter(w, w.layout, newPane, split)...)
	made, err := s.runIfUnchanged(commands, w)
	if errors.Is(err, errStale) {
		return err
	}
	_, scanErr := fmt.Sscan(made, &s.Pane, &s.PID)
	if scanErr != nil {
		if err == nil {
			err = fmt.Errorf("tmux split-window answered %q", made)
		}
		_, undoErr := s.run(forget()...)
		return errors.Join(err, undoErr)
	}
	s.Window = window
	s.Layout = w.layout.String()
	_, err = s.run(s.save(), unsynchronize(s.Pane), command{"set-option", "-p", "-t", s.Pane, "remain-on-exit", "off"})
	if err != nil {
		return err
	}
	return s.keepNames()
}

func (s *liveSidebar) move(window string) error {
	w := viewWindow(s.panes, window)
	moved := s.Sidebar
	moved.Window = window
	moved.Layout = w.layout.String()
	moved.Grown = time.Time{}
	// tmux stops at a command that fails, so nothing is recorded before the pane has moved.
	enter := s.enter(w, w.layout, s.Pane, command{"join-pane", "-s", s.Pane})
	commands := slices.Concat(enter[:1], []command{moved.save()}, s.unmarkAll(), enter[1:], s.giveBack())
	_, err := s.runIfUnchanged(commands, w, s.here)
	return err
}

// acceptWindow accepts the window that the user moved the sidebar to. Its old one is theirs to arrange.
func (s *liveSidebar) acceptWindow(window string) error {
	w := viewWindow(s.panes, window)
	s.Window = window
	s.Layout = w.layout.without(s.Pane).String()
	_, err := s.runIfUnchanged(append(s.unmarkAll(), mark(window), s.save()), w)
	return err
}

// repairPlace repairs the sidebar's place if that is called for, and records its window as seen.
func (s *liveSidebar) repairPlace() error {
	alreadySeen := s.here.text == s.here.mark
	wouldEndZoom := s.here.zoomed != "" && s.repair != leaveAlone
	if alreadySeen || wouldEndZoom {
		return nil
	}
	home := parseLayout(s.Layout)
	width, _ := s.widthIn(home)
	column := s.here.layout.column(s.Pane)
	var commands []command
	switch {
	case s.repair == leaveAlone || home.width == 0:
	case s.repair == returnToEdge && column < 0:
		commands = s.enter(s.here, home, s.Pane, command{"join-pane", "-s", s.Pane})
	case column >= 0 && home.spare() > 0:
		commands = s.here.arrange(home.with(s.Pane, column, width), s.here.panes)
	default:
		commands = []command{{"resize-pane", "-t", s.Pane, "-x", strconv.Itoa(width)}}
	}
	_, err := s.runIfUnchanged(append(commands, mark(s.Window), s.save()), s.here)
	return err
}

// close does it all in one call, since it may be the sidebar's own pane that runs it.
func (s *liveSidebar) close() error {
	commands := slices.Concat(forget(), s.unmarkAll(), s.giveNamesBack())
	if _, open := s.own(); open {
		commands = append(commands, command{"kill-pane", "-t", s.Pane})
	}
	commands = append(commands, s.giveBack()...)
	_, err := s.runIfUnchanged(commands, s.here)
	if errors.Is(err, ErrNoServer) {
		return nil
	}
	return err
}

// giveBack returns the commands that share out the sidebar's room once it has left its window, and keep a zoom there.
func (s *liveSidebar) giveBack() (commands []command) {
	home := parseLayout(s.Layout)
	now := s.here.layout
	if own, open := s.own(); open && own.Window == s.Window {
		now = now.without(s.Pane)
	}
	sameHeight := func(a, b cell) bool { return a.height == b.height }
	// Where it has gone already, the window may have changed since.
	if home.sameShape(now) && home.width == now.width && slices.EqualFunc(home.leaves(), now.leaves(), sameHeight) {
		commands = s.here.arrange(home, s.here.others(s.Pane))
	}
	if zoomed := s.here.zoomed; zoomed != "" && zoomed != s.Pane {
		commands = append(commands, command{"if-shell", "-F", "-t", zoomed, "#{window_zoomed_flag}", "", "resize-pane -Z -t " + zoomed})
	}
	return commands
}

func (s *Sidebar) save() command {
	state, _ := json.Marshal(s)
	return command{"set-option", "-g", sidebarOption, string(state)}
}

// forget returns the commands that remove the sidebar's hooks and state.
func forget() []command {
	return slices.Concat(switchHooks().unset(), layoutHooks().unset(), []command{{"set-option", "-gu", sidebarOption}})
}

// mark records a window's present layout as seen.
func mark(window string) command {
	return command{"set-option", "-wF", "-t", window, panesOption, "#{window_layout}"}
}

// unmarkAll is quiet, since a window closes when the sidebar was its last pane.
func (s *liveSidebar) unmarkAll() (commands []command) {
	for _, p := range s.panes {
		if p.mark != "" && p.active {
			commands = append(commands, command{"set-option", "-wuq", "-t", p.Window, panesOption})
		}
	}
	return commands
}
