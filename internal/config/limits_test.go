package config_test

import (
	"strings"
	"testing"

	"muster/internal/config"
	"muster/test/stage"
)

func TestAMistakeNeverLiftsALimit(t *testing.T) {
	const limit = "[delegation]\nmax_depth = 1\n"
	for text, complaint := range map[string]string{
		limit:                                    "",
		limit + "[sidebar]\nwidht = 30\n":        "",
		"ascii = 3\n" + limit:                    "",
		"[sidebar]\nside = \"top\"\n" + limit:    "",
		"[delegation]\nmax_dept = 1\n":           "max_dept",
		"[delegaton]\nmax_depth = 1\n":           "delegaton",
		"max_depth = 1\n":                        "max_depth",
		"[alerts]\nbell = true\nmax_depth = 1\n": "belongs under [delegation]",
		"[delegation]\nmax_depth = \"1\"\n":      "line 2",
		"[delegation]\nmax_depth = 0\n":          "at least 1",
		"[sidebar\n" + limit:                     "line 1",
	} {
		stage.New(t).Write(config.Path(), text)
		limits, err := config.ReadLimits().Get()
		if complaint == "" && (err != nil || limits.MaxDepth != 1) {
			t.Errorf("%q: got %+v, %v", text, limits, err)
		}
		if complaint != "" && (err == nil || !strings.Contains(err.Error(), complaint)) {
			t.Errorf("%q: got %+v, %v; want a complaint of %q", text, limits, err, complaint)
		}
	}
}
