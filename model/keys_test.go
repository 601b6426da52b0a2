package model_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"muster/model"
)

func TestTheManualListsTheKeyTable(t *testing.T) {
	table := "| Key | Does |\n|---|---|\n"
	for _, b := range model.Keys() {
		table += fmt.Sprintf("| `%s` | %s |\n", strings.ReplaceAll(b.Help().Key, " ", "` `"), b.Help().Desc)
	}
	manual, err := os.ReadFile("../docs/dashboard.md")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(manual), table+"\n") {
		t.Errorf("docs/dashboard.md should hold:\n%s", table)
	}
}
