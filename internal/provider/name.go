package provider

import (
	"slices"
	"strings"

	"muster/internal/proc"
)

// keptOfName is how many bytes of a command's name Linux keeps.
const keptOfName = 15

// Named reports whether a process goes by a provider's name, alone or as releases and packagers extend it:
// NAME-x86_64-unknown-linux-musl, NAME-1.2.3, NAME.exe, .NAME-wrapped. Any other word makes it another
// program, such as a sandbox helper or a third party's tool.
func Named(p Provider, process proc.Info) bool {
	rest, found := strings.CutPrefix(strings.TrimLeft(process.Name, "."), string(p.Name()))
	if !found {
		return false
	}
	words := strings.FieldsFunc(rest, func(r rune) bool { return strings.ContainsRune("-_.@+", r) })
	for i, word := range words {
		mayBeCut := i == len(words)-1 && len(process.Name) >= keptOfName
		if !describesBuild(word, mayBeCut) {
			return false
		}
	}
	return true
}

// describesBuild reports whether a word is part of a version, or names a platform, a channel or a wrapped program.
func describesBuild(word string, mayBeCut bool) bool {
	if strings.Trim(word, "v0123456789") == "" {
		return true
	}
	known := []string{
		"x86", "x64", "amd64", "aarch64", "arm64", "unknown", "linux", "apple", "darwin", "musl", "gnu", "baseline",
		"alpha", "beta", "rc", "dev", "nightly", "latest", "stable", "old", "new",
		"exe", "bin", "cli", "real", "orig", "raw", "wrapped", "unwrapped",
	}
	return slices.ContainsFunc(known, func(k string) bool { return k == word || mayBeCut && strings.HasPrefix(k, word) })
}
