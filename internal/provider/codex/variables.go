package codex

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"muster/internal/confedit"
	"muster/internal/provider"
)

// passedVariables names the variables that Codex must pass to muster's server, which otherwise gets almost none.
// Codex takes no patterns, so the usual names are listed even while they are unset.
func passedVariables(providers provider.Set) []string {
	names := strings.Fields(`
		XDG_STATE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME XDG_RUNTIME_DIR CLAUDE_CONFIG_DIR CODEX_HOME
		ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL ANTHROPIC_MODEL CLAUDE_CODE_OAUTH_TOKEN
		OPENAI_API_KEY OPENAI_BASE_URL CODEX_API_KEY GEMINI_API_KEY OPENROUTER_API_KEY OPENCODE_CONFIG OPENCODE_CONFIG_DIR
		CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_USE_VERTEX CLAUDE_CODE_USE_FOUNDRY
		AWS_PROFILE AWS_REGION AWS_DEFAULT_REGION AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN
		AWS_BEARER_TOKEN_BEDROCK AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE
		ANTHROPIC_VERTEX_PROJECT_ID CLOUD_ML_REGION VERTEX_LOCATION GCLOUD_PROJECT CLOUDSDK_CONFIG
		GOOGLE_CLOUD_PROJECT GOOGLE_APPLICATION_CREDENTIALS
		HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
		SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS
		SSH_AUTH_SOCK DBUS_SESSION_BUS_ADDRESS GH_TOKEN GITHUB_TOKEN
		VIRTUAL_ENV CONDA_PREFIX GOPATH GOROOT CARGO_HOME RUSTUP_HOME JAVA_HOME`)
	for _, p := range providers {
		names = append(names, p.Home.Variable)
	}
	families := regexp.MustCompile(
		`^(ANTHROPIC|CLAUDE|OPENAI|OPENCODE|AWS|AZURE|GOOGLE|GEMINI|VERTEX|CLOUDSDK)_\w+$|^\w+_API_KEY$|^DISABLE_AUTOUPDATER$`)
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if families.MatchString(name) && !slices.Contains(providers.ParentVariables(), name) {
			names = append(names, name)
		}
	}
	for _, service := range readModelSettings().Services {
		if service.KeyVariable != "" {
			names = append(names, service.KeyVariable)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// modelSettings is the part of the user's config.toml that bears on children.
type modelSettings struct {
	Model    string `toml:"model"`
	Services map[string]struct {
		KeyVariable string `toml:"env_key"`
	} `toml:"model_providers"`
	Workspace workspaceSettings `toml:"sandbox_workspace_write"`
}

func readModelSettings() modelSettings {
	// Codex itself reports a file that cannot be read.
	content, _ := confedit.Read(userConfigPath())
	settings, _ := confedit.ParseTOML[modelSettings](string(content))
	return settings
}
