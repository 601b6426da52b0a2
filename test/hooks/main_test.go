// Package hooks tests hooks, and what they leave on this machine and others.
package hooks

import (
	"testing"

	"muster/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
