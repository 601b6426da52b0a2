package disk_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"muster/internal/disk"
	"muster/test/stage"
)

// collect returns a reader that adds each line to lines, and "restart " when it has to start again.
func collect(lines *[]string) disk.Reader {
	return disk.Reader{
		Restart: func() { *lines = append(*lines, "restart ") },
		Line: func(line []byte) bool {
			*lines = append(*lines, string(line))
			return true
		},
	}
}

func TestAnyChunksGiveTheSameLines(t *testing.T) {
	stage.Seed(t)
	s := stage.New(t)
	length := rapid.SampledFrom([]int{0, 1, 7, 4095, 4096, 70_000})
	line := rapid.Map(length, func(n int) string { return strings.Repeat("ab", n)[:n] })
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
			s.Check(forward.Forward(path, collect(&inOrder)))
			s.Check(backward.Backward(path, collect(&news)))
			newestFirst = append(news, newestFirst...)
		}
		slices.Reverse(newestFirst)
		if !slices.Equal(inOrder, want) || !slices.Equal(newestFirst, want) {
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
		var lines []string
		s.Check(tail.Forward(path, collect(&lines)))
		if got := strings.Join(lines, ""); got != step.want {
			t.Errorf("read %q, want %q", got, step.want)
		}
	}
}
