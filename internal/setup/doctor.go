package setup

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"muster/internal/confedit"
	"muster/internal/config"
	"muster/internal/git"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
	"muster/internal/tmux"
)

const (
	// versionTimeout allows for a slow agent's start on a busy machine.
	versionTimeout = 20 * time.Second
	faultsShown    = 3
)

// Section is the findings about one thing.
type Section struct {
	Name     string
	Findings []provider.Finding
}

// Doctor checks everything that muster depends on.
func (s Setup) Doctor(ctx context.Context) []Section {
	records, faults := store.Load[session.Record](s.Store.Dir(store.Sessions))
	sections := make([]Section, len(s.Providers))
	var checks sync.WaitGroup
	for i, p := range s.Providers {
		checks.Go(func() { sections[i] = Section{Name: string(p.Name), Findings: s.checkAgent(ctx, p, records)} })
	}
	checks.Wait()
	return append(sections,
		Section{Name: MCP, Findings: s.checkServer()},
		Section{Name: Tmux, Findings: append([]provider.Finding{checkTmuxVersion()}, checkKeys()...)},
		Section{Name: "git", Findings: []provider.Finding{checkGit()}},
		Section{Name: "state", Findings: s.checkState(faults)},
	)
}

func (s Setup) checkAgent(ctx context.Context, p *provider.Spec, records []*session.Record) []provider.Finding {
	hooks, installable := s.inspectHooks(p)
	program := provider.Absent.Finding("not found on PATH")
	path, err := exec.LookPath(string(p.Name))
	onPath := err == nil
	if onPath {
		program = checkVersion(ctx, path)
	}
	findings := []provider.Finding{program}
	if strings.HasPrefix(path, "/mnt/") && os.Getenv("WSL_DISTRO_NAME") != "" {
		findings = append(findings, provider.Advice.WithFix("it is Windows's, and muster cannot see it from WSL", "install it inside WSL"))
	}
	if !onPath && !hooks.Installed() {
		return findings
	}
	if !installable {
		return append(findings, provider.Absent.Finding("muster cannot install hooks for it"), checkLastEvent(p.Name, records))
	}
	findings = append(findings, checkHooks(p.Name, hooks)...)
	findings = append(findings, checkStatusLine(p)...)
	if checkAnswers := p.CheckAnswers; checkAnswers != nil && hooks.Installed() && config.Answers() {
		findings = append(findings, checkAnswers(ctx))
	}
	if hooks.Installed() {
		findings = append(findings, checkLastEvent(p.Name, records))
	}
	return findings
}

func checkVersion(ctx context.Context, path string) provider.Finding {
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return provider.Advice.WithFix(fmt.Sprintf("%s --version failed: %v", path, err), "reinstall it")
	}
	return provider.Fine.Finding(text.Line(string(out)) + " at " + path)
}

func checkHooks(name session.Provider, hooks provider.HookStatus) []provider.Finding {
	install := installCommand(name)
	if hooks.Fault != nil {
		return []provider.Finding{provider.Broken.WithFix(hooks.Fault.Error(), "correct that file")}
	}
	if !hooks.Installed() {
		return []provider.Finding{provider.Advice.WithFix("hooks are not installed", install)}
	}
	findings := checkBinaries("hooks run", hooks.Binaries, install)
	if len(hooks.Missing) > 0 {
		findings = append(findings, provider.Broken.WithFix("the install lacks "+strings.Join(hooks.Missing, ", "), install))
	}
	if hooks.Outdated != "" {
		findings = append(findings, provider.Advice.WithFix(hooks.Outdated, install))
	}
	if hooks.Disabled != "" {
		findings = append(findings, provider.Broken.WithFix(hooks.Disabled, "remove that setting"))
	}
	return append(findings, hooks.Findings...)
}

func checkLastEvent(name session.Provider, records []*session.Record) provider.Finding {
	var last time.Time
	for _, record := range records {
		if record.Provider == name {
			last = session.Latest(last, record.UpdatedAt)
		}
	}
	if last.IsZero() {
		return provider.Absent.Finding("last event: none yet")
	}
	return provider.Fine.Finding(fmt.Sprintf("last event %s ago", time.Since(last).Round(time.Second)))
}

// checkBinaries has a finding for each different binary. runs says what runs it, as in "hooks run".
func checkBinaries(runs string, binaries []string, fix string) []provider.Finding {
	var findings []provider.Finding
	for _, binary := range slices.Compact(slices.Sorted(slices.Values(binaries))) {
		if isOnPath(binary) {
			findings = append(findings, provider.Fine.Finding("installed: "+runs+" "+binary))
		} else {
			findings = append(findings, provider.Broken.WithFix(runs+" "+binary+", which does not exist or cannot run", fix))
		}
	}
	return findings
}

func checkTmuxVersion() provider.Finding {
	const fix = "install tmux 3.2 or later"
	version, err := tmux.Version()
	if err != nil {
		return provider.Advice.WithFix("not found on PATH, so no pane can be focused", fix)
	}
	var major, minor int
	_, err = fmt.Sscanf(version, "tmux %d.%d", &major, &minor)
	tooOld := major < 3 || (major == 3 && minor < 2)
	if err == nil && tooOld {
		return provider.Advice.WithFix(version+" has no popups", fix)
	}
	return provider.Fine.Finding(version)
}

func checkGit() provider.Finding {
	version, err := git.Version()
	if err != nil {
		return provider.Advice.WithFix(err.Error(), "install a newer git, or cards have no counts and tasks no worktrees")
	}
	if !git.TriesMerges(version) {
		return provider.Advice.WithFix(version+" is too old for trial merges, so cards show no conflicts", "install git 2.39 or later")
	}
	return provider.Fine.Finding(version)
}

// checkState is given the faults of the records that could not be read.
func (s Setup) checkState(faults []error) []provider.Finding {
	findings := []provider.Finding{s.checkWritable()}
	for _, fault := range faults {
		findings = append(findings, provider.Advice.WithFix(fault.Error(), "upgrade muster, or move that file away"))
	}
	return append(findings, s.checkFaultLog()...)
}

func (s Setup) checkWritable() provider.Finding {
	if err := s.Store.Probe(); err != nil {
		const fix = "make room or correct its permissions, or set XDG_STATE_HOME"
		return provider.Broken.WithFix(s.Store.Root+" cannot be written: "+err.Error(), fix)
	}
	return provider.Fine.Finding(s.Store.Root + " is writable")
}

func (s Setup) checkFaultLog() []provider.Finding {
	log, _ := confedit.Read(s.Store.FaultLog())
	var recent []string
	for line := range strings.Lines(string(log)) {
		stamp, _, _ := strings.Cut(line, " ")
		at, err := time.Parse(time.RFC3339, stamp)
		if err == nil && time.Since(at) < session.Linger {
			recent = append(recent, line)
		}
	}
	if len(recent) == 0 {
		return []provider.Finding{provider.Fine.Finding("no hook faults in the last day")}
	}
	var findings []provider.Finding
	firstShown := max(len(recent)-faultsShown, 0)
	for _, line := range recent[firstShown:] {
		findings = append(findings, provider.Advice.Finding("hook fault "+text.Line(line)))
	}
	const fix = "mend the cause named; all %d are in %s, which you may delete"
	findings[len(findings)-1].Fix = fmt.Sprintf(fix, len(recent), s.Store.FaultLog())
	return findings
}
