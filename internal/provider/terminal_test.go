package provider_test

import (
	"strings"
	"testing"

	"muster/internal/provider"
)

func TestFlagsInACommandLine(t *testing.T) {
	flags := provider.Flags{"--bare": 0, "--one": 1, "--many": provider.ManyValues}
	for line, want := range map[string]string{
		"agent --bare prompt":               "--bare",
		"agent --one a prompt":              "--one a",
		"agent --one=a prompt":              "--one=a",
		"agent --many a b --wide c --one d": "--many a b --one d",
		"agent --many a -- --bare":          "--many a",
	} {
		if got := strings.Join(flags.In(strings.Fields(line)), " "); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
