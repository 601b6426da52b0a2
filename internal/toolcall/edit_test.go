package toolcall_test

import (
	"testing"

	"muster/internal/toolcall"
)

func TestAnEditKeepsWhatItLeavesAsContext(t *testing.T) {
	for args, want := range map[string]string{
		`{"file_path":"f","old_string":"a\nb\nc","new_string":"a\nB\nc"}`: "f\n  a\n- b\n+ B\n  c",
		`{"filePath":"f","oldString":"a\n","newString":"a\na\n"}`:         "f\n  a\n+ a",
		`{"file_path":"f","old_string":"a","new_string":""}`:              "f\n- a",
	} {
		if got := toolcall.Request("Edit", []byte(args)).Text; got != want {
			t.Errorf("%s reads %q, want %q", args, got, want)
		}
	}
}
