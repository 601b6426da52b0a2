package codex

import (
	"context"
	"errors"
	"time"

	"muster/internal/provider"
)

// CheckAnswers implements Spec.CheckAnswers. It only knocks: a daemon takes its name from the first client that introduces itself.
func (p Provider) CheckAnswers(ctx context.Context) provider.Finding {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	d, err := dialDaemon(ctx, p.Home().Dir())
	if err == nil {
		d.close()
		return provider.Fine.Finding("dashboards answer requests through its daemon")
	}
	if !errors.Is(err, errNoDaemon) {
		problem := "dashboards cannot answer requests, since its daemon does not respond: " + err.Error()
		return provider.Advice.WithFix(problem, "quit Codex, run codex app-server daemon stop, and start Codex again")
	}
	// The check of the hooks reports a file that cannot be read.
	if config, _, _ := readUserConfig(); isTurnedOff(config.Features.DaemonAutoStart) {
		problem := "dashboards cannot answer requests, since features.daemon_auto_start is false in " + userConfigPath()
		return provider.Advice.WithFix(problem, "remove that setting")
	}
	return provider.Fine.Finding("dashboards will answer requests through its daemon, which starts with Codex")
}
