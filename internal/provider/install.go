package provider

import (
	"fmt"

	"muster/internal/confedit"
	"muster/internal/session"
)

// Installer is a provider whose hooks muster can install. It gets `muster install NAME`, and its lines in `muster doctor`.
// Installing twice changes nothing, and uninstalling gives the user's files back byte for byte.
type Installer interface {
	InstallHooks(plan *InstallPlan) error
	UninstallHooks(plan *InstallPlan) error
	InspectHooks(muster Binary) HookStatus
}

// Registrar is a provider with which muster can register its MCP server, so that it can delegate. It is part of `muster install mcp`.
type Registrar interface {
	RegisterServer(plan *InstallPlan) error
	UnregisterServer(plan *InstallPlan) error
	InspectServer(providers Set) ServerStatus
}

// ServerName is what agents call muster's MCP server.
const ServerName = "muster"

// InstallPlan is a change to the user's files. Providers add to it, and touch no file themselves.
type InstallPlan struct {
	confedit.Plan
	// Muster is the program that the agents are to run.
	Muster    Binary
	Providers Set
	// Ordered means that each edit relies on those before it.
	Ordered bool
	// Notes are what the user must know or do.
	Notes []string
	// Then, if set, is what remains to do once the files have changed.
	Then func() (notes []string, err error)
}

// Note adds something that the user must know or do.
func (p *InstallPlan) Note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// HookStatus is how an agent's hooks stand.
type HookStatus struct {
	// Binaries are the programs that the installed hooks run.
	Binaries []string
	// Missing are the events or files that a whole install would have.
	Missing []string
	// Outdated says what a reinstall would improve in hooks that work.
	Outdated string
	// Disabled names a setting that turns hooks off.
	Disabled string
	// Fault is a file that cannot be read.
	Fault error
	// Findings are the provider's own checks. They are shown only if hooks are installed.
	Findings []Finding
}

// Installed reports whether any of muster's hooks is there.
func (s HookStatus) Installed() bool { return len(s.Binaries) > 0 }

// ServerStatus is how muster's MCP server is registered with an agent.
type ServerStatus struct {
	// Binaries are the programs that its entries run. With none, it is not registered.
	Binaries []string
	// Fault is a file that cannot be read.
	Fault error
	// Findings are the provider's own checks.
	Findings []Finding
}

// NoteAnswers tells the user that an install lets dashboards answer, and which file can turn that off.
func (p *InstallPlan) NoteAnswers(settings string) {
	p.Note("you can answer its prompts from the dashboard, with a; answers = false in %s turns that off", settings)
}

// AnswersWork is doctor's line for an install that lets dashboards answer.
func AnswersWork() Finding { return Fine.Finding("its prompts can be answered from the dashboard") }

// StatusLineCommand is the subcommand that a wrapped status line runs, with the provider's name.
const StatusLineCommand = "statusline"

// StatusLiner is a provider that states some figures only to the command that draws its status line.
// It is part of `muster install statusline`, after which the user's own command prints what it did before.
type StatusLiner interface {
	WrapStatusLine(plan *InstallPlan) error
	UnwrapStatusLine(plan *InstallPlan) error
	// StatusLineBinary returns the muster that the status line runs, or "".
	StatusLineBinary() string
	// ReadStatusLine reads the command's input. The provider's follower finds the figures at Store.FiguresPath.
	ReadStatusLine(input []byte) (thread string, figures session.Figures, err error)
}

// Level is how much a finding matters.
type Level int

// The levels. Only something that is installed can be Broken.
const (
	Fine Level = iota
	Absent
	Advice
	// Pending is a sound install that waits for a step that only the user can take.
	Pending
	Broken
)

// Finding is one line of `muster doctor`. A problem comes with its fix.
type Finding struct {
	Level Level
	Text  string
	Fix   string
}

// Finding returns a finding of this level that needs no fix.
func (l Level) Finding(text string) Finding { return Finding{Level: l, Text: text} }

// WithFix returns a finding of this level, and what to do about it.
func (l Level) WithFix(text, fix string) Finding { return Finding{Level: l, Text: text, Fix: fix} }
