package view_test

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/board"
	"muster/view"
)

func formText(request board.OpenRequest, width int) []string {
	lines := view.NewTheme(false).FormLines(view.Form{Ask: board.Ask{Key: "k", OpenRequest: request.Harmless()}}, width)
	return strings.Split(ansi.Strip(strings.Join(lines, "\n")), "\n")
}

func TestAFormSpellsOutWhatCannotBeSeen(t *testing.T) {
	for text, want := range map[string]string{
		"a\u202eb": `a\u202eb`, "a\x1b[8mb": `a\x1b[8mb`, "a\rb": `a\rb`, "a\u200db": `a\u200db`, "a\u00a0b": `a\u00a0b`,
		"a\u3164b": `a\u3164b`, "a\u2800b": `a\u2800b`, "a\U000e0041b": `a\U000e0041b`, "a\\ \nb": `a\\x20`,
		"```sh hidden\n```": "sh hidden", "café 日本": "café 日本",
	} {
		for _, request := range []board.OpenRequest{
			{Text: text}, {Plan: text}, {Questions: []board.Question{{Text: text}}},
			{Questions: []board.Question{{Options: []board.Option{{Label: text}}}}},
		} {
			if got := strings.Join(formText(request, 40), "\n"); !strings.Contains(got, want) {
				t.Errorf("%+v lacks %s:\n%s", request, want, got)
			}
		}
	}
}

func TestACommandCanBeReadBackAtAnyWidth(t *testing.T) {
	command := "rm -rf /tmp/a/very/long/path/that/breaks / tmp --no-preserve-root 日本語のファイル名\n  echo 'two   blanks' && make"
	for width := 16; width < 60; width++ {
		var read strings.Builder
		for _, text := range formText(board.OpenRequest{Text: command}, width)[2:] {
			if start, begins := strings.CutPrefix(text, " › "); begins {
				read.WriteString("\n" + start)
			} else {
				read.WriteString(strings.TrimPrefix(text, "   "))
			}
		}
		if read.String() != "\n"+command {
			t.Errorf("at %d columns it reads as %q", width, read.String())
		}
	}
}

func TestOnlyAnEditIsColoured(t *testing.T) {
	for text, want := range map[string]bool{
		"a.go\n  kept\n- old": true, "a.go\n@@ -1 +1 @@\n-old": true, "ls \\\n-l": false, "cat <<END\nlist\n- item": false,
	} {
		lines := view.NewTheme(false).FormLines(view.Form{Ask: board.Ask{Key: "k", OpenRequest: board.OpenRequest{Text: text}}}, 40)
		if red := strings.Contains(lines[len(lines)-1], "\x1b[31m"); red != want {
			t.Errorf("%q: red is %v", text, red)
		}
	}
}

func TestWhatIsTypedIsSpelledOutToo(t *testing.T) {
	if got := view.NewTheme(false).FormInput("Reason", "a\u202eb", 0, 40); !strings.Contains(got[0], `a\u202eb`) {
		t.Errorf("%q", got)
	}
}

func TestTheCursorStaysInSight(t *testing.T) {
	typed := "start " + strings.Repeat("word ", 100) + "end"
	for afterCursor, want := range map[int]string{0: "end_", 1: "en_d", len(typed) - 2: "st_art"} {
		lines := view.NewTheme(false).FormInput("Reason", typed, afterCursor, 40)
		if got := ansi.Strip(strings.Join(lines, "\n")); len(lines) != 4 || !strings.Contains(got, want) {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
}
