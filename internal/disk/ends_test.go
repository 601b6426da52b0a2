package disk

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestLastLinesAreWholeWhereverAReadEnds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	path := t.TempDir() + "/lines"
	for range 30 {
		var want, got []string
		for n := range 12 {
			lengths := []int{1, maxBuffer - 1, maxBuffer, 1 + random.IntN(3*maxBuffer)}
			want = append(want, strings.Repeat(string(rune('a'+n)), lengths[random.IntN(len(lengths))]))
		}
		if err := os.WriteFile(path, []byte(strings.Join(want, "\n")+strings.Repeat("\n", random.IntN(2))), 0o600); err != nil {
			t.Fatal(err)
		}
		cut, err := LastLines(path, MaxLine, func(line []byte) bool {
			got = append(got, string(line))
			return true
		})
		slices.Reverse(got)
		if cut || err != nil || !slices.Equal(got, want) {
			t.Fatalf("%d lines, cut %t, %v", len(got), cut, err)
		}
	}
}
