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

func TestARequestShowsEveryArgument(t *testing.T) {
	for _, c := range []struct{ tool, args, want string }{
		{"Bash", `{"command":"make\nship","dangerouslyDisableSandbox":true}`, "make\nship\n\ndangerouslyDisableSandbox: true"},
		{"Edit", `{"file_path":"/a","old_string":"x\ny","new_string":"z"}`, "/a\n- x\n- y\n+ z"},
		{"Write", `{"file_path":"/a","content":"z\n"}`, "/a\n+ z"},
		{"mcp__shop__buy", `{"plan":"gold","command":{"n":2}}`, "command: {\"n\":2}\nplan: gold"},
	} {
		if got := Request(c.tool, []byte(c.args)); got.Text != c.want {
			t.Errorf("%s: %q", c.tool, got.Text)
		}
	}
}

func TestAnEditKeepsWhatItLeavesAsContext(t *testing.T) {
	for args, want := range map[string]string{
		`{"file_path":"f","old_string":"a\nb\nc","new_string":"a\nB\nc"}`: "f\n  a\n- b\n+ B\n  c",
		`{"filePath":"f","oldString":"a\n","newString":"a\na\n"}`:         "f\n  a\n+ a",
		`{"file_path":"f","old_string":"a","new_string":""}`:              "f\n- a",
	} {
		if got := Request("Edit", []byte(args)).Text; got != want {
			t.Errorf("%s reads %q, want %q", args, got, want)
		}
	}
}
