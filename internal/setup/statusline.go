package setup

import "muster/internal/provider"

// StatusLine is the target that wraps the agents' status lines, to learn of cost and rate limits.
const StatusLine = "statusline"

// changeStatusLines makes a change for each provider that has a status line.
func (s Setup) changeStatusLines(plan *provider.InstallPlan, change func(provider.StatusLiner, *provider.InstallPlan) error) error {
	for _, p := range s.Providers {
		if liner := p.StatusLiner; liner != nil {
			if err := change(liner, plan); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkStatusLine has nothing to say of a status line that is not wrapped, which is the usual case.
func checkStatusLine(p *provider.Spec) []provider.Finding {
	liner := p.StatusLiner
	if liner == nil {
		return nil
	}
	binary := liner.StatusLineBinary()
	if binary == "" {
		return nil
	}
	return checkBinaries("the status line runs", []string{binary}, "muster install "+StatusLine)
}
