package setup

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"muster/internal/board"
	"muster/internal/confedit"
	"muster/internal/store"
	"muster/internal/tmux"
)

const (
	// versionTimeout allows for opencode's start on a busy machine.
	versionTimeout = 20 * time.Second
	faultsShown    = 3
)

// Level is how much a finding matters.
type Level int

// The levels. Only something that is installed can be Broken.
const (
	Fine Level = iota
	Absent
	Advice
	Broken
)

// Finding is one line of a check-up. A problem comes with its fix.
type Finding struct {
	Level     Level
	Text, Fix string
}

// Section is the findings about one thing.
type Section struct {
	Name     string
	Findings []Finding
}

// Doctor checks everything that muster depends on.
func (s Setup) Doctor(ctx context.Context) []Section {
	providers := board.Providers()
	sections := make([]Section, len(providers))
	records, faults := store.Load[board.Record](s.Store.Dir(store.Sessions))
	var checks sync.WaitGroup
	for i, p := range providers {
		checks.Go(func() { sections[i] = Section{string(p), s.checkAgent(ctx, p, records)} })
	}
	checks.Wait()
	return append(sections,
		Section{MCP, s.checkServer()},
		Section{Tmux, append(checkTmux(), s.checkKeys()...)},
		Section{"state", s.checkState(faults)})
}

func (s Setup) checkAgent(ctx context.Context, p board.Provider, records []*board.Record) []Finding {
	hooks := s.Hooks(p)
	findings := []Finding{{Level: Absent, Text: "not found on PATH"}}
	if path, err := exec.LookPath(string(p)); err == nil {
		findings[0] = checkVersion(ctx, path)
	} else if len(hooks.Binaries) == 0 {
		return findings
	}
	findings = append(findings, hooks.findings(p)...)
	if len(hooks.Binaries) == 0 {
		return findings
	}
	var last time.Time
	for _, r := range records {
		if r.Provider == p {
			last = board.Latest(last, r.UpdatedAt)
		}
	}
	if last.IsZero() {
		return append(findings, Finding{Level: Absent, Text: "last event: none yet"})
	}
	return append(findings, Finding{Text: fmt.Sprintf("last event %s ago", time.Since(last).Round(time.Second))})
}

func checkVersion(ctx context.Context, path string) Finding {
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return Finding{Advice, fmt.Sprintf("%s --version failed: %v", path, err), "reinstall it"}
	}
	return Finding{Text: board.Text(string(out)) + " at " + path}
}

func (h Hooks) findings(p board.Provider) []Finding {
	install := "muster install " + string(p)
	switch {
	case h.Fault != nil:
		return []Finding{{Broken, h.Fault.Error(), "correct that file"}}
	case len(h.Binaries) == 0:
		return []Finding{{Advice, "hooks are not installed", install}}
	}
	findings := checkBinaries("hooks run", h.Binaries, install)
	if len(h.Missing) > 0 {
		findings = append(findings, Finding{Broken, "the install lacks " + strings.Join(h.Missing, ", "), install})
	}
	if h.Outdated != "" {
		findings = append(findings, Finding{Advice, h.Outdated, install})
	}
	if h.Disabled != "" {
		findings = append(findings, Finding{Broken, h.Disabled, "remove that setting"})
	}
	switch {
	case h.Untrusted:
		findings = append(findings, Finding{Broken, "hooks are not trusted, so Codex skips them", approveFix})
	case h.Reworded:
		findings = append(findings, Finding{Advice, "hooks were trusted, but seem to have changed since", approveFix})
	case p == board.Codex:
		findings = append(findings, Finding{Text: "hooks are trusted"})
	}
	return findings
}

func checkBinaries(runs string, binaries []string, fix string) (findings []Finding) {
	for _, binary := range slices.Compact(slices.Sorted(slices.Values(binaries))) {
		if _, err := exec.LookPath(binary); err != nil {
			findings = append(findings, Finding{Broken, runs + " " + binary + ", which does not exist or cannot run", fix})
		} else {
			findings = append(findings, Finding{Text: "installed: " + runs + " " + binary})
		}
	}
	return findings
}

func checkTmux() []Finding {
	version, err := tmux.Version()
	if err != nil {
		return []Finding{{Advice, "not found on PATH, so no pane can be focused", "install tmux 3.2 or later"}}
	}
	var major, minor int
	if n, _ := fmt.Sscanf(version, "tmux %d.%d", &major, &minor); n == 2 && (major < 3 || major == 3 && minor < 2) {
		return []Finding{{Advice, version + " has no popups", "install tmux 3.2 or later"}}
	}
	return []Finding{{Text: version}}
}

func (s Setup) checkState(faults []error) []Finding {
	findings := []Finding{{Text: s.Store.Root + " is writable"}}
	if err := s.Store.Probe(); err != nil {
		const fix = "make room or correct its permissions, or set XDG_STATE_HOME"
		findings[0] = Finding{Broken, s.Store.Root + " cannot be written: " + err.Error(), fix}
	}
	for _, fault := range faults {
		findings = append(findings, Finding{Advice, fault.Error(), "upgrade muster, or move that file away"})
	}
	log, _ := confedit.Read(s.Store.FaultLog())
	var recent []string
	for line := range strings.Lines(string(log)) {
		stamp, _, _ := strings.Cut(line, " ")
		if at, err := time.Parse(time.RFC3339, stamp); err == nil && time.Since(at) < board.Linger {
			recent = append(recent, line)
		}
	}
	if len(recent) == 0 {
		return append(findings, Finding{Text: "no hook faults in the last day"})
	}
	for _, line := range recent[max(len(recent)-faultsShown, 0):] {
		findings = append(findings, Finding{Level: Advice, Text: "hook fault " + board.Text(line)})
	}
	const fix = "mend the cause named; all %d are in %s, which you may delete"
	findings[len(findings)-1].Fix = fmt.Sprintf(fix, len(recent), s.Store.FaultLog())
	return findings
}
