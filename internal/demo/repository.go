package demo

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"muster/internal/actor"
	"muster/internal/disk"
)

// shop returns the main worktree of the story's repository, which the first call makes.
func (p *player) shop() string {
	dir := filepath.Join(p.root, "src", "shop")
	if !disk.Stat(filepath.Join(dir, "go.mod")).Exists() {
		p.check(actor.Write(filepath.Join(dir, "go.mod"), "module shop\n"))
		p.edit(dir, "export/rows.go", "ID", "Customer", "Total", "Due")
		p.git(dir, "init")
		p.git(dir, "symbolic-ref", "HEAD", "refs/heads/main")
		// These stand in for the user's own, when they check or land something.
		p.check(actor.Append(filepath.Join(dir, ".git", "config"), `[user]
name = demo
email = demo@example.com
[core]
hooksPath = /dev/null
[commit]
gpgSign = false
[maintenance]
auto = false
[muster]
check = git diff --check
`))
		p.commit(dir, "Export invoices")
	}
	return dir
}

// worktree adds one with a commit of its own, which lists some fields in a file.
func (p *player) worktree(name, branch, file string, fields ...string) string {
	dir := filepath.Join(p.root, "src", name)
	p.git(p.shop(), "worktree", "add", "-b", branch, dir)
	p.edit(dir, file, fields...)
	p.commit(dir, "Add "+file)
	return dir
}

// edit writes a Go file that lists some fields.
func (p *player) edit(dir, file string, fields ...string) {
	var text strings.Builder
	fmt.Fprintf(&text, "package %s\n\n// Fields are written in this order.\nvar Fields = []string{\n", filepath.Dir(file))
	for _, field := range fields {
		fmt.Fprintf(&text, "\t%q,\n", field)
	}
	p.check(actor.Write(filepath.Join(dir, file), text.String()+"}\n"))
}

func (p *player) commit(dir, subject string) {
	p.git(dir, "add", ".")
	p.git(dir, "commit", "-m", subject)
}

// git runs without the user's settings, hooks and variables. Where there is no git, the cards are plain folders.
func (p *player) git(dir string, args ...string) {
	cmd := exec.Command("git", args...)
	if cmd.Err != nil {
		return
	}
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.root, "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		p.check(fmt.Errorf("make the demo's repository: %s (%w)", strings.TrimSpace(string(out)), err))
	}
}
