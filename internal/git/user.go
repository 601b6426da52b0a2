package git

import (
	"fmt"
	"os"
	"os/exec"
)

// User runs git as the user would at a shell: with their hooks, identity, signing and editor.
type User struct {
	// Terminal takes all that git prints.
	Terminal *os.File
	Env      []string
}

// Message is a commit's. Edit opens it in the user's editor first.
type Message struct {
	Text string
	Edit bool
}

// Run runs git in a folder. It is never killed, since it may be writing the user's files; their ctrl-c reaches it.
func (u User) Run(dir string, args ...string) error {
	cmd := exec.Command("git", args...)
	cmd.Dir = dir
	cmd.Env = append(WithoutRepository(cmd.Environ()), u.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, u.Terminal, u.Terminal
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("git %s failed in %s (%w)", args[0], dir, err)
	}
	return nil
}

// Commit commits the index.
func (u User) Commit(dir string, m Message) error {
	args := []string{"commit", "--message", m.Text}
	if m.Edit {
		args = append(args, "--edit")
	}
	return u.Run(dir, args...)
}
