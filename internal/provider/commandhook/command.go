package commandhook

import (
	"os"
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"

	"muster/internal/provider"
	"muster/internal/session"
)

// guard keeps a muster that is missing or crashes from reaching the agent, to which exit code 2 means "block"
// and output is a message. cat takes the payload, since an agent also reports a pipe that nobody read.
// While muster works it starts no other process, and it is valid in fish too.
const guard = " >/dev/null 2>&1 || cat >/dev/null 2>&1 || true"

// The parts of a shell command that muster can read. They are compiled on use, so that the hook's start does not pay for them.
const (
	pathLookup = `\$\((?:which|command -v) muster\)`
	shellPiece = pathLookup + `|'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\;&|<>()]+`
	shellWord  = `(?:` + shellPiece + `)+`
	// plainPrefix and plainSuffix only set up the hook's process and discard its failures.
	plainPrefix = `^\s*(?:(?:exec|command|\S*\benv|\w+=` + shellWord + `)\s+)*$`
	plainSuffix = `^(?:\s*(?:[\d&]?>>?&?\s*` + shellWord + `|(?:\|\||;)\s*(?:true|:|cat|exit 0)))*\s*$`
)

// Command is the shell command that install writes for a binary.
func Command(binary string, name session.Provider) string {
	return shellCommand{program: shellMention(binary), provider: name, suffix: guard}.String()
}

func shellMention(path string) provider.Mention {
	return provider.Mention{Spelling: shellquote.Join(path), Path: path}
}

// ReadMention returns the program that one word of a shell command names.
func ReadMention(word string) provider.Mention {
	return provider.Mention{Spelling: word, Path: expandWord(word)}
}

// ReadCall returns the program that the start of a shell command runs. ok is false if that does more than set up its process.
func ReadCall(call string) (program provider.Mention, ok bool) {
	const anyProvider = "agent"
	command, ok := parseCommand(call+" hook "+anyProvider, anyProvider)
	return command.program, ok && command.onlyRunsHook()
}

// shellCommand is a command of the form PREFIX PROGRAM hook PROVIDER SUFFIX.
type shellCommand struct {
	prefix   string
	program  provider.Mention
	provider session.Provider
	suffix   string
}

func (c shellCommand) String() string {
	return c.prefix + c.program.Spelling + " hook " + string(c.provider) + c.suffix
}

// parseCommand finds the call of a provider's hook in a shell command, whichever program it names.
func parseCommand(text string, name session.Provider) (shellCommand, bool) {
	word := string(name)
	quotedOrNot := `(?:'` + word + `'|"` + word + `"|` + word + `)`
	call := regexp.MustCompile(`(` + shellWord + `)\s+['"]?hook['"]?\s+` + quotedOrNot + `($|[\s;&|<>)'"])`)
	match := call.FindStringSubmatchIndex(text)
	if match == nil {
		return shellCommand{}, false
	}
	programStart, programEnd := match[2], match[3]
	suffixStart := match[4]
	spelling := text[programStart:programEnd]
	return shellCommand{
		prefix:   text[:programStart],
		program:  ReadMention(spelling),
		provider: name,
		suffix:   text[suffixStart:],
	}, true
}

// expandWord does what a shell does with one word's quotes, variables and leading tilde.
// A look-up of muster on PATH becomes the bare name.
func expandWord(word string) string {
	if strings.HasPrefix(word, "~/") {
		word = "${HOME}" + word[1:]
	}
	word = regexp.MustCompile(pathLookup).ReplaceAllString(word, "muster")
	return regexp.MustCompile(shellPiece).ReplaceAllStringFunc(word, func(piece string) string {
		unquoted, _ := shellquote.Split(piece)
		text := strings.Join(unquoted, "")
		if piece[0] == '\'' || piece[0] == '\\' {
			return text
		}
		return os.Expand(text, provider.ExpandVariable)
	})
}

// onlyRunsHook reports whether the command does nothing else. Any other is the user's.
func (c shellCommand) onlyRunsHook() bool {
	if c.prefix != "" && !regexp.MustCompile(plainPrefix).MatchString(c.prefix) {
		return false
	}
	return c.suffix == guard || regexp.MustCompile(plainSuffix).MatchString(c.suffix)
}

// unguarded reports whether the command is bare, so that the guard can be added to it.
func (c shellCommand) unguarded() bool {
	return c.onlyRunsHook() && strings.TrimSpace(c.suffix) == "" && !strings.Contains(c.prefix, "exec ")
}

// renewed returns the command that a reinstall leaves in the place of c.
func (c shellCommand) renewed(muster provider.Binary) shellCommand {
	if c.unguarded() {
		c.suffix = guard
	}
	if c.onlyRunsHook() && !muster.IsSelf(c.program) {
		c.program = shellMention(string(muster))
	}
	return c
}
