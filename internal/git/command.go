package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/proc"
	"muster/internal/text"
)

// longestCommand allows for a huge checkout. Without it, a filter that hangs would keep a task running for ever.
const longestCommand = 10 * time.Minute

// Runner runs git in one place, with no hook or file monitor, and with nothing to ask.
type Runner struct {
	// ctx, if set, can end a command early.
	ctx context.Context
	dir string
	env []string
	// flags are git's own, before the command.
	flags []string
	// settings holds pairs of a key and its value, which override the repository's.
	settings [][2]string
}

// At returns a runner in a folder.
func At(dir string) Runner { return Runner{dir: dir} }

// Until returns the same runner, whose commands end when ctx does.
func (r Runner) Until(ctx context.Context) Runner {
	r.ctx = ctx
	return r
}

// Dir returns the folder in which git runs.
func (r Runner) Dir() string { return r.dir }

// In returns the same runner in another folder.
func (r Runner) In(dir string) Runner {
	r.dir = dir
	return r
}

// WithEnv adds entries to git's environment.
func (r Runner) WithEnv(entries ...string) Runner {
	r.env = slices.Concat(r.env, entries)
	return r
}

// WithSetting overrides one of git's settings.
func (r Runner) WithSetting(key, value string) Runner {
	r.settings = append(slices.Clip(r.settings), [2]string{key, value})
	return r
}

// MusterEmail is the address in the commits that muster makes.
const MusterEmail = "muster@localhost"

// AsMuster returns the same runner, whose commits are muster's.
func (r Runner) AsMuster() Runner {
	return r.WithEnv("GIT_AUTHOR_NAME=muster", "GIT_AUTHOR_EMAIL="+MusterEmail,
		"GIT_COMMITTER_NAME=muster", "GIT_COMMITTER_EMAIL="+MusterEmail)
}

// WithoutRepository drops from an environment what git sets for its hooks and aliases.
// Those entries would send any later git to that repository, wherever it runs.
// It also undoes ScratchLFS, so that no committed file is stored only there.
func WithoutRepository(environment []string) []string {
	for i, entry := range environment {
		if name, found := strings.CutSuffix(entry, "="+scratchLFSKey); found && strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
			environment[i] = name + "=muster.unused"
		}
	}
	return slices.DeleteFunc(environment, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{
			"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE", "GIT_PREFIX",
			"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE",
			"GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_LITERAL_PATHSPECS", "GIT_REFLOG_ACTION", "GIT_AUTHOR_DATE",
		}, name)
	})
}

// scratchLFSKey is lfs.storage, in a spelling that tells muster's entry from one of the user's.
const scratchLFSKey = "LFS.Storage"

// ScratchLFS returns the entries to add to this process's environment for Git LFS to store files in a folder.
// It stores a file in order to compare it, and so fails where the git directory is read-only.
func ScratchLFS(folder string) []string {
	n, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	return []string{
		fmt.Sprintf("GIT_CONFIG_COUNT=%d", n+1),
		fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, scratchLFSKey),
		fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, folder),
	}
}

func (r Runner) run(ctx context.Context, input string, out io.Writer, args []string) error {
	settings := append([][2]string{
		{"core.hooksPath", "/dev/null"}, {"core.fsmonitor", "false"}, {"core.safecrlf", "false"},
		{"submodule.recurse", "false"}, {"log.showSignature", "false"},
	}, r.settings...)
	cmd := exec.CommandContext(ctx, "git", r.flags...)
	cmd.Dir = r.dir
	cmd.Env = slices.Concat(WithoutRepository(cmd.Environ()), r.env)
	cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1")
	for i, setting := range settings {
		// Unlike -c, this takes a key that holds "=", as a filter's name may.
		cmd.Args = append(cmd.Args, fmt.Sprintf("--config-env=%s=MUSTER_GIT_%d", setting[0], i))
		cmd.Env = append(cmd.Env, fmt.Sprintf("MUSTER_GIT_%d=%s", i, setting[1]))
	}
	cmd.Args = append(cmd.Args, args...)
	if _, timed := ctx.Deadline(); timed {
		// A filter's daemon may hold the pipes open. A stream has no such limit, as its reader may be slow.
		cmd.WaitDelay = time.Second
	}
	var stderr proc.Complaint
	cmd.Stdin = strings.NewReader(input)
	cmd.Stdout = out
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("git %s: %s (%w)", args[0], text.Line(stderr.String()), cmp.Or(ctx.Err(), err))
	}
	return nil
}

