package gemini

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"muster/internal/confedit"
	"muster/internal/disk"
	"muster/internal/provider"
)

const (
	trustRule = "Gemini CLI runs no hook in an untrusted folder, so a session there has no row"
	distrust  = "DO_NOT_TRUST"
)

// checkTrust is doctor's lines on the folders in which the hooks run.
func (p Provider) checkTrust(settings *confedit.Document) []provider.Finding {
	if settings.At("security", "folderTrust", "enabled").IsFalse() || os.Getenv("GEMINI_CLI_TRUST_WORKSPACE") == "true" {
		return []provider.Finding{provider.Fine.Finding("every folder is trusted, so its hooks run everywhere")}
	}
	path := cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(p.Home().Dir(), "trustedFolders.json"))
	rules, err := confedit.ReadDocument(path, true)
	if err != nil {
		return []provider.Finding{provider.Advice.WithFix("cannot tell which folders are trusted: "+err.Error(), "mend that file")}
	}
	here, _ := os.Getwd() // No rule covers a folder that is gone.
	finding := provider.Fine.Finding("this folder is trusted")
	switch trustOf(rules, here) {
	case "":
		finding = provider.Advice.WithFix(here+" is not trusted yet; "+trustRule, "start gemini there, and trust the folder when it asks")
	case distrust:
		finding = provider.Advice.WithFix(here+" is untrusted; "+trustRule, "run /permissions in gemini there, or edit "+path)
	}
	findings := []provider.Finding{finding}
	var refused []string
	for _, folder := range rules.At().Keys() {
		if rules.At(folder).Text() == distrust {
			refused = append(refused, folder)
		}
	}
	if len(refused) > 0 {
		text := "no hooks in the folders that you have not trusted: " + strings.Join(refused, ", ")
		findings = append(findings, provider.Absent.Finding(text))
	}
	return findings
}

// trustOf returns the rule that decides for a folder, which is the one with the longest path, or "" if there is none.
func trustOf(rules *confedit.Document, dir string) string {
	dir = disk.Resolve(dir)
	var longest, trust string
	for _, path := range rules.At().Keys() {
		level := rules.At(path).Text()
		covered := filepath.Clean(path)
		if level == "TRUST_PARENT" {
			covered = filepath.Dir(covered)
		}
		below, err := filepath.Rel(disk.Resolve(covered), dir)
		if err == nil && filepath.IsLocal(below) && len(path) > len(longest) {
			longest, trust = path, level
		}
	}
	return trust
}
