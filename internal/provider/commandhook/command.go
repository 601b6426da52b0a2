package commandhook

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"muster/internal/provider"
	"muster/internal/session"
)

// guard keeps a muster that is missing or crashes from reaching the agent, to which exit code 2 means "block"
// and output is a message. cat takes the payload, since an agent also reports a pipe that nobody read.
// While muster works it starts no other process, and it is valid in fish too.
const guard = " >/dev/null 2>&1 || cat >/dev/null 2>&1 || true"

// Command is the shell command that install writes for a binary.
func Command(binary string, name session.Provider) string {
	return shellCommand{program: shellMention(binary), provider: name, suffix: guard}.String()
}

func shellMention(path string) provider.Mention {
	return provider.Mention{Spelling: shellquote.Join(path), Path: path}
}

// ReadMention returns the program that one word of a shell command names.
func ReadMention(word string) provider.Mention {
	mention := provider.Mention{Spelling: word}
	for parsed, err := range syntax.NewParser().WordsSeq(strings.NewReader(word)) {
		if err == nil {
			mention.Path = expandWord(parsed)
		}
	}
	return mention
}

// ReadCall returns the program that the start of a shell command runs. ok is false if that does more than set up its process.
func ReadCall(call string) (program provider.Mention, ok bool) {
	const anyProvider = "agent"
	command, ok := parseCommand(call+" hook "+anyProvider, anyProvider)
	return command.program, ok && command.onlyRunsHook
}

// shellCommand is a command of the form PREFIX PROGRAM hook PROVIDER SUFFIX.
type shellCommand struct {
	prefix   string
	program  provider.Mention
	provider session.Provider
	suffix   string
	// onlyRunsHook is false for a command that does more than set up the hook's process and discard its failures. That is the user's.
	onlyRunsHook bool
}

func (c shellCommand) String() string {
	return c.prefix + c.program.Spelling + " hook " + string(c.provider) + c.suffix
}

// parseCommand finds the call of a provider's hook in a shell command, whichever program it names.
func parseCommand(text string, name session.Provider) (command shellCommand, found bool) {
	script, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return shellCommand{}, false
	}
	for node := range syntax.Preorder(script) {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			continue
		}
		words := expandWords(call)
		for i, word := range words {
			if i > 0 && i+1 < len(words) && word == "hook" && words[i+1] == string(name) {
				program := call.Args[i-1]
				start, end := program.Pos().Offset(), program.End().Offset()
				return shellCommand{
					prefix:       text[:start],
					program:      provider.Mention{Spelling: text[start:end], Path: words[i-1]},
					provider:     name,
					suffix:       text[call.Args[i+1].End().Offset():],
					onlyRunsHook: onlySetUp(words[:i-1]) && i+2 == len(words) && onlyRuns(script.Stmts, call),
				}, true
			}
			if i > 0 && isScriptFlag(words[i-1]) {
				if inner, found := parseCommand(word, name); found {
					inner.onlyRunsHook = false
					return inner, true
				}
			}
		}
	}
	return shellCommand{}, false
}

// isScriptFlag reports whether a word is a shell's -c, alone or among other flags.
func isScriptFlag(word string) bool {
	return strings.HasPrefix(word, "-") && strings.HasSuffix(word, "c")
}

// onlySetUp reports whether the words before a program do no more than give it an environment.
func onlySetUp(words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool {
		name, _, assigns := strings.Cut(word, "=")
		return word != "exec" && word != "command" && path.Base(word) != "env" && (!assigns || !syntax.ValidName(name))
	})
}

// onlyRuns reports whether statements begin with a call, and then at most discard its failure.
func onlyRuns(statements []*syntax.Stmt, hook *syntax.CallExpr) bool {
	var calls []*syntax.CallExpr
	for len(statements) > 0 {
		first := statements[0]
		statements = statements[1:]
		if first.Background || first.Negated {
			return false
		}
		switch command := first.Cmd.(type) {
		case *syntax.CallExpr:
			calls = append(calls, command)
		case *syntax.BinaryCmd:
			if command.Op != syntax.OrStmt {
				return false
			}
			statements = append([]*syntax.Stmt{command.X, command.Y}, statements...)
		default:
			return false
		}
	}
	doesMore := func(call *syntax.CallExpr) bool {
		return !slices.Contains([]string{"true", ":", "cat", "exit 0"}, strings.Join(expandWords(call), " "))
	}
	return calls[0] == hook && !slices.ContainsFunc(calls[1:], doesMore)
}

func expandWords(call *syntax.CallExpr) (words []string) {
	for _, word := range call.Args {
		words = append(words, expandWord(word))
	}
	return words
}

// expandWord does what a shell does with one word's quotes, variables and leading tilde, and runs nothing.
// A look-up of a program on PATH becomes its bare name. A word that needs any other command is empty.
func expandWord(word *syntax.Word) string {
	shell := &expand.Config{Env: expand.FuncEnviron(os.Getenv), CmdSubst: func(out io.Writer, inner *syntax.CmdSubst) error {
		if len(inner.Stmts) == 1 {
			call, _ := inner.Stmts[0].Cmd.(*syntax.CallExpr)
			words := expandWords(cmp.Or(call, &syntax.CallExpr{}))
			if slices.Equal(words, []string{"which", "muster"}) || slices.Equal(words, []string{"command", "-v", "muster"}) {
				_, err := io.WriteString(out, "muster")
				return err
			}
		}
		return errors.ErrUnsupported
	}, ProcSubst: func(*syntax.ProcSubst) (string, error) { return "", errors.ErrUnsupported }}
	fields, _ := expand.Fields(shell, word)
	return strings.Join(fields, " ")
}

// unguarded reports whether the command is bare, so that the guard can be added to it.
func (c shellCommand) unguarded() bool {
	return c.onlyRunsHook && strings.TrimSpace(c.suffix) == "" && !strings.Contains(c.prefix, "exec ")
}

// renewed returns the command that a reinstall leaves in the place of c.
func (c shellCommand) renewed(muster provider.Binary) shellCommand {
	if c.unguarded() {
		c.suffix = guard
	}
	if c.onlyRunsHook && !muster.IsSelf(c.program) {
		c.program = shellMention(string(muster))
	}
	return c
}
