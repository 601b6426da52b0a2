package board_test

import (
	"testing"

	"muster/internal/board"
)

func TestWhichMachinesShareProcesses(t *testing.T) {
	here := board.Machine{Host: "desk", System: "s", Boot: "b", Namespace: "n"}
	for name, test := range map[string]struct {
		recorded board.Machine
		local    bool
	}{
		"none named":           {board.Machine{}, true},
		"the same":             {here, true},
		"before a reboot":      {board.Machine{Host: "desk", System: "s", Boot: "old", Namespace: "n"}, true},
		"before a new name":    {board.Machine{Host: "dhcp-7", System: "s", Boot: "b", Namespace: "n"}, true},
		"a container":          {board.Machine{Host: "desk", System: "s", Boot: "b", Namespace: "other"}, false},
		"a clone of the image": {board.Machine{Host: "node7", System: "s", Boot: "other", Namespace: "n"}, false},
		"a namesake":           {board.Machine{Host: "desk", System: "other", Boot: "other", Namespace: "n"}, false},
	} {
		if got := test.recorded.SharesProcesses(here); got != test.local {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
