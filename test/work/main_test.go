// Package work tests a person's own work: starting it, coming back to it, talking to its agent and landing it.
package work

import (
	"testing"

	"muster/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
