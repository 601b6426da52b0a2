package review_test

import (
	"strings"
	"testing"

	"muster/internal/review"
)

const diff = `diff --git a/csv.go b/csv.go
--- a/csv.go
+++ b/csv.go
@@ -15,3 +15,3 @@ func export() {
 }
-	old
+	sixteen
 }
@@ -40,2 +40,3 @@
 }
+++ b/looks-like-a-heading
 }
diff --git "a/caf\303\251 x" "b/caf\303\251 x"
--- /dev/null
+++ "b/caf\303\251 x"
@@ -0,0 +1 @@
+only
\ No newline at end of file
`

const opening = "Comments on your changes:\n\n"

// under writes a comment below the first quoted line that ends so.
func under(end, comment string) string {
	return strings.Replace(review.New(diff).Quoted(), end+"\n", end+"\n"+comment+"\n", 1)
}

func TestEachCommentHasItsPlace(t *testing.T) {
	for name, c := range map[string]struct{ saved, want string }{
		"an added line":    {under("sixteen", "Round it."), "csv.go:16\n> sixteen\nRound it."},
		"a removed line":   {under("\told", "Keep it."), "csv.go:16 (removed)\n> old\nKeep it."},
		"several lines":    {under("sixteen", "\nOne.\n\n> mine\nTwo.\n"), "csv.go:16\n> sixteen\nOne.\n\n> mine\nTwo."},
		"a file":           {under("+++ b/csv.go", "Split it."), "csv.go\nSplit it."},
		"a second hunk":    {under("a-heading", "Odd."), "csv.go:41\n> ++ b/looks-like-a-heading\nOdd."},
		"the last line":    {under("end of file", "More."), "café x:1\n> only\nMore."},
		"above everything": {"Good.\n" + review.New(diff).Quoted(), "Good."},
		"quotes deleted":   {">  }\nWhich?\n> +++ b/looks-like-a-heading\n>  }\n", "csv.go:40\n> }\nWhich?"},
	} {
		for way, save := range map[string]*strings.Replacer{
			"as it was": strings.NewReplacer(), "with CRLF": strings.NewReplacer("\n", "\r\n"),
			"with tabs expanded": strings.NewReplacer("\t", "    "), "trimmed": strings.NewReplacer(" \n", "\n"),
			"with spaces at the ends": strings.NewReplacer("\n", "  \n"),
		} {
			if got := review.New(diff).Prompt(save.Replace(c.saved)); got != opening+c.want {
				t.Errorf("%s, saved %s, gives %q", name, way, got)
			}
		}
	}
}

func FuzzAnUntouchedReviewHasNoComments(f *testing.F) {
	f.Add(diff, "> +only\nMore.")
	f.Fuzz(func(t *testing.T, diff, saved string) {
		// A diff is shown with its control characters spelled out.
		r := review.New(strings.ReplaceAll(diff, "\r", ""))
		r.Prompt(saved)
		if got := r.Prompt(r.Quoted()); got != "" {
			t.Errorf("the prompt is %q", got)
		}
	})
}
