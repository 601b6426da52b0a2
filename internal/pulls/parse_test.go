package pulls

import (
	"strings"
	"testing"
	"unicode"
)

func FuzzPullRequests(f *testing.F) {
	f.Add([]byte(`[{"number":7,"url":"\u001b[2J","state":"OPEN","reviewDecision":"APPROVED","statusCheckRollup":[
		{"name":"a\nb","status":"COMPLETED","conclusion":"FAILURE","detailsUrl":"u"},{"context":"c","state":"PENDING"}]}]`))
	f.Fuzz(func(t *testing.T, out []byte) {
		requests, _ := parse(out, "branch")
		for _, r := range requests {
			shown := r.URL + string(r.State) + string(r.Review)
			for _, run := range r.Runs {
				shown += run.Name + run.URL
			}
			if strings.ContainsFunc(shown, unicode.IsControl) || (r.Checks == "") != (len(r.Runs) == 0) {
				t.Errorf("it reads as %+v", r)
			}
		}
	})
}
