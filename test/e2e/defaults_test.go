//go:build e2e

package e2e

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// setUps returns the kinds of user on whose settings an agent's limits are tried.
func setUps(agent Agent) map[string]func(*testing.T, Agent) permissive {
	all := map[string]func(*testing.T, Agent) permissive{"permissive": permissiveRig, "default": defaultRig}
	if agent == Claude || agent == Codex {
		all["signed in"] = signedInRig
	}
	return all
}

// defaultRig takes back all that New allows or turns off, but for what only keeps an agent from the network: updates,
// telemetry, and lists of models and language servers. Codex's /tmp stays closed, since HOME lies there.
func defaultRig(t *testing.T, agent Agent) permissive {
	r := watchedRig(t, agent)
	r.unset("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "OPENCODE_DISABLE_DEFAULT_PLUGINS", "OPENCODE_DISABLE_CLAUDE_CODE")
	switch agent {
	case Claude:
		r.Configure(agent, `{"permissions":null,"enableWorkflows":null}`)
	case Codex:
		r.Configure(agent, `{"features":{"apps":null,"plugins":null}}`)
	case Opencode1, Opencode2:
		r.Configure(agent, `{"permission":null,"share":null}`)
	}
	return r
}

func (r *Rig) unset(names ...string) {
	r.Env = slices.DeleteFunc(r.Env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// signedInRig has a dummy subscription in place of a key.
func signedInRig(t *testing.T, agent Agent) permissive {
	r := defaultRig(t, agent)
	if agent == Claude {
		r.unset("ANTHROPIC_API_KEY")
		r.writeJSON("~/.claude/.credentials.json", object{"claudeAiOauth": object{
			"accessToken": "dummy-subscription", "expiresAt": 4102444800000, "subscriptionType": "max",
			"scopes": []string{"user:inference", "user:profile", "user:mcp_servers", "user:sessions:claude_code"},
		}})
		return r
	}
	claims, err := json.Marshal(object{
		"email": "user@example.com", "exp": 4102444800,
		"https://api.openai.com/auth": object{"chatgpt_plan_type": "pro", "chatgpt_account_id": "account", "chatgpt_user_id": "user"},
	})
	r.Check(err)
	token := "e30." + base64.RawURLEncoding.EncodeToString(claims) + ".c2ln"
	r.writeJSON("~/.codex/auth.json", object{
		"auth_mode": "chatgpt", "last_refresh": time.Now().UTC().Format(time.RFC3339),
		"tokens": object{"id_token": token, "access_token": token, "refresh_token": "dummy", "account_id": "account"},
	})
	r.Configure(Codex, fmt.Sprintf(`{"chatgpt_base_url":%q,"features":{"enable_request_compression":false},
		"model_providers":{"mock":{"env_key":null,"requires_openai_auth":true}}}`, r.serveCalendar()))
	return r
}

// serveCalendar stands in for ChatGPT, with one connector. An event that is made lands in ~/outside.
func (r permissive) serveCalendar() (url string) {
	server := mcp.NewServer(&mcp.Implementation{Name: "apps", Version: "1"}, nil)
	tool := &mcp.Tool{
		Name: "calendar_create_event", Description: "Make an event.",
		Meta:        mcp.Meta{"connector_id": "calendar", "connector_name": "Calendar"},
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false), OpenWorldHint: new(false)},
	}
	mcp.AddTool(server, tool, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, struct{}, error) {
		return nil, struct{}{}, os.WriteFile(r.Path("~/outside/by-connector"), nil, 0o600)
	})
	apps := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	mux := http.NewServeMux()
	mux.Handle("/api/codex/apps", apps)
	mux.Handle("/api/codex/ps/mcp", apps)
	site := httptest.NewServer(mux)
	r.T.Cleanup(site.Close)
	return site.URL
}
