//go:build e2e

package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// killAll ends the rig's processes. Codex's daemon and opencode's service leave
// their process trees, but not their HOME; /proc shows only this run.
func (r *Rig) killAll() {
	r.Until("the rig's processes end", func() bool {
		pids := r.processes()
		for _, pid := range pids {
			if err := syscall.Kill(pid, syscall.SIGKILL); !errors.Is(err, syscall.ESRCH) {
				r.Check(err)
			}
		}
		return len(pids) == 0
	})
}

func (r *Rig) processes() []int {
	entries, err := os.ReadDir("/proc")
	r.Check(err)
	var pids []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		environ, err := os.ReadFile(filepath.Join("/proc", entry.Name(), "environ"))
		if err == nil && slices.Contains(strings.Split(string(environ), "\x00"), "HOME="+r.Home) {
			pids = append(pids, pid)
		}
	}
	return pids
}
