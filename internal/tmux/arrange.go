package tmux

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// errStale is the error when a window changed between being read and being arranged.
var errStale = errors.New("the window keeps changing; try again")

// windowView is a window as it was last listed. One that has gone has no panes.
type windowView struct {
	id string
	// text is its layout as tmux wrote it.
	text   string
	layout cell
	// mark is the value of its panesOption.
	mark string
	// panes are in the order of their indexes.
	panes []string
	// zoomed is the pane that fills it, if one does.
	zoomed string
}

func viewWindow(panes []Pane, id string) windowView {
	w := windowView{id: id}
	for _, p := range panes {
		if p.Window != id || slices.Contains(w.panes, p.ID) {
			continue
		}
		w.text = p.layout
		w.mark = p.mark
		w.panes = append(w.panes, p.ID)
		if p.zoomed && p.active {
			w.zoomed = p.ID
		}
	}
	w.layout = parseLayout(w.text)
	return w
}

// others returns the window's panes but one.
func (w windowView) others(pane string) []string {
	return slices.DeleteFunc(slices.Clone(w.panes), func(id string) bool { return id == pane })
}

// arrange gives a layout to a window that will by then have these panes.
func (w windowView) arrange(layout cell, panes []string) []command {
	if len(layout.parts) == 0 {
		return nil
	}
	if slices.Equal(layout.panes(), panes) {
		return []command{{"select-layout", "-t", w.id, layout.String()}}
	}
	// select-layout fills the cells in the order of the indexes, so it would shuffle these panes, or tile a floating one.
	return w.resizeEach(layout)
}

// resizeEach gives the window's panes their widths in a layout, one at a time.
func (w windowView) resizeEach(layout cell) (commands []command) {
	for _, leaf := range layout.leaves() {
		if slices.Contains(w.panes, leaf.pane) {
			commands = append(commands, command{"resize-pane", "-t", leaf.pane, "-x", strconv.Itoa(leaf.width)})
		}
	}
	return commands
}

// runIfUnchanged runs commands only if the windows are still as they were listed, so that nothing done meanwhile is undone.
func (t Tmux) runIfUnchanged(commands []command, windows ...windowView) (string, error) {
	const stale = "stale"
	escape := strings.NewReplacer(",", "#,", "}", "#}")
	for _, w := range windows {
		if len(w.panes) > 0 {
			unchanged := "#{==:#{window_layout}," + escape.Replace(w.text) + "}"
			commands = []command{{"if-shell", "-F", "-t", w.id, unchanged, commandLine(commands), "display-message -p " + stale}}
		}
	}
	out, err := t.run(commands...)
	if out == stale {
		return "", errStale
	}
	return out, err
}

// commandLine writes commands as the argument of another.
func commandLine(commands []command) string {
	var lines []string
	for _, c := range commands {
		var words []string
		for _, word := range c {
			words = append(words, quote(word))
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(lines, " ; ")
}
