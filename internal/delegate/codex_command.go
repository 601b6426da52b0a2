package delegate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"muster/internal/board"
)

func codexParentVariables() []string {
	return []string{"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_CI", "CODEX_SANDBOX_NETWORK_DISABLED"}
}

// CodexVariables names the variables that Codex must pass to muster's server, which otherwise gets almost none.
// Codex takes no patterns, so the usual names are listed even while they are unset.
func CodexVariables() []string {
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
	families := regexp.MustCompile(
		`^(ANTHROPIC|CLAUDE|OPENAI|OPENCODE|AWS|AZURE|GOOGLE|GEMINI|VERTEX|CLOUDSDK)_\w+$|^\w+_API_KEY$|^DISABLE_AUTOUPDATER$`)
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if families.MatchString(name) && !slices.Contains(ParentVariables(), name) {
			names = append(names, name)
		}
	}
	for _, provider := range readCodexSettings().Providers {
		if provider.Key != "" {
			names = append(names, provider.Key)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// command uses -c though Codex calls it deprecated. These keys have no flag, and a project's settings outrank a profile's.
func (*codex) command(ctx context.Context, l launch) (args, env []string, err error) {
	args = []string{"exec", "--json", "--skip-git-repo-check", "-C", l.Dir, "-s", codexSandboxes()[l.Access], "-c", "approval_policy=never"}
	variables, _ := json.Marshal(CodexVariables())
	servers := []string{
		fmt.Sprintf(`muster={command=%s,args=["mcp"],env_vars=%s,default_tools_approval_mode="approve"}`, quote(l.muster), variables),
	}
	if l.Access != board.Full {
		// MCP servers, and the commands that rules allow, run outside the sandbox.
		disabled, err := codexDisabledServers(ctx, l)
		if err != nil {
			return nil, nil, l.unenforceable(err)
		}
		servers = append(servers, disabled...)
		args = append(args, "--ignore-rules")
	}
	if l.Access == board.Edit {
		args = append(args, "-c", "sandbox_workspace_write.writable_roots=[]")
	}
	if l.Model != "" {
		args = append(args, "-m", l.Model)
	}
	return append(args, "-c", "mcp_servers={"+strings.Join(servers, ",")+"}", "-"), nil, nil
}

// codexDisabledServers returns the TOML members that turn off every MCP server but muster.
// Only Codex knows which of the system's, the user's and the project's it will load.
func codexDisabledServers(ctx context.Context, l launch) ([]string, error) {
	listing, err := l.ask(ctx, "mcp", "list", "--json")
	if err != nil {
		return nil, fmt.Errorf("`codex mcp list` failed: %w", err)
	}
	var servers []struct {
		Name      string
		Transport struct{ URL string }
	}
	// The listing holds the servers' secrets, so no error quotes it.
	if json.Unmarshal(listing, &servers) != nil {
		return nil, errors.New("`codex mcp list --json` printed no list of servers")
	}
	var members []string
	for _, server := range servers {
		// An entry needs a transport of its kind, and a plugin's server has none in the settings to merge with.
		transport := `command="false"`
		if server.Transport.URL != "" {
			transport = `url="http://disabled.invalid"`
		}
		if server.Name != "muster" {
			members = append(members, quote(server.Name)+"={enabled=false,"+transport+"}")
		}
	}
	return members, nil
}
