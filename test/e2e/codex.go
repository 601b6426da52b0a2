//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

func codexDriver() driver {
	return driver{
		command:      "codex",
		prepare:      prepareCodex,
		settingsFile: "~/.codex/config.toml",
		marshal:      func(settings object) (string, error) { return marshalTOML(nil, settings) },
		ready:        codexReady,
		asking:       "Would you like to",
		approveKey:   "y",
		quit:         "/quit",
	}
}

func prepareCodex(r *Rig) object {
	r.T.Helper()
	r.linkRecentNode() // for the npm launcher
	r.Env = append(r.Env, "MOCK_KEY=dummy")
	return object{
		"model":                       "gpt-6.1-sol",
		"model_provider":              "mock",
		"check_for_update_on_startup": false,
		"analytics":                   object{"enabled": false},
		"feedback":                    object{"enabled": false},
		"features":                    object{"daemon_updates": false, "apps": false, "plugins": false, "api_key_model_discovery": false},
		// HOME lies under /tmp, and should be as unwritable as a real one.
		"sandbox_workspace_write": object{"exclude_slash_tmp": true},
		"projects":                object{r.Repo: object{"trust_level": "trusted"}},
		"model_providers": object{"mock": object{
			"name": "mock", "base_url": r.Model.URL + "/v1", "wire_api": "responses", "env_key": "MOCK_KEY",
			"request_max_retries": 0, "stream_max_retries": 1,
		}},
	}
}

func codexReady(p *Pane) bool {
	const review = "Hooks need review"
	if p.Shows(review) {
		time.Sleep(keyPause)
		p.Keys("2", "Enter") // trust all
		p.WaitGone(review)
	}
	// The input box is drawn before the daemon is up and the review appears.
	// The title is set only after both.
	return p.Format("#{pane_title}") != p.Format("#{host}") && p.Shows("Ask Codex")
}

// marshalTOML writes a table under its header, then the tables inside it. JSON's
// strings, numbers, booleans and lists of them are valid TOML as they stand.
func marshalTOML(path []string, table object) (string, error) {
	bare := regexp.MustCompile(`^[\w-]+$`)
	var values, tables string
	for _, key := range slices.Sorted(maps.Keys(table)) {
		value := table[key]
		if !bare.MatchString(key) {
			key = strconv.Quote(key)
		}
		if inner, ok := value.(object); ok {
			text, err := marshalTOML(slices.Concat(path, []string{key}), inner)
			if err != nil {
				return "", err
			}
			tables += text
			continue
		}
		text, err := json.Marshal(value)
		if err != nil {
			return "", err
		}
		values += fmt.Sprintf("%s = %s\n", key, text)
	}
	if len(path) > 0 && values != "" {
		values = fmt.Sprintf("\n[%s]\n%s", strings.Join(path, "."), values)
	}
	return values + tables, nil
}
