package toolcall

import "testing"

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
