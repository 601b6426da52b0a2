//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"muster/internal/detail"
	"muster/internal/provider/all"
	"muster/test/stage"
)

// longTurn starts a session whose transcript is one turn of about a size: the worst case, since its prompt is at the far end.
func (r rig) longTurn(size int) *stage.Agent {
	a := r.Agent(stage.Claude)
	a.Event("UserPromptSubmit", `"prompt":"Review the billing export"`)
	at := time.Now().UnixMilli()
	var text strings.Builder
	fmt.Fprintf(&text, `{"type":"user","timestamp":%d,"message":{"content":"Review the billing export"}}`+"\n", at)
	for n := 0; text.Len() < size; n++ {
		at += 1000
		fmt.Fprintf(&text, `{"type":"assistant","timestamp":%d,"message":{"content":[{"type":"tool_use","id":"c%d","name":"Bash",`+
			`"input":{"command":"go test ./pkg%[2]d"}}]}}`+"\n", at, n)
		fmt.Fprintf(&text, `{"type":"user","timestamp":%d,"message":{"content":[{"type":"tool_result","tool_use_id":"c%d",`+
			`"content":%q}]}}`+"\n", at, n, strings.Repeat("ok\n", 800))
	}
	a.Write(a.Files()+".jsonl", text.String()+row("It is ready."))
	return a
}

func BenchmarkDetail(b *testing.B) {
	r := newRig(b)
	reader := detail.Reader{Store: r.Store, Providers: all.Providers()}
	opening := func(a *stage.Agent) func(int) time.Duration {
		subject, err := reader.Find(r.Board(), a.Thread)
		r.Check(err)
		if d := reader.Read(subject); d.Prompt != "Review the billing export" || d.Result != "It is ready." || len(d.Calls) != 20 {
			b.Fatalf("%+v", d)
		}
		return func(int) time.Duration { return timed(func() { reader.Read(subject) }) }
	}
	show := func(a *stage.Agent) time.Duration {
		r.Run("muster", "show", a.Thread)
		return medians(21, func(int) time.Duration { return timed(func() { r.Run("muster", "show", a.Thread) }) })[0]
	}
	// Every command reads the whole board, so the small transcript is timed before the large one exists.
	small := r.longTurn(100 << 10)
	floor := show(small)
	large := r.longTurn(100 << 20)
	ratio(b, "muster show, 100 MB transcript", show(large), floor, 3)
	t := medians(201, opening(large), opening(small))
	ratio(b, "Reading a detail, 100 MB transcript", t[0], t[1], 3)
}
