//go:build e2e

package e2e

import (
	"os"

	"muster/test/e2e/script"
)

const (
	opencodeConfig = "~/.config/opencode/"
	opencodeModel  = "mock-model"
)

func opencodeDriver(prepare func(*Rig) object) driver {
	return driver{
		command:      "opencode",
		prepare:      prepare,
		settingsFile: opencodeConfig + "opencode.json",
		marshal:      marshalJSON,
		ready:        func(p *Pane) bool { return p.Shows(opencodeModel) },
		asking:       "Permission required",
		approveKey:   "Enter",
		quit:         "/exit",
	}
}

func prepareOpencode(r *Rig) object {
	for _, feature := range []string{"AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE"} {
		r.Env = append(r.Env, "OPENCODE_DISABLE_"+feature+"=1")
	}
	return object{
		"model":             "mock/" + opencodeModel,
		"autoupdate":        false,
		"share":             "disabled",
		"enabled_providers": []string{"mock"},
		// The last matching rule wins, and keys are written in sorted order.
		"permission": object{"bash": object{"*": "allow", script.ApprovalMark: "ask"}},
		"provider": object{"mock": object{
			"npm": "@ai-sdk/openai-compatible", "name": "Mock",
			"options": object{"baseURL": r.Model.URL + "/v1", "apiKey": "dummy"},
			"models":  object{opencodeModel: object{"name": opencodeModel, "limit": object{"context": 100000, "output": 4000}}},
		}},
	}
}

// prepareOpencode1 also makes the plugin package look installed. Otherwise any
// plugin makes opencode try to fetch it, which offline takes over a minute.
func prepareOpencode1(r *Rig) object {
	r.T.Helper()
	manifest := object{"dependencies": object{"@opencode-ai/plugin": "1.19.5"}}
	r.writeJSON(opencodeConfig+"package.json", manifest)
	r.writeJSON(opencodeConfig+"package-lock.json", object{"packages": object{"": manifest}})
	r.Check(os.Mkdir(r.Path(opencodeConfig+"node_modules"), 0o700))
	return prepareOpencode(r)
}
