//go:build bench

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/internal/provider/commandhook"
	"muster/test/stage"
)

// rest lets a start, and the files made for it, settle before a measurement.
const rest = 12 * time.Second

// self makes this process the agent, so that the hooks that it runs are its own.
func (r rig) self() *stage.Agent {
	r.T.Setenv("CLAUDE_PID", strconv.Itoa(os.Getpid()))
	a := r.Adopt(stage.Claude, os.Getpid(), "")
	a.Event("SessionStart")
	return a
}

// hookCommand is the command that install writes, for a program in the rig.
func (r rig) hookCommand(program string) string {
	return commandhook.Command(r.Bin+"/"+program, stage.Claude)
}

func shell(r rig, command, stdin string) time.Duration {
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.Stdin = strings.NewReader(stdin)
	return timed(func() { r.Check(cmd.Run()) })
}

func toolCall(a *stage.Agent, n int) string {
	return a.Payload("PreToolUse", fmt.Sprintf(`"tool_name":"Bash","tool_input":{"command":"go test ./pkg%d"}`, n))
}

func BenchmarkHook(b *testing.B) {
	r := newRig(b)
	a := r.self()
	measure := func(what string) {
		t := medians(501,
			func(n int) time.Duration { return shell(r, r.hookCommand("muster"), toolCall(a, n)) },
			func(n int) time.Duration { return shell(r, r.hookCommand("empty"), toolCall(a, n)) })
		if got := r.Board().Cards[0].Sessions[0].Preview; got != "Bash go test ./pkg500" {
			b.Fatalf("the hook did not record: %q", got)
		}
		ratio(b, what, t[0], t[1], 2.5)
	}
	measure("Hook")
	run(a, "big", 1000)
	for n, id := range labels("big", 1000) {
		for _, event := range []string{"SubagentStart", "PreToolUse", "PostToolUse", "PreToolUse", "PostToolUse", "SubagentStop"} {
			a.Event(event, `"agent_type":"workflow-subagent","agent_id":"`+id+`"`)
		}
		for range 4 {
			a.Hook(toolCall(a, n))
		}
	}
	measure("Hook, after 10,000 events and a 1,000-agent run")
}

func BenchmarkLatency(b *testing.B) {
	r := newRig(b)
	a := r.self()
	live := run(a, "live", 0)
	d := r.open()
	bare := r.Tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "cat")
	tty := r.Format(bare, "#{pane_tty}")
	afterAPause := func(pane, text string, cause func()) time.Duration {
		time.Sleep(100 * time.Millisecond)
		return timed(func() {
			cause()
			r.shown(pane, text)
		})
	}
	var hook time.Duration
	t := medians(61,
		func(n int) time.Duration {
			text := fmt.Sprint("bare-", n, ".")
			return afterAPause(bare, text, func() { r.Append(tty, text+"\n") })
		},
		func(n int) time.Duration {
			label := fmt.Sprint("agent-", n, "_")
			defer live.Finish(label)
			return afterAPause(d.pane, label, func() { live.Start(label) })
		},
		func(n int) time.Duration {
			text := fmt.Sprint("pkg", n)
			return afterAPause(d.pane, text, func() { hook = shell(r, r.hookCommand("muster"), toolCall(a, n)) }) - hook
		})
	ratio(b, "Journal line to screen", t[1], t[0], 3)
	ratio(b, "Hook to screen, less the hook", t[2], t[0], 3)
}

func BenchmarkCPU(b *testing.B) {
	const span, childFaults = 40 * time.Second, 11
	r := newRig(b)
	a := r.session("a")
	r.session("b")
	r.session("c")
	d := r.open()
	time.Sleep(rest)
	faults := d.stat(childFaults)
	idle := d.cpu(func() { time.Sleep(span) })
	judge(b, "CPU, 3 idle sessions", 100*idle.Seconds()/span.Seconds(), 0.15, "%", fmt.Sprint(idle.Round(time.Millisecond), " in ", span))
	judge(b, "Page faults of subprocesses meanwhile", float64(d.stat(childFaults)-faults), 0, "", "any subprocess has some")

	// Each agent calls a tool every second, and every other second one ends and another starts.
	live := run(a, "live", 0)
	working := labels("first", 16)
	live.Start(working...)
	var took time.Duration
	busy := d.cpu(func() {
		took = timed(func() {
			for n := range 16 * 30 {
				id := working[n%16]
				a.Event("PreToolUse", `"agent_type":"workflow-subagent","tool_name":"Read","agent_id":"`+id+`"`)
				r.Append(live.Transcript(id), row(fmt.Sprint("Reading file ", n)))
				if n%33 == 0 {
					working[n%16] = fmt.Sprint("next-", n)
					live.Finish(id)
					live.Start(working[n%16])
				}
				time.Sleep(time.Second / 16)
			}
		})
	})
	judge(b, "CPU, 16 agents working", 100*busy.Seconds()/took.Seconds(), 1.5, "%",
		fmt.Sprint(busy.Round(time.Millisecond), " in ", took.Round(time.Second)))
}

// perLine is the dashboard's CPU for each line of a run, at ten lines a second.
func perLine(b *testing.B, agents, otherCards int) (spent time.Duration) {
	b.Run(fmt.Sprint(agents, "-agents-", otherCards, "-cards"), func(b *testing.B) {
		const lines = 150
		r := newRig(b)
		live := run(r.session("a-live"), "live", agents)
		for _, card := range labels("other", otherCards) {
			r.session(card)
		}
		d := r.open()
		time.Sleep(rest)
		spent = d.cpu(func() {
			for _, label := range labels("more", lines/2) {
				r.Write(live.Transcript(label), row("Reading."))
				for _, line := range []func(...string){live.Start, live.Finish} {
					line(label)
					time.Sleep(100 * time.Millisecond)
				}
			}
		}) / lines
		r.Screen(d.pane, fmt.Sprint(agents+lines/2, "/"))
	})
	return spent
}

