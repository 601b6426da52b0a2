package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"muster/internal/board"
	"muster/internal/landing"
	"muster/model"
)

// dashboardLander implements model.Lander.
type dashboardLander struct{ effects }

// Check leaves the check to a process that outlives a popup.
func (d dashboardLander) Check(path string) error {
	if _, _, err := d.lander().FindCheck(path); err != nil {
		return err
	}
	cmd := exec.Command(d.binary, "check", "--", path)
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // The card says how it went.
	return nil
}

func (d dashboardLander) Plan(order board.Landing) (board.Plan, error) {
	if len(order.Tasks) > 0 {
		return d.service().PlanForPerson(order)
	}
	return d.lander().Plan(context.Background(), order)
}

func (d dashboardLander) Tidy(order board.Landing) (string, error) {
	if len(order.Tasks) > 0 {
		return d.service().TidyForPerson(order)
	}
	report, err := d.lander().Remove(context.Background(), order.Path, func(board.Plan) {})
	if err != nil {
		return "", err
	}
	return strings.Join(report.Sentences(), " "), report.Close()
}

func (d dashboardLander) Land(order board.Landing) model.Editing {
	argv := []string{d.binary, "land", "--json", fmt.Sprint("--keep=", order.Keep)}
	switch order.Way {
	case board.Squashing:
		argv = append(argv, "--squash")
	case board.Proposing:
		argv = append(argv, "--pr")
	}
	return &landRun{argv: append(argv, "--", order.Path), inPane: d.client == ""}
}

// asJob runs its arguments as a job, so that ctrl-c ends a hook and not the dashboard. A failure stays on the screen to be read.
const asJob = `set -m; trap : INT; stty isig susp undef; clear; "$@" >&3 && exit; stty -isig; printf '\nPress enter.'; read -r line`

// landRun is `muster land` in the dashboard's own terminal.
type landRun struct {
	ownTerminal
	argv   []string
	inPane bool
	report landing.Report
}

func (r *landRun) Run() error {
	out, err := os.CreateTemp("", "muster-land-")
	if err != nil {
		return err
	}
	defer out.Close()
	cmd := exec.Command("/bin/sh", append([]string{"-c", asJob, "muster"}, r.argv...)...)
	cmd.Stdin, cmd.ExtraFiles = os.Stdin, []*os.File{out}
	failure := inTerminal(cmd, "the command", "muster land", r.inPane)
	printed, _ := os.ReadFile(out.Name())
	_ = json.Unmarshal(printed, &r.report) // After a failure there is no report.
	return errors.Join(failure, os.Remove(out.Name()))
}

// Text implements model.Editing.
func (r *landRun) Text() string {
	if r.report.Path == "" {
		return "It has not landed."
	}
	return strings.Join(r.report.Sentences(), " ")
}
