//go:build e2e

package e2e

import (
	"os"
	"path/filepath"

	"muster/test/e2e/script"
)

// Pi comes with pi-subagents.
const Pi Agent = "pi"

const (
	piHome  = "~/.pi/agent/"
	piModel = "mock-model"
)

func piDriver() driver {
	return driver{
		command:      "pi",
		prepare:      preparePi,
		settingsFile: piHome + "settings.json",
		marshal:      marshalJSON,
		ready:        func(p *Pane) bool { return p.Shows(piModel) },
		// Pi asks nothing by itself. This is the dialog of an extension's ui.confirm.
		asking:     "→ Yes",
		approveKey: "Enter",
		quit:       "/quit",
	}
}

func preparePi(r *Rig) object {
	r.T.Helper()
	r.Env = append(r.Env, "PI_OFFLINE=1")
	r.linkRecentNode()
	r.writeJSON(piHome+"models.json", object{"providers": object{"mock": object{
		"baseUrl": r.Model.URL + "/v1", "api": "openai-completions", "apiKey": "dummy",
		"headers": object{"User-Agent": script.PiUserAgent},
		"models":  []object{{"id": piModel, "contextWindow": 100000}},
	}}})
	subagents, err := filepath.Abs(".agents/pi/node_modules/pi-subagents")
	r.Check(err)
	return object{"defaultProvider": "mock", "defaultModel": piModel, "packages": []string{subagents}}
}

// linkRecentNode prefers the Node.js that agents.sh installs where the machine's is too old.
func (r *Rig) linkRecentNode() {
	const node = ".agents/node/bin/node"
	_, notInstalled := os.Stat(node)
	_, notLinked := os.Lstat(filepath.Join(r.Bin, "node"))
	switch {
	case notLinked == nil:
	case notInstalled == nil:
		r.link("node", node)
	default:
		r.linkTool("node")
	}
}
