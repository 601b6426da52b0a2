package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/proc"
)

// longestCommand allows for a huge checkout. Without it, a filter that hangs would keep a task running for ever.
const longestCommand = 10 * time.Minute

// runner runs git in one place, with no hook or file monitor, and with nothing to ask.
type runner struct {
	// ctx, if set, can end a command early.
	ctx context.Context
	dir string
	env []string
	// flags are git's own, before the command.
	flags []string
	// fetches lets a partial clone fetch the files that it lacks. Otherwise git uses no network.
	fetches bool
	// mostOutput, if set, is where a command is cut off, with errTooMuchOutput.
	mostOutput int
	// settings holds pairs of a key and its value, which override the repository's.
	settings [][2]string
}

// placesRepository reports whether an entry of the environment, as a git hook inherits it, would send git elsewhere.
func placesRepository(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains([]string{
		"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE", "GIT_PREFIX",
		"GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_LITERAL_PATHSPECS",
	}, name)
}

func (r runner) withEnv(entries ...string) runner {
	r.env = slices.Concat(r.env, entries)
	return r
}

func (r runner) withSetting(key, value string) runner {
	r.settings = append(slices.Clip(r.settings), [2]string{key, value})
	return r
}

// feed runs git on an input, and returns what it prints without the last line end.
func (r runner) feed(input string, args ...string) (string, error) {
	if !r.fetches {
		r = r.withSetting("protocol.allow", "never")
	}
	settings := append([][2]string{
		{"core.hooksPath", "/dev/null"}, {"core.fsmonitor", "false"}, {"core.safecrlf", "false"},
		{"submodule.recurse", "false"}, {"log.showSignature", "false"},
	}, r.settings...)
	ctx, cancel := context.WithTimeout(cmp.Or(r.ctx, context.Background()), longestCommand)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", r.flags...)
	cmd.WaitDelay = time.Second
	cmd.Dir = r.dir
	cmd.Env = slices.Concat(slices.DeleteFunc(cmd.Environ(), placesRepository), r.env)
	cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1")
	for i, setting := range settings {
		// Unlike -c, this takes a key that holds "=", as a filter's name may.
		cmd.Args = append(cmd.Args, fmt.Sprintf("--config-env=%s=MUSTER_GIT_%d", setting[0], i))
		cmd.Env = append(cmd.Env, fmt.Sprintf("MUSTER_GIT_%d=%s", i, setting[1]))
	}
	cmd.Args = append(cmd.Args, args...)
	stdout := output{most: r.mostOutput}
	var stderr proc.Complaint
	cmd.Stdin = strings.NewReader(input)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err := cmd.Run()
	if stdout.full {
		return stdout.text.String(), errTooMuchOutput
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", fmt.Errorf("git %s: %s (%w)", args[0], board.Text(stderr.String()), cmp.Or(ctx.Err(), err))
	}
	return strings.TrimSuffix(stdout.text.String(), "\n"), nil
}

var errTooMuchOutput = errors.New("git printed too much")

// output collects what git prints, up to a limit if it has one.
type output struct {
	text strings.Builder
	most int
	full bool
}

func (o *output) Write(p []byte) (int, error) {
	if o.most > 0 && o.text.Len() >= o.most {
		o.full = true
		return 0, errTooMuchOutput
	}
	return o.text.Write(p)
}

func (r runner) text(args ...string) (string, error) { return r.feed("", args...) }

// feedRecords runs a command that was given -z and --stdin, unless there is nothing for it to read.
func (r runner) feedRecords(records []string, args ...string) error {
	if len(records) == 0 {
		return nil
	}
	_, err := r.feed(strings.Join(records, "\x00")+"\x00", args...)
	return err
}

func (r runner) do(args ...string) error {
	_, err := r.text(args...)
	return err
}

// list returns the records of a command that was given -z.
func (r runner) list(args ...string) ([]string, error) {
	out, err := r.text(args...)
	return records(out), err
}

func records(out string) []string {
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 })
}

// commitOf returns the commit that a ref names, or "".
func (r runner) commitOf(ref string) string {
	// Two steps, since a suffix would become part of a search such as :/text.
	object, err := r.text("rev-parse", "--verify", "--quiet", "--end-of-options", ref)
	if err != nil || strings.HasPrefix(object, "^") {
		return ""
	}
	commit, _ := r.text("rev-parse", "--verify", "--quiet", object+"^{commit}")
	return commit
}

// treeOf returns a commit's tree, or "".
func (r runner) treeOf(commit string) string {
	tree, _ := r.text("rev-parse", commit+"^{tree}")
	return tree
}

func (r runner) holds(commit, ancestor string) bool {
	return r.do("merge-base", "--is-ancestor", ancestor, commit) == nil
}
