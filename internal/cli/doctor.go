package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"muster/internal/board"
	"muster/internal/setup"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Say what works, what does not, and the fix",
		Long:    "Check each agent, its hooks, tmux, the state directory and the settings. It exits 1 if something that is installed is broken.",
		Example: "  muster doctor",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			marks := map[setup.Level]board.State{setup.Fine: board.Done, setup.Absent: board.Idle, setup.Advice: board.Unknown, setup.Broken: board.Failed}
			for _, section := range append(a.setup().Doctor(cmd.Context()), a.checkSettings()...) {
				cmd.Println(section.Name)
				for _, f := range section.Findings {
					if cmd.Println(" ", a.theme().Mark(marks[f.Level]), f.Text); f.Fix != "" {
						cmd.Println("    fix:", f.Fix)
					}
					if f.Level == setup.Broken {
						err = errors.New("something that is installed is broken")
					}
				}
			}
			return err
		},
	}
}

// checkSettings has a section only for a mistake.
func (a *app) checkSettings() []setup.Section {
	if a.configFault == nil {
		return nil
	}
	mistake := setup.Finding{Level: setup.Broken, Text: a.configFault.Error(), Fix: "correct that file"}
	return []setup.Section{{Name: "settings", Findings: []setup.Finding{mistake}}}
}
