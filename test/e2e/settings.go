//go:build e2e

package e2e

import "encoding/json"

type object = map[string]any

// Configure changes an agent's user settings by a JSON merge patch: objects
// merge, null deletes, and anything else replaces. Codex's are then written as
// TOML. It rewrites the whole file, so call it before anything else edits that.
func (r *Rig) Configure(agent Agent, patch string) {
	r.T.Helper()
	if r.settings[agent] == nil {
		r.T.Fatalf("%s was not passed to New", agent)
	}
	var changes object
	r.Check(json.Unmarshal([]byte(patch), &changes))
	merge(r.settings[agent], changes)
	r.saveSettings(agent)
}

func (r *Rig) saveSettings(agent Agent) {
	r.T.Helper()
	d := r.driver(agent)
	text, err := d.marshal(r.settings[agent])
	r.Check(err)
	r.WriteFile(d.settingsFile, text)
}

func merge(into, changes object) {
	for key, value := range changes {
		switch value := value.(type) {
		case nil:
			delete(into, key)
		case object:
			inner, ok := into[key].(object)
			if !ok {
				inner = object{}
				into[key] = inner
			}
			merge(inner, value)
		default:
			into[key] = value
		}
	}
}

func marshalJSON(settings object) (string, error) {
	text, err := json.MarshalIndent(settings, "", "  ")
	return string(text) + "\n", err
}

func (r *Rig) writeJSON(name string, value object) {
	r.T.Helper()
	text, err := marshalJSON(value)
	r.Check(err)
	r.WriteFile(name, text)
}
