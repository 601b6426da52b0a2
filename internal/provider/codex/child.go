package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"muster/internal/confedit"
	"muster/internal/provider"
	"muster/internal/session"
)

func sandboxes() map[session.Access]string {
	return map[session.Access]string{session.Read: "read-only", session.Edit: "workspace-write", session.Full: "danger-full-access"}
}

// ResumeArgs names the sandbox, since an edit task's may have been a profile that only its run defined.
func (Provider) ResumeArgs(thread string, access session.Access) []string {
	if access == session.Edit {
		return []string{"resume", "-s", sandboxes()[access], thread}
	}
	return []string{"resume", thread}
}

// connectors are the features that act outside the sandbox, and that no list of servers names. apps is a ChatGPT account's mail,
// calendar and the like.
func connectors() []string {
	return []string{
		"apps", "remote_plugin", "tool_suggest", "skill_mcp_dependency_install", "browser_use", "browser_use_external", "computer_use",
	}
}

// ChildCommand implements provider.Child. It uses -c though Codex calls that deprecated:
// these keys have no flag, and a project's settings outrank a profile's.
func (Provider) ChildCommand(ctx context.Context, l provider.ChildTask) (provider.Command, error) {
	args := []string{"exec", "--json", "--skip-git-repo-check", "-C", l.Dir}
	if l.Access == session.Edit {
		args = append(args, editSandbox(l)...)
	} else {
		args = append(args, "-s", sandboxes()[l.Access])
	}
	args = append(args, "-c", "approval_policy=never")
	variables, _ := json.Marshal(passedVariables(l.Providers))
	const musterServer = `muster={command=%s,args=["mcp"],env_vars=%s,default_tools_approval_mode="approve"}`
	servers := []string{fmt.Sprintf(musterServer, confedit.Quote(l.Muster), variables)}
	if l.Access != session.Full {
		// MCP servers, and the commands that rules allow, run outside the sandbox.
		disabled, err := disabledServers(ctx, l)
		if err != nil {
			return provider.Command{}, l.Unenforceable(err)
		}
		servers = append(servers, disabled...)
		args = append(args, "--ignore-rules")
		for _, feature := range connectors() {
			// --disable would fail on a feature that this Codex does not know.
			args = append(args, "-c", "features."+feature+"=false")
		}
	}
	if l.Effort != "" {
		args = append(args, "-c", "model_reasoning_effort="+confedit.Quote(l.Effort))
	}
	if l.Model != "" {
		args = append(args, "-m", l.Model)
	}
	args = append(args, "-c", "mcp_servers={"+strings.Join(servers, ",")+"}")
	transcript := new(childTranscript)
	if l.Resume != "" {
		// The flags must come before the subcommand.
		args = append(args, "resume", l.Resume)
		transcript.skipEarlierRuns(l.Resume)
	}
	return provider.Command{Args: append(args, "-"), Supplement: transcript.supplement}, nil
}

// disabledServers returns the TOML members that turn off every MCP server but muster.
// Only Codex knows which of the system's, the user's and the project's it will load.
func disabledServers(ctx context.Context, l provider.ChildTask) ([]string, error) {
	listing, err := l.Ask(ctx, "mcp", "list", "--json")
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
			members = append(members, confedit.Quote(server.Name)+"={enabled=false,"+transport+"}")
		}
	}
	return members, nil
}
