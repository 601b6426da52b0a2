package pi

import (
	"bytes"

	"muster/internal/lenient"
	"muster/internal/provider"
)

// countLine counts an answer, or a summary that Pi asked for. Events would miss those from before the thread was resumed.
// What a subagent spent is its own.
func countLine(t *provider.Tally, line []byte) {
	if !bytes.Contains(line, []byte(`"usage"`)) {
		return
	}
	row, _ := lenient.Decode[transcriptRow](line)
	t.Usage = t.Usage.Plus(row.Usage.usage())
	if row.Message.Role == "assistant" {
		t.Usage = t.Usage.Plus(row.Message.Usage.usage())
	}
}