// Stream writes what git prints as it comes, for as long as that takes.
func (r Runner) Stream(out io.Writer, args ...string) error {
	return r.run(cmp.Or(r.ctx, context.Background()), "", out, args)
}

// Feed runs git on an input, and returns what it prints without the last line end.
func (r Runner) Feed(input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(cmp.Or(r.ctx, context.Background()), longestCommand)
	defer cancel()
	var out strings.Builder
	if err := r.run(ctx, input, &out, args); err != nil {
		return "", err
	}
	return strings.TrimSuffix(out.String(), "\n"), nil
}

// Text returns what git prints, without the last line end.
func (r Runner) Text(args ...string) (string, error) { return r.Feed("", args...) }

// Do runs a command for its effect.
func (r Runner) Do(args ...string) error {
	_, err := r.Text(args...)
	return err
}

// List returns the records of a command that was given -z.
func (r Runner) List(args ...string) ([]string, error) {
	out, err := r.Text(args...)
	return Records(out), err
}

// FeedRecords runs a command that was given -z and --stdin, unless there is nothing for it to read.
func (r Runner) FeedRecords(records []string, args ...string) error {
	if len(records) == 0 {
		return nil
	}
	_, err := r.Feed(strings.Join(records, "\x00")+"\x00", args...)
	return err
}

// Records splits the output of a command that was given -z.
func Records(out string) []string {
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 })
}

// CommitOf returns the commit that a ref or an object's id names, or "".
func (r Runner) CommitOf(name string) string {
	if name == "" {
		return ""
	}
	commit, _ := r.Text("rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	return commit
}

// TreeOf returns a commit's tree, or "".
func (r Runner) TreeOf(commit string) string {
	tree, _ := r.Text("rev-parse", commit+"^{tree}")
	return tree
}

// Holds reports whether a commit is another, or descends from it.
func (r Runner) Holds(commit, ancestor string) bool {
	return commit == ancestor || r.Do("merge-base", "--is-ancestor", ancestor, commit) == nil
}

// Attribute returns the value of one attribute for some paths.
func (r Runner) Attribute(name string, paths []string) (map[string]string, error) {
	out, err := r.Feed(strings.Join(paths, "\x00"), "check-attr", "-z", "--stdin", name)
	values := map[string]string{}
	for answer := range slices.Chunk(strings.Split(out, "\x00"), 3) {
		if len(answer) == 3 {
			values[answer[0]] = answer[2]
		}
	}
	return values, err
}

// TriesMerges reports whether a version of git has `merge-tree --stdin`, which came in 2.39.
func TriesMerges(version string) bool { return !olderThan(version, 2, 39) }

func olderThan(version string, leastMajor, leastMinor int) bool {
	var major, minor int
	_, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor)
	return err == nil && (major < leastMajor || major == leastMajor && minor < leastMinor)
}

// The oldest git that muster is tested with.
const (
	leastMajor = 2
	leastMinor = 34
)

// Version returns what git calls itself. It fails if git is missing or too old.
func Version() (string, error) {
	need := fmt.Sprintf("muster needs git %d.%d or later", leastMajor, leastMinor)
	out, err := exec.Command("git", "--version").Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", need, err)
	}
	version := text.Line(string(out))
	if olderThan(version, leastMajor, leastMinor) {
		return version, fmt.Errorf("%s, and this is %s", need, version)
	}
	return version, nil
}
