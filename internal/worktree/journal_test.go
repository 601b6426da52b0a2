package worktree

import (
	"encoding/json"
	"testing"
)

func TestAJournalKeepsAPathThatIsNotUTF8(t *testing.T) {
	want := step{Path: "caf\xe9.txt", Adds: true, Deletes: true, Written: version{Size: 3, Modified: 4}}
	data, err := json.Marshal(journal{Steps: []step{want}})
	if err != nil {
		t.Fatal(err)
	}
	var got journal
	if err := json.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}
	if len(got.Steps) != 1 || got.Steps[0] != want {
		t.Errorf("got %+v, want %+v", got.Steps, want)
	}
}
