package proc_test

import (
	"testing"

	"muster/internal/proc"
)

func TestWhichMachinesShareProcesses(t *testing.T) {
	here := proc.Machine{Host: "desk", System: "s", Boot: "b", Namespace: "n"}
	for name, test := range map[string]struct {
		recorded proc.Machine
		local    bool
	}{
		"none named":           {proc.Machine{}, true},
		"the same":             {here, true},
		"before a reboot":      {proc.Machine{Host: "desk", System: "s", Boot: "old", Namespace: "n"}, true},
		"before a new name":    {proc.Machine{Host: "dhcp-7", System: "s", Boot: "b", Namespace: "n"}, true},
		"a container":          {proc.Machine{Host: "desk", System: "s", Boot: "b", Namespace: "other"}, false},
		"before both":          {proc.Machine{Host: "dhcp-7", System: "s", Boot: "old", Namespace: "n"}, true},
		"before WSL restarted": {proc.Machine{Host: "desk", System: "s", Boot: "old", Namespace: "other"}, true},
		"one with no id":       {proc.Machine{Host: "node7", Boot: "other", Namespace: "n"}, false},
		"a namesake":           {proc.Machine{Host: "desk", System: "other", Boot: "other", Namespace: "n"}, false},
	} {
		if got := test.recorded.SharesProcesses(here); got != test.local {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
