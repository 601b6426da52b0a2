// Package all is the one list of providers. Only main, the demo and tests import it.
package all

import (
	"muster/internal/provider"
	"muster/internal/provider/claude"
	"muster/internal/provider/codex"
	"muster/internal/provider/gemini"
	"muster/internal/provider/opencode"
	"muster/internal/provider/pi"
)

// Providers returns every provider, in the order in which they are shown.
func Providers() provider.Set {
	return provider.Set{
		claude.Spec(),
		codex.Spec(),
		opencode.Spec(),
		pi.Spec(),
		gemini.Spec(),
	}
}
