package claude_test

import (
	"testing"

	"muster/detector/claude"
	"muster/test/stage"
)

func FuzzMeta(f *testing.F) {
	for _, test := range metaCases() {
		f.Add(test.script[:min(len(test.script), 500)])
	}
	f.Fuzz(func(t *testing.T, script string) {
		meta := claude.ParseMeta(script)
		stage.Harmless(t, append(meta.Phases, meta.Name)...)
	})
}
