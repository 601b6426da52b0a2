package toolcall

import "testing"

func TestAPlanIsNamedByItsFirstHeading(t *testing.T) {
	for plan, want := range map[string]string{
		"Some words first.\r\n\r\n## Add export\r\n# Later": "Plan: Add export",
		"```sh\n# a comment\n```\n# Plan: Add export":       "Plan: Add export",
		"#12 is fixed\nby this":                             "Plan: #12 is fixed by this",
	} {
		if got := (Input{Plan: plan}).Permission("ExitPlanMode", ""); got != want {
			t.Errorf("%q gives %q, want %q", plan, got, want)
		}
	}
	if got := (Input{Plan: "gold"}).Permission("mcp__billing__upgrade", ""); got != "Allow: upgrade" {
		t.Errorf("a server's tool gives %q", got)
	}
}
