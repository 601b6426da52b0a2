package view

import (
	"strings"
	"testing"
)

func TestPatchHasNoEscapesButItsColours(t *testing.T) {
	const patch = "diff --git a/f b/f\n--- a/f\n@@ -1 +1 @@\n-old\r\n+\x1b]0;hidden \u202e\u009b\x7f\xff\n same\n"
	for colour, want := range map[bool]string{
		false: "diff --git a/f b/f\n--- a/f\n@@ -1 +1 @@\n-old^M\n+^[]0;hidden <U+202E><U+009B>^?\ufffd\n same\n",
		true: "\x1b[1mdiff --git a/f b/f\x1b[m\n\x1b[1m--- a/f\x1b[m\n\x1b[36m@@ -1 +1 @@\x1b[m\n\x1b[31m-old^M\x1b[m\n" +
			"\x1b[32m+^[]0;hidden <U+202E><U+009B>^?\ufffd\x1b[m\n same\n",
	} {
		var out strings.Builder
		w := PatchWriter{Out: &out, Colour: colour}
		for i := range len(patch) {
			_, _ = w.Write([]byte{patch[i]})
		}
		if got := out.String(); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}
