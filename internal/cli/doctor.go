package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"muster/internal/config"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/setup"
	"muster/internal/socket"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Say what works, what does not, and the fix",
		Long: "Check each agent, its hooks, tmux, the state directory and the settings. " +
			"It exits 1 if something that is installed is broken.",
		Example: "  muster doctor",
		Args:    cobra.NoArgs,
		RunE:    a.runDoctor,
	}
}

func (a *app) runDoctor(cmd *cobra.Command, _ []string) error {
	// A finding is drawn with the mark of a state.
	states := map[provider.Level]session.State{
		provider.Fine:    session.Done,
		provider.Absent:  session.Idle,
		provider.Advice:  session.Unknown,
		provider.Pending: session.Waiting,
		provider.Broken:  session.Failed,
	}
	sections := slices.Concat(a.setup().Doctor(cmd.Context()), a.checkAnswers(), a.checkSettings())
	broken := false
	for _, section := range sections {
		cmd.Println(section.Name)
		for _, finding := range section.Findings {
			cmd.Println(" ", a.theme().Mark(states[finding.Level]), finding.Text)
			if finding.Fix != "" {
				cmd.Println("    fix:", finding.Fix)
			}
			if finding.Level == provider.Broken {
				broken = true
			}
		}
	}
	if broken {
		return errors.New("something that is installed is broken")
	}
	return nil
}

// checkAnswers has a section only if no request could be answered. Each agent's own says the rest.
func (a *app) checkAnswers() []setup.Section {
	finding := provider.Absent.Finding("turned off by answers = false in " + config.Path())
	if a.config.Answers {
		err := socket.Check(a.store)
		if err == nil {
			return nil
		}
		finding = provider.Advice.WithFix("no hook can wait for an answer: "+err.Error(), "make that folder yours, with mode 700")
	}
	return []setup.Section{{Name: "answers", Findings: []provider.Finding{finding}}}
}

// checkSettings has a section only for a mistake.
func (a *app) checkSettings() []setup.Section {
	if a.configFault == nil {
		return nil
	}
	mistake := provider.Broken.WithFix(a.configFault.Error(), "correct that file")
	return []setup.Section{{Name: "settings", Findings: []provider.Finding{mistake}}}
}
