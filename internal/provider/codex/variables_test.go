package codex

import (
	"slices"
	"strings"
	"testing"

	"muster/internal/provider"
	"muster/internal/provider/claude"
)

func TestCodexIsAskedToPassOnWhatChildrenNeed(t *testing.T) {
	t.Setenv("CODEX_HOME", t.TempDir())
	set := []string{"VERTEX_REGION_CLAUDE_OPUS", "CLOUDSDK_CORE_PROJECT", "ACME_API_KEY"}
	unset := strings.Fields(`CLOUD_ML_REGION VERTEX_LOCATION GCLOUD_PROJECT CLOUDSDK_CONFIG ALL_PROXY all_proxy SSH_AUTH_SOCK
		SSL_CERT_DIR DBUS_SESSION_BUS_ADDRESS GH_TOKEN VIRTUAL_ENV GOPATH AWS_PROFILE`)
	withheld := []string{"CLAUDE_CODE_SESSION_ID", "UNRELATED"}
	for _, name := range slices.Concat(set, withheld) {
		t.Setenv(name, "x")
	}
	passed := passedVariables(provider.Set{claude.Spec(), Spec()})
	for _, name := range slices.Concat(set, unset) {
		if !slices.Contains(passed, name) {
			t.Errorf("%s is not passed", name)
		}
	}
	for _, name := range withheld {
		if slices.Contains(passed, name) {
			t.Errorf("%s is passed", name)
		}
	}
}
