package tmux

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// messageTime is just long enough to read an alert.
	messageTime    = 2 * time.Second
	redrawInterval = 100 * time.Millisecond
	redrawOption   = "@muster-redraw"
)

// Say shows a line of text on clients' status lines, while their panes go on being drawn.
func (t Tmux) Say(text string, clients ...Client) (faults error) {
	// A message goes through strftime and the formats, and is then searched for styles.
	text = strings.NewReplacer("%", "%%", "#[", "# [").Replace(text)
	text = literal(text)
	millis := strconv.FormatInt(messageTime.Milliseconds(), 10)
	message := func(flags ...string) command {
		return slices.Concat(command{"display-message"}, flags, command{"-d", millis, "--", text})
	}
	frozen := false
	for _, c := range clients {
		// -C, which keeps panes from freezing, came with tmux 3.6.
		if _, err := t.run(message("-C", "-c", c.Name)); err == nil {
			continue
		}
		_, err := t.run(message("-c", c.Name))
		if err != nil {
			// tmux 3.2 refuses -c. It picks the client that was last used in the session of the caller's pane.
			err = t.runFrom(c.Pane, message())
		}
		frozen = frozen || err == nil
		faults = errors.Join(faults, err)
	}
	if frozen {
		faults = errors.Join(faults, t.keepDrawing())
	}
	return faults
}

// keepDrawing has tmux redraw its clients for as long as a message shows, since a redraw
// gets through the freeze. It does not wait, and the redraws outlast this process.
func (t Tmux) keepDrawing() error {
	pause := command{"run-shell", "-d", strconv.FormatFloat(redrawInterval.Seconds(), 'f', -1, 64)}
	var commands []command
	for range messageTime / redrawInterval {
		// Setting any option redraws. So would refresh-client, but it also restarts each #() of the status line.
		commands = append(commands, pause, command{"set-option", "-g", redrawOption, "1"}, command{"set-option", "-gu", redrawOption})
	}
	cmd := t.process(context.Background(), commands)
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // It fails only if the server has gone.
	return nil
}

// Ring rings the bell of each client's terminal. One that cannot take it at once goes without.
func Ring(clients []Client) {
	for _, c := range clients {
		// A client is named after its terminal, if it has one.
		if !strings.HasPrefix(c.Name, "/dev/") {
			continue
		}
		if terminal, err := unix.Open(c.Name, unix.O_WRONLY|unix.O_NOCTTY|unix.O_NONBLOCK, 0); err == nil {
			_, _ = unix.Write(terminal, []byte("\a"))
			_ = unix.Close(terminal)
		}
	}
}

const synchronizeOption = "synchronize-panes"

func unsynchronize(pane string) command {
	return command{"set-option", "-p", "-t", pane, synchronizeOption, "off"}
}

// Unsynchronize keeps what is typed in other panes out of the asker's, until restore is called.
// Outside tmux, or where tmux does not answer, it does nothing.
func (a Asker) Unsynchronize() (restore func()) {
	if a.Pane.Server.Socket == "" || a.Pane.ID == "" {
		return func() {}
	}
	own, err := a.Tmux().run(command{"show-options", "-pqv", "-t", a.Pane.ID, synchronizeOption}, unsynchronize(a.Pane.ID))
	if err != nil {
		return func() {}
	}
	undo := command{"set-option", "-p", "-t", a.Pane.ID, synchronizeOption, own}
	if own == "" {
		undo = command{"set-option", "-pu", "-t", a.Pane.ID, synchronizeOption}
	}
	return func() { _, _ = a.Tmux().run(undo) } // The pane may have gone.
}
