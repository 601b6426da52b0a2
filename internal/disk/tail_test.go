package disk_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"muster/internal/disk"
	"muster/internal/stage"
)

func TestAnyChunksGiveTheSameLines(t *testing.T) {
	stage.Seed(t)
	s := stage.New(t)
	line := rapid.Map(rapid.SampledFrom([]int{0, 1, 7, 4095, 4096, 70_000}), func(n int) string { return strings.Repeat("ab", n)[:n] })
	rapid.Check(t, func(t *rapid.T) {
		path := s.Root + "/lines"
		s.Write(path, "")
		want := rapid.SliceOfN(line, 1, 8).Draw(t, "lines")
		var forward, backward disk.Tail
		var inOrder, newestFirst []string
		for rest := strings.Join(want, "\n") + "\nhalf a line"; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "chunk")
			s.Append(path, rest[:n])
			rest = rest[n:]
			var news []string
			s.Check(forward.Forward(path, disk.Reader{Line: func(l []byte) bool { inOrder = append(inOrder, string(l)); return true }}))
			s.Check(backward.Backward(path, disk.Reader{Line: func(l []byte) bool { news = append(news, string(l)); return true }}))
			newestFirst = append(news, newestFirst...)
		}
		if slices.Reverse(newestFirst); !slices.Equal(inOrder, want) || !slices.Equal(newestFirst, want) {
			t.Fatalf("read %d lines forward and %d backward, of %d", len(inOrder), len(newestFirst), len(want))
		}
	})
}

func TestOnlyNewBytesAreReadUnlessTheFileIsAnother(t *testing.T) {
	s := stage.New(t)
	path := s.Root + "/lines"
	var tail disk.Tail
	for _, step := range []struct {
		change func()
		want   string
	}{
		{func() { s.Write(path, "a\nb\n") }, "ab"},
		{func() {}, ""},
		{func() { s.Append(path, "c\n") }, "c"},
		{func() { s.Write(path, "d\n") }, "restart d"},
		{func() { s.Write(path, "e\nf\n") }, "restart ef"},
		{func() { s.Write(path+"2", "e\nf\ng\n"); s.Check(os.Rename(path+"2", path)) }, "restart efg"},
		{func() { tail.Offset = -1; s.Append(path, "h\n") }, "restart efgh"},
	} {
		step.change()
		got := ""
		s.Check(tail.Forward(path, disk.Reader{Restart: func() { got = "restart " }, Line: func(l []byte) bool { got += string(l); return true }}))
		if got != step.want {
			t.Errorf("read %q, want %q", got, step.want)
		}
	}
}
