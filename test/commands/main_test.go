// Package commands tests each command's output, and the manual's examples.
package commands

import (
	"testing"

	"muster/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