func BenchmarkLines(b *testing.B) {
	floor := perLine(b, 100, 0)
	ratio(b, "CPU per line, 1,000 agents against 100", perLine(b, 1000, 0), floor, 2)
	ratio(b, "CPU per line, 50 other cards against none", perLine(b, 100, 50), floor, 2)
}

func BenchmarkMemory(b *testing.B) {
	r := newRig(b)
	a := r.session("a")
	live := run(a, "live", 984)
	working := labels("open", 16)
	live.Start(working...)
	d := r.open()
	// A third each of hooks, transcript rows and journal lines.
	events := func(from, to int) (most float64) {
		for n := from; n < to; n += 3 {
			a.Hook(toolCall(a, n))
			r.Append(live.Transcript(working[n%16]), row(fmt.Sprint("Step ", n)))
			live.Start(working[n%16])
			if n%100 == 0 {
				most = max(most, d.megabytes())
			}
		}
		return most
	}
	early := events(0, 20_000)
	middle := events(20_000, 80_000)
	late := events(80_000, 100_000)
	r.Screen(d.pane, "984/1000")
	judge(b, "Resident memory, 1,000 agents", max(early, middle, late), 30, "MB", "the most during 100,000 events")
	judge(b, "Its growth over those events", late/early, 1.1, "x", fmt.Sprintf("%.1f MB in the last fifth, %.1f in the first", late, early))
	judge(b, "Descriptors", d.descriptors(), 64, "", "")
}

// load fills a rig with sessions that have each finished five runs.
func (r rig) load(sessions, agentsPerRun int) {
	for _, card := range labels("card", sessions) {
		a := r.session(card)
		for _, name := range labels(card, 5) {
			finished(a, name, agentsPerRun)
		}
	}
}

func BenchmarkStart(b *testing.B) {
	r := newRig(b)
	r.load(20, 16)
	r.Run("muster", "status")
	r.Run("muster", "status", "--tmux")
	states := map[string]string{"card-0-4": r.Home + "/.local/state", "No agents": r.Root + "/none"}
	env := func(text string) string {
		if text == "No agents" {
			return "XDG_STATE_HOME=" + states[text] + " CLAUDE_CONFIG_DIR=" + states[text]
		}
		return "XDG_STATE_HOME=" + states[text]
	}
	frame := func(text string) func(int) time.Duration {
		return func(int) time.Duration {
			var pane string
			defer func() { r.Tmux("kill-pane", "-t", pane) }()
			return timed(func() {
				pane = r.Tmux("new-window", "-d", "-P", "-F", "#{pane_id}", env(text)+" exec muster")
				r.shown(pane, text)
			})
		}
	}
	segment := func(text string) func(int) time.Duration {
		return func(int) time.Duration { return shell(r, env(text)+" exec muster status --tmux", "") }
	}
	echo := func(int) time.Duration {
		var pane string
		defer func() { r.Tmux("kill-pane", "-t", pane) }()
		return timed(func() {
			pane = r.Tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "echo ready; exec cat")
			r.shown(pane, "ready")
		})
	}
	t := medians(41, frame("card-0-4"), frame("No agents"), echo)
	ratio(b, "First frame, against an echo in a new pane", t[1], t[2], 3.5)
	ratio(b, "First frame, 20 sessions and 100 runs", t[0], t[1], 3)
	t = medians(201, segment("card-0-4"), segment("No agents"))
	ratio(b, "status --tmux, the same", t[0], t[1], 3)
}

func BenchmarkTenTimes(b *testing.B) {
	loaded := func(sessions int) rig {
		r := newRig(b)
		r.load(sessions, 10)
		return r
	}
	usual, tenfold := loaded(20), loaded(200)
	// Otherwise the files just made are written out during the measurement.
	syscall.Sync()
	uncached := func(r rig) func(int) time.Duration {
		return func(int) time.Duration {
			r.Check(os.RemoveAll(r.Store.Root + "/cache"))
			return shell(r, "HOME="+r.Home+" exec muster status --json", "")
		}
	}
	t := medians(11, uncached(tenfold), uncached(usual))
	ratio(b, "Uncached status, 10,000 agents against 1,000", t[0], t[1], 10)

	small := usual.open()
	large := tenfold.open()
	bare := tenfold.Tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "cat")
	press := func(r rig, pane, key, text string) time.Duration {
		time.Sleep(100 * time.Millisecond)
		return timed(func() {
			r.Tmux("send-keys", "-t", pane, key)
			r.shown(pane, text)
		})
	}
	scroll := func(d dashboard) func(int) time.Duration {
		return func(n int) time.Duration {
			return press(d.rig, d.pane, []string{"G", "g"}[n%2], []string{"↑", "↓"}[n%2])
		}
	}
	// The small one gets the same keys, so that the memory of the two compares.
	echo := func(n int) time.Duration { return press(tenfold, bare, fmt.Sprint(n, "."), fmt.Sprint(n, ".")) }
	t = medians(41, scroll(large), scroll(small), echo)
	judge(b, "Dashboard memory, the same", large.megabytes()/small.megabytes(), 10, "x",
		fmt.Sprintf("%.1f MB against %.1f", large.megabytes(), small.megabytes()))
	ratio(b, "Key to screen with 10,000 agents, against an echo", t[0], t[2], 3)
}
