package pi

import (
	"strings"
	"testing"
	"unicode"

	"muster/internal/text"
)

func FuzzChildAnswer(f *testing.F) {
	f.Add(`{"message":{"role":"assistant","content":[{"text":"\u001b[31mred"}],"usage":{"input":-1,"cost":{"total":1e300}}}}`)
	f.Fuzz(func(t *testing.T, line string) {
		words, usage := childAnswer([]byte(line))
		if strings.ContainsFunc(words, unicode.IsControl) || len([]rune(words)) > text.LineLimit || usage.Tokens < 0 || usage.CostUSD < 0 {
			t.Errorf("%q, %+v", words, usage)
		}
	})
}
