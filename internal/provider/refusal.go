package provider

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// RefusalLines returns the lines of some output that read like a sandbox's refusal. It may be given JSON, in which a line ends at an
// escape.
func RefusalLines(output string) []string {
	if !strings.Contains(output, "ead-only file system") && !strings.Contains(output, "peration not permitted") {
		return nil
	}
	line := regexp.MustCompile(`[^"\\\n]{0,120}: ([Rr]ead-only file system|[Oo]peration not permitted)(, \w+ '[^']*')?`)
	return line.FindAllString(strings.ReplaceAll(output, `\n`, "\n"), maxDenied)
}

// SandboxRefusals returns what a command's output says that the sandbox refused. The same words may be a file's text:
// so they never count from a command that only reads or that quotes them, and from one that succeeded only if they name one of its
// arguments.
func SandboxRefusals(command, output string, failed bool) []string {
	lines := RefusalLines(output)
	if len(lines) == 0 || onlyReads(command) {
		return nil
	}
	return slices.DeleteFunc(lines, func(line string) bool {
		return strings.Contains(command, line) || !failed && !namesArgument(line, command)
	})
}

func onlyReads(command string) bool {
	reader := regexp.MustCompile(`^\s*(cat|head|tail|nl|rg|grep|ls|wc|cd|echo|true|false|sed -n|git (diff|show|log|grep))\b[^>]*$`)
	steps := regexp.MustCompile(`[;|&\n]+`).Split(strings.NewReplacer("2>&1", "", "2>/dev/null", "").Replace(command), -1)
	return !slices.ContainsFunc(steps, func(step string) bool { return strings.TrimSpace(step) != "" && !reader.MatchString(step) })
}

// namesArgument reports whether the last path before a refusal's reason is, by its last name, in the command.
func namesArgument(line, command string) bool {
	words := func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n'\"‘’:;&|<>", r) })
	}
	named := words(line[:strings.LastIndex(line, ": ")])
	return len(named) > 0 && slices.ContainsFunc(words(command), func(word string) bool {
		return path.Base(word) == path.Base(named[len(named)-1])
	})
}
