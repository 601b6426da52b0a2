package provider_test

import (
	"os"
	"strings"
	"testing"

	"muster/internal/provider"
	"muster/internal/provider/all"
)

func has[T any](p provider.Provider) bool {
	_, able := p.(T)
	return able
}

func hasEither[A, B any](p provider.Provider) bool { return has[A](p) || has[B](p) }

func editHasShell(p provider.Provider) bool {
	return p != nil && all.Providers().EditHasShell(p.Name())
}

// abilityTable writes what works for each agent, as its interfaces have it. The generic hook has no provider, and so none of them.
func abilityTable() string {
	providers := append(all.Providers(), nil)
	table := "| |"
	for _, name := range all.Providers().Names() {
		table += " `" + string(name) + "` |"
	}
	table += " [Any other](#any-other-agent) |\n|---|" + strings.Repeat("---|", len(providers)) + "\n"
	for _, ability := range []struct {
		name  string
		works func(provider.Provider) bool
	}{
		{"`muster install` sets it up", has[provider.Installer]},
		{"Has a row without hooks", has[provider.Discoverable]},
		{"Its own workflows are groups", has[provider.RunKeeper]},
		{"[Detail](detail.md) shows its conversation", hasEither[provider.Transcriber, provider.Reporter]},
		{"`a` [answers](answering.md) it", hasEither[provider.Answerer, provider.Holder]},
		{"Takes [delegated](delegation.md) tasks", has[provider.Child]},
		{"Has a shell at `edit` access", editHasShell},
		{"`task open` resumes its conversation", has[provider.Resumer]},
		{"Delegates", func(p provider.Provider) bool { return has[provider.Parent](p) && has[provider.Registrar](p) }},
		{"Is [woken](#waking-a-parent) when its tasks end", hasEither[provider.Listener, provider.Messenger]},
	} {
		table += "| " + ability.name + " |"
		for _, p := range providers {
			if ability.works(p) {
				table += " yes |"
			} else {
				table += " no |"
			}
		}
		table += "\n"
	}
	return table
}

func TestTheDocsSayWhatWorksForEachAgent(t *testing.T) {
	page, err := os.ReadFile("../../docs/providers.md")
	if err != nil {
		t.Fatal(err)
	}
	if table := abilityTable(); !strings.Contains(string(page), "\n\n"+table+"\n") {
		t.Errorf("the table in docs/providers.md should be:\n%s", table)
	}
}
