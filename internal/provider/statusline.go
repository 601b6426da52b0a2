package provider

import (
	"muster/internal/session"
)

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
