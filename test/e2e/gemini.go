//go:build e2e

package e2e

// Gemini is Gemini CLI.
const Gemini Agent = "gemini"

const (
	geminiHome  = "~/.gemini/"
	geminiModel = "gemini-3.8-flash"
)

func geminiDriver() driver {
	return driver{
		command:      "gemini",
		prepare:      prepareGemini,
		settingsFile: geminiHome + "settings.json",
		marshal:      marshalJSON,
		ready:        func(p *Pane) bool { return p.Shows("Type your message") },
		asking:       "Allow once",
		approveKey:   "Enter",
		quit:         "/quit",
	}
}

func prepareGemini(r *Rig) object {
	r.T.Helper()
	r.Env = append(r.Env, "GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL="+r.Model.URL)
	r.linkRecentNode()
	r.writeJSON(geminiHome+"trustedFolders.json", object{r.Repo: "TRUST_FOLDER"})
	return object{
		"security": object{"auth": object{"selectedType": "gemini-api-key"}},
		"model":    object{"name": geminiModel},
		"general":  object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"privacy":  object{"usageStatisticsEnabled": false},
	}
}
