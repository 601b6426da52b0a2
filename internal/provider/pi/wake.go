package pi

import (
	"encoding/json"

	"muster/internal/lenient"
	"muster/internal/proc"
	"muster/internal/text"
)

// Listening implements provider.Listener. Pi erases its arguments, so the extension says how it was started.
func (Provider) Listening(payload []byte, _ proc.Info) string {
	type request struct {
		Thread string `json:"thread"`
		Mode   string `json:"mode"`
	}
	asked, _ := lenient.Decode[request](payload)
	if asked.Mode != "tui" {
		return ""
	}
	return text.Line(asked.Thread)
}

// BellReply implements provider.Listener.
func (Provider) BellReply(_ []byte, _, bell string) ([]byte, error) {
	return json.Marshal(map[string]string{"bell": bell})
}
