// Package panes tests the dashboard, the sidebar, keys and alerts, in real tmux.
package panes

import (
	"testing"

	"muster/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
