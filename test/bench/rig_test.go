//go:build bench

// Package bench measures the real binary against its targets, each with its
// floor in the same run. `make bench` runs it; docs/performance.md has the method.
package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"muster/test/stage"
)

type rig struct{ *stage.Stage }

// These are read at start-up, since a stage clears the environment.
var musterBin, emptyBin = os.Getenv("MUSTER_BIN"), os.Getenv("EMPTY_BIN")

func newRig(b *testing.B) rig {
	s := stage.New(b)
	s.Check(os.Symlink(musterBin, s.Bin+"/muster"))
	s.Check(os.Symlink(emptyBin, s.Bin+"/empty"))
	s.Run("muster", "install", "claude")
	return rig{s}
}

// judge prints a line of the report, and fails the benchmark if it is over its limit.
func judge(b *testing.B, what string, got, limit float64, unit, detail string) {
	verdict := "ok"
	if got > limit {
		verdict = "OVER"
		b.Fail()
	}
	fmt.Printf("| %-50s | %7.3g%-3s | at most %g%-3s | %-4s | %s\n", what, got, unit, limit, unit, verdict, detail)
}

func ratio(b *testing.B, what string, got, floor time.Duration, limit float64) {
	detail := fmt.Sprint(got.Round(10*time.Microsecond), " against ", floor.Round(10*time.Microsecond))
	judge(b, what, float64(got)/float64(floor), limit, "x", detail)
}

// medians times the trials in turn, so that a busy moment hits them alike.
func medians(rounds int, trials ...func(round int) time.Duration) []time.Duration {
	times := make([][]time.Duration, len(trials))
	for round := range rounds {
		for i, trial := range trials {
			times[i] = append(times[i], trial(round))
		}
	}
	middle := make([]time.Duration, len(trials))
	for i := range times {
		middle[i] = slices.Sorted(slices.Values(times[i]))[rounds/2]
	}
	return middle
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func labels(prefix string, n int) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = fmt.Sprint(prefix, "-", i)
	}
	return all
}

// session starts a resting Claude in a pane, on a card of its own.
func (r rig) session(card string) *stage.Agent {
	a := r.AgentInPane(stage.Claude, "work")
	a.Dir = r.Root + "/" + card
	r.Write(a.Dir+"/.git/HEAD", "ref: refs/heads/main\n")
	a.Says("idle", "")
	a.Event("SessionStart")
	a.Event("UserPromptSubmit", `"prompt":"Review the billing export"`)
	a.Event("Stop", `"last_assistant_message":"It is ready."`)
	return a
}

func row(text string) string {
	return fmt.Sprintf(`{"type":"assistant","timestamp":%q,"message":{"model":"claude-opus-5-6",`+
		`"content":[{"type":"text","text":%q}],"usage":{"input_tokens":14411}}}`+"\n",
		time.Now().UTC().Format(time.RFC3339Nano), text)
}

// transcript is an agent's, with lines as long as the real ones that come before its reply.
func transcript() string {
	return `{"type":"user","timestamp":"2026-01-01T00:00:00Z","message":{"content":"Check this file."}}` + "\n" +
		strings.Repeat(`{"type":"attachment","text":"`+strings.Repeat("x", 20_000)+`"}`+"\n", 2) + row("Nothing to change.")
}

// run launches a run in which that many agents have finished some time ago.
func run(a *stage.Agent, name string, done int) stage.Run {
	r := a.Launch(name, "t-"+name)
	for _, label := range labels(name, done) {
		a.Write(r.Transcript(label), transcript())
	}
	r.Start(labels(name, done)...)
	r.Finish(labels(name, done)...)
	age(a.Stage, r.Journal())
	a.Says("busy", "")
	return r
}

// finished launches a run that has ended, as Claude would leave it.
func finished(a *stage.Agent, name string, agents int) {
	r := run(a, name, agents)
	var rows []string
	for _, label := range labels(name, agents) {
		const row = `"agentId":%q,"label":%[1]q,"state":"done","tokens":14411,"startedAt":1767225600000,"durationMs":9000`
		rows = append(rows, fmt.Sprintf(row, label))
	}
	r.End("completed", rows...)
	a.Write(r.RecordPath(), `{"timestamp":"`+time.Now().Add(-time.Minute).UTC().Format(time.RFC3339)+`",`+a.Read(r.RecordPath())[1:])
	age(a.Stage, r.RecordPath())
	a.Event("Stop", `"background_tasks":[]`)
	a.Says("idle", "")
}

func age(s *stage.Stage, path string) {
	earlier := time.Now().Add(-time.Minute)
	s.Check(os.Chtimes(path, earlier, earlier))
}

// dashboard is the real one, in a 40-column pane of a window of its own.
type dashboard struct {
	rig
	pane, pid string
}

func (r rig) open() dashboard {
	window := r.Tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "cat")
	ids := strings.Fields(r.Tmux("split-window", "-h", "-l", "40", "-t", window, "-P", "-F", "#{pane_id} #{pane_pid}", "env", "muster"))
	r.Screen(ids[0], "muster")
	return dashboard{r, ids[0], ids[1]}
}

// shown captures a pane as fast as it can until it shows a text.
func (r rig) shown(pane, text string) {
	for deadline := time.Now().Add(time.Minute); !strings.Contains(r.Capture(pane), text); {
		if time.Now().After(deadline) {
			r.Screen(pane, text)
		}
	}
}

// cpu is the time that the dashboard's threads and its ended children spend during some work.
func (d dashboard) cpu(work func()) time.Duration {
	total := func() (spent time.Duration) {
		threads, _ := filepath.Glob("/proc/" + d.pid + "/task/*/schedstat")
		for _, path := range threads {
			nanos, _ := strconv.Atoi(append(strings.Fields(d.Read(path)), "")[0])
			spent += time.Duration(nanos)
		}
		const childUser, childSystem, tick = 16, 17, 10 * time.Millisecond
		return spent + time.Duration(d.stat(childUser)+d.stat(childSystem))*tick
	}
	before := total()
	work()
	return total() - before
}

// stat returns a field of /proc/PID/stat, counted as proc_pid_stat(5) does.
func (d dashboard) stat(field int) int {
	n, _ := strconv.Atoi(strings.Fields(d.Read("/proc/" + d.pid + "/stat"))[field-1])
	return n
}

func (d dashboard) megabytes() float64 {
	const residentPages = 24
	return float64(d.stat(residentPages)*os.Getpagesize()) / 1e6
}

func (d dashboard) descriptors() float64 {
	open, _ := os.ReadDir("/proc/" + d.pid + "/fd")
	return float64(len(open))
}
