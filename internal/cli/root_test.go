package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"muster/internal/provider/all"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	var check func(cmd *cobra.Command)
	check = func(cmd *cobra.Command) {
		if !cmd.Hidden && !strings.Contains(cmd.UsageString(), "Examples:\n  ") {
			t.Errorf("%s has none", cmd.CommandPath())
		}
		for _, child := range cmd.Commands() {
			check(child)
		}
	}
	check(Root("test", all.Providers()))
}
