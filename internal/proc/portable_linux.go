//go:build portable

package proc

import (
	"os"
	"path/filepath"
	"slices"
)

// hidesEnvironment imitates macOS, which shows none for its own programs.
func hidesEnvironment(pid int) bool {
	program, _ := os.Readlink(procPath(pid, "exe"))
	return slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}, filepath.Dir(program))
}
