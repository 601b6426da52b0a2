package setup

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"

	"muster/internal/board"
	"muster/internal/disk"
)

// hookGuard keeps a muster that is missing or crashes from reaching the agent, to which exit code 2 means "block"
// and output is a message. cat takes the payload, since an agent also reports a pipe that nobody read.
// While muster works it starts no other process, and it is valid in fish too.
const hookGuard = " >/dev/null 2>&1 || cat >/dev/null 2>&1 || true"

// The parts of a shell command that muster can read.
const (
	pathLookup = `\$\((?:which|command -v) muster\)`
	shellPiece = pathLookup + `|'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\;&|<>()]+`
	shellWord  = `(?:` + shellPiece + `)+`
	// plainLead and plainTail only set up the hook's process and discard its failures.
	plainLead = `^\s*(?:(?:exec|command|\S*\benv|\w+=` + shellWord + `)\s+)*$`
	plainTail = `^(?:\s*(?:[\d&]?>>?&?\s*` + shellWord + `|(?:\|\||;)\s*(?:true|:|cat|exit 0)))*\s*$`
)

// program is muster as a settings file names it.
type program struct {
	// spelling is what is written, and path is what its reader makes of that.
	spelling, path string
}

// hookCommand is a shell command that runs muster's hook.
type hookCommand struct {
	program
	// lead comes before the program, and tail after its arguments.
	lead, tail string
	provider   board.Provider
}

func (c hookCommand) String() string {
	return c.lead + c.spelling + " hook " + string(c.provider) + c.tail
}

// alone reports whether the command does nothing but run the hook. Any other is the user's.
func (c hookCommand) alone() bool {
	return (c.lead == "" || regexp.MustCompile(plainLead).MatchString(c.lead)) &&
		(c.tail == hookGuard || regexp.MustCompile(plainTail).MatchString(c.tail))
}

// unguarded reports whether the command is bare, so that the guard can be added to it.
func (c hookCommand) unguarded() bool {
	return c.alone() && strings.TrimSpace(c.tail) == "" && !strings.Contains(c.lead, "exec ")
}

// HookCommand is the shell command that install writes for a binary.
func HookCommand(binary string, provider board.Provider) string {
	return hookCommand{program: program{spelling: shellquote.Join(binary)}, provider: provider, tail: hookGuard}.String()
}

// parseHook finds the call of a provider's hook in a shell command.
func (s Setup) parseHook(command string, provider board.Provider) (hookCommand, bool) {
	at := regexp.MustCompile(`(` + shellWord + `)\s+['"]?hook['"]?\s+(?:'` + string(provider) + `'|"` + string(provider) + `"|` +
		string(provider) + `)($|[\s;&|<>)'"])`).FindStringSubmatchIndex(command)
	if at == nil {
		return hookCommand{}, false
	}
	spelling := command[at[2]:at[3]]
	c := hookCommand{program{spelling, expandWord(spelling)}, command[:at[2]], command[at[4]:], provider}
	return c, s.isMuster(c.path)
}

// expandWord does what a shell does with one word's quotes, variables and leading tilde.
// A look-up of muster on PATH becomes the bare name.
func expandWord(word string) string {
	if rest, ok := strings.CutPrefix(word, "~/"); ok {
		word = "${HOME}/" + rest
	}
	word = regexp.MustCompile(pathLookup).ReplaceAllString(word, "muster")
	return regexp.MustCompile(shellPiece).ReplaceAllStringFunc(word, func(piece string) string {
		unquoted, _ := shellquote.Split(piece)
		text := strings.Join(unquoted, "")
		if piece[0] == '\'' || piece[0] == '\\' {
			return text
		}
		return os.Expand(text, variable)
	})
}

// variable returns the value of NAME or NAME:-DEFAULT.
func variable(reference string) string {
	name, fallback, _ := strings.Cut(reference, ":-")
	return cmp.Or(os.Getenv(name), os.ExpandEnv(fallback))
}

func (s Setup) isMuster(path string) bool {
	return path == s.Binary || strings.HasPrefix(filepath.Base(path), "muster")
}

// isSelf reports whether a program is this binary, so that its spelling can stay. The plain path
// of the file behind the binary's link does not count: an upgrade may move that.
func (s Setup) isSelf(p program) bool {
	if p.path == s.Binary {
		return true
	}
	self := disk.Resolve(s.Binary)
	found, err := exec.LookPath(p.path)
	return err == nil && disk.Resolve(found) == self && p.spelling != self && p.spelling != shellquote.Join(self)
}

// renewed returns the command that a reinstall leaves in the place of c.
func (s Setup) renewed(c hookCommand) hookCommand {
	if c.unguarded() {
		c.tail = hookGuard
	}
	if c.alone() && !s.isSelf(c.program) {
		c.program = program{shellquote.Join(s.Binary), s.Binary}
	}
	return c
}
