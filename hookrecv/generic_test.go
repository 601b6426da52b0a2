package hookrecv

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
)

// FuzzGeneric folds each line, as a payload of the generic hook, into one record.
func FuzzGeneric(f *testing.F) {
	f.Add([]byte(`{"provider":"aider","state":"working","thread":"t","cwd":"/a","title":"Fix\u001b[2J it","model":"m"}` + "\n" +
		`{"provider":"aider","state":"blocked","preview":"rm?\u0007"}` + "\n" +
		`{"provider":"aider","state":"waiting","thread":"u"}` + "\n" +
		`{"provider":"aider","state":"failed"}`))
	f.Add([]byte(`{"provider":"../a","state":"done"}` + "\n" + `{"provider":"a","state":"done","thread":"../t","pid":1.5}`))
	recorder := Recorder{Store: store.Store{Root: f.TempDir()}}
	f.Fuzz(func(t *testing.T, payloads []byte) {
		var record session.Record
		for payload := range bytes.Lines(payloads) {
			origin, events, err := recorder.readStatement(payload, time.Now())
			if err != nil {
				continue
			}
			e := events[0]
			if !text.SafeID(string(origin.Provider)) || e.Thread != "" && !text.SafeID(e.Thread) {
				t.Fatalf("provider %q, thread %q", origin.Provider, e.Thread)
			}
			if strings.ContainsAny(e.Title+e.Model+e.Text, "\x00\a\b\n\r\x1b\u009b") {
				t.Fatalf("%+v", e)
			}
			foldStatement(&record, e)
			if asks := len(record.Requests) > 0; asks != e.State.NeedsUser() {
				t.Fatalf("%s leaves the requests %+v", e.State, record.Requests)
			}
		}
		if _, err := json.Marshal(record); err != nil {
			t.Fatal(err)
		}
	})
}
