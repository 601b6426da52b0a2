// Package worktrees tests tasks' worktrees, from their start until they are applied and cleaned.
package worktrees

import (
	"testing"

	"muster/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
