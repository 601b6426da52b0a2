// Package delegation tests delegating, through the tools and the commands.
package delegation

import (
	"testing"

	"muster/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
