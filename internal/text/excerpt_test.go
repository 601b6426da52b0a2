package text_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"muster/internal/text"
)

func TestProseHasNoMarkdown(t *testing.T) {
	for markdown, want := range map[string]string{
		"## Summary\r\n\r\n- **Fixed** `a_b`\r\n* see [the docs](https://x.y/z)": "Summary: Fixed a_b. see the docs.",
		"> *Note*: ~~old~~ __new__ ![a chart](c.png)\n\n---\nDone":               "Note: old new a chart Done",
		"Run:\n```sh\n# all\nls **/*.go `pwd`\n```\nThen ***stop***.":            "Run: # all ls **/*.go `pwd` Then stop.",
		"| Test | Result |\n|---|:-:|\n| JPY | fails |":                          "Test, Result. JPY, fails.",
		"**`go vet` passes**, `**kwargs` too\\_ 这是**重点**内容":                      "go vet passes, **kwargs too_ 这是重点内容",
	} {
		if got := text.Prose(markdown); got != want {
			t.Errorf("%q gives %q, want %q", markdown, got, want)
		}
	}
	for _, content := range []string{
		"snake_case_name and __init__.py", "2*3*4 and a * b * c", "src/*/*.go, *.md and *.txt",
		"#12 at ~/a and ~/b", "f[i](x) has a ` in it", "-1",
	} {
		if got := text.Prose(content); got != content {
			t.Errorf("%q became %q", content, got)
		}
	}
}

func TestALongTextKeepsBothEnds(t *testing.T) {
	for _, filler := range []string{"word ", "探", " ", "\n```\nx\n```\n"} {
		for _, count := range []int{1, 100, 1500, 100_000} {
			content := "cd infra " + strings.Repeat(filler, count) + " terraform apply -auto-approve\n"
			for _, got := range []string{text.Excerpt(content), text.Prose(content)} {
				if !strings.HasPrefix(got, "cd infra") || !strings.HasSuffix(got, " terraform apply -auto-approve") {
					t.Errorf("%d of %q give %q", count, filler, got)
				}
			}
		}
	}
}

// Text is applied again to what is drawn or crosses to another host, and must not take the end off.
func TestTextLeavesAnExcerptAsItIs(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"*", "**", "_", "`", "```", "\n", "[", "](", ")", "|", "# ", "- ", " ", "\\",
		"\x1b[31m", "\u202e", "\xff", "探", strings.Repeat("long ", 30),
	})
	rapid.Check(t, func(t *rapid.T) {
		content := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		for _, got := range []string{text.Excerpt(content), text.Prose(content)} {
			if again := text.Line(got); again != got {
				t.Fatalf("%q becomes %q", got, again)
			}
		}
	})
}
