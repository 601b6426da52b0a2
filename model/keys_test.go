package model_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"muster/model"
)

func TestTheManualListsTheKeyTable(t *testing.T) {
	table := "| To | Key | Does |\n|---|---|---|\n"
	for _, group := range model.Keys() {
		title := group.Title + " "
		for _, b := range group.Keys {
			table += fmt.Sprintf("| %s| `%s` | %s |\n", title, strings.ReplaceAll(b.Help().Key, " ", "` `"), b.Help().Desc)
			title = ""
		}
	}
	manual, err := os.ReadFile("../docs/dashboard.md")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(manual), table+"\n") {
		t.Errorf("docs/dashboard.md should hold:\n%s", table)
	}
}
