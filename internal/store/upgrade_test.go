package store

import (
	"os"
	"path/filepath"
	"testing"

	"muster/internal/board"
)

func TestOnlyARecordOfTheFirstReleaseGivesItsProviderEveryMember(t *testing.T) {
	for stored, want := range map[string]string{
		`{"id":"a","whole":true}`:             `{"id":"a","whole":true}`,
		`{"id":"a","private":null}`:           `null`,
		`{"id":"a","private":{"whole":true}}`: `{"whole":true}`,
	} {
		file := func(data string) string {
			path := filepath.Join(t.TempDir(), "record.json")
			if err := os.WriteFile(path, []byte(`{"version":1,"data":`+data+`}`), 0o600); err != nil {
				t.Fatal(err)
			}
			return path
		}
		if r, err := Read[board.Record](file(stored)); err != nil || string(r.Private) != want {
			t.Errorf("record %s: got %+v, %v", stored, r, err)
		}
		if o, err := Read[Observation](file(`{"record":` + stored + `}`)); err != nil || string(o.Record.Private) != want {
			t.Errorf("observation of %s: got %+v, %v", stored, o, err)
		}
	}
}
