package claude

import (
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/text"
)

func TestARecordDoesNotTakeTheEndOffAResult(t *testing.T) {
	result := "I checked it. " + strings.Repeat("All is well here. ", 40) + "Two tests fail."
	for want, entry := range map[string]RecordEntry{
		"Two tests fail.": {Result: result[:400]},
		"Another result.": {Result: "Another result."},
		"API Error: 529":  {Result: result[:400], Error: "API Error: 529"},
	} {
		agent := board.Agent{Preview: text.Prose(result)}
		if entry.Correct(&agent); !strings.HasSuffix(agent.Preview, want) {
			t.Errorf("the preview is %q, and should end in %q", agent.Preview, want)
		}
	}
}
