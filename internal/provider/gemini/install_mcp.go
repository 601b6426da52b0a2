package gemini

import (
	"fmt"
	"regexp"
	"strings"

	"muster/internal/confedit"
	"muster/internal/provider"
)

// passedKeys are what children sign in and connect with. Gemini keeps them from a server whose entry does not name them.
const passedKeys = `GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_APPLICATION_CREDENTIALS
	ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN OPENAI_API_KEY CODEX_API_KEY OPENROUTER_API_KEY
	AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK AWS_SHARED_CREDENTIALS_FILE
	NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSH_AUTH_SOCK GH_TOKEN`

func (p Provider) serverList() provider.ServerList {
	var variables []string
	for name := range strings.FieldsSeq(passedKeys) {
		variables = append(variables, provider.Quote(name)+":"+reference(name))
	}
	return provider.ServerList{
		Files:    []confedit.JSONFile{p.settingsFile()},
		Places:   [][]string{{"mcpServers"}},
		Variable: regexp.MustCompile(`\$\{?(\w+)\}?`),
		// Without trust, a headless Gemini is not offered the tools.
		Entry: `{"command":%s,"args":["mcp"],"trust":true,"env":{` + strings.Join(variables, ",") + `}}`,
		Renew: addVariables,
	}
}

// reference passes a variable on. One that is unset arrives empty.
func reference(name string) string { return fmt.Sprintf(`"${%s:-}"`, name) }

// addVariables gives an earlier install's entry those that it lacks.
func addVariables(entry confedit.Node) {
	env := entry.Get("env")
	for name := range strings.FieldsSeq(passedKeys) {
		if len(env.Keys()) > 0 && !env.Get(name).Exists() {
			env.Add(name, []byte(reference(name)))
		}
	}
}

// RegisterServer implements provider.Registrar.
func (p Provider) RegisterServer(plan *provider.InstallPlan) error {
	return p.serverList().Register(plan)
}

// UnregisterServer implements provider.Registrar.
func (p Provider) UnregisterServer(plan *provider.InstallPlan) error {
	return p.serverList().Unregister(plan)
}

// InspectServer implements provider.Registrar.
func (p Provider) InspectServer(provider.Set) provider.ServerStatus {
	status := p.serverList().Inspect()
	if len(status.Binaries) > 0 {
		status.Findings = append(status.Findings,
			provider.Fine.Finding("gemini does not tell its approval mode, so its tasks get read access unless you grant more"))
	}
	return status
}
