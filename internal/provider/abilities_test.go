package provider_test

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/exp/golden"

	"muster/internal/provider"
	"muster/internal/provider/all"
	"muster/test/stage"
)

func editHasShell(p *provider.Spec) bool {
	return all.Providers().EditHasShell(p.Name)
}

// abilityTable writes what works for each agent, as its spec has it. The generic hook has no provider, and so none of them.
func abilityTable() string {
	providers := append(all.Providers(), &provider.Spec{})
	table := "| |"
	for _, name := range all.Providers().Names() {
		table += " `" + string(name) + "` |"
	}
	table += " [Any other](#any-other-agent) |\n|---|" + strings.Repeat("---|", len(providers)) + "\n"
	for _, ability := range []struct {
		name  string
		works func(*provider.Spec) bool
	}{
		{"`muster install` sets it up", func(p *provider.Spec) bool { return p.Installer != nil }},
		{"Has a row without hooks", func(p *provider.Spec) bool { return p.NewDiscovery != nil }},
		{"Its own workflows are groups", func(p *provider.Spec) bool { return p.Runs != nil }},
		{"[Detail](detail.md) shows its conversation", func(p *provider.Spec) bool { return p.Transcript != nil || p.Report != nil }},
		{"`a` [answers](answering.md) it", func(p *provider.Spec) bool { return p.Answerer != nil || p.Holder != nil }},
		{"Takes [delegated](delegation.md) tasks", func(p *provider.Spec) bool { return p.Child != nil }},
		{"Has a shell at `edit` access", editHasShell},
		{"`task open` resumes its conversation", func(p *provider.Spec) bool { return p.ResumeArgs != nil }},
		{"Delegates", func(p *provider.Spec) bool { return p.Delegator != nil && p.Registrar != nil }},
		{"Is [woken](#waking-a-parent) when its tasks end", func(p *provider.Spec) bool { return p.Listener != nil || p.Messenger != nil }},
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

// A misspelt method does not compile. This catches an ability or a name that is left out of a spec.
func TestEachSpecKeepsItsAbilities(t *testing.T) {
	stage.New(t) // Gemini's ParentVariables depend on the environment.
	var specs strings.Builder
	for _, p := range all.Providers() {
		fmt.Fprintln(&specs, p.Name)
		for field, value := range reflect.ValueOf(*p).Fields() {
			switch constant := value.Interface().(type) {
			case string, []string, time.Duration:
				if !value.IsZero() {
					fmt.Fprintf(&specs, "\t%s: %v\n", field.Name, constant)
				}
			default:
				if !value.IsZero() {
					fmt.Fprintf(&specs, "\t%s\n", field.Name)
				}
			}
		}
	}
	golden.RequireEqual(t, specs.String())
}
