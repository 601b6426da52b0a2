package pi

import (
	"context"
	_ "embed"
	"encoding/json"
	"path/filepath"

	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

//go:embed child.js
var childSource string

// childVariable holds the childOrders that child.js follows.
const childVariable = "MUSTER_PI_CHILD"

type childOrders struct {
	Muster string `json:"muster"`
	// Confinement is nil unless the child may edit, and nothing more.
	Confinement *confinement `json:"confinement,omitempty"`
}

// confinement is where an edit child may write.
type confinement struct {
	Dir string `json:"dir"`
	// Names are closed to it in any folder, and Closed are closed by their paths.
	Names  []string `json:"names"`
	Closed []string `json:"closed"`
}

// ResumeArgs implements Spec.ResumeArgs.
func (Provider) ResumeArgs(thread string, _ session.Access) []string {
	return []string{"--session", thread}
}

// Lacks implements Spec.Lacks.
func (Provider) Lacks(access session.Access) []string { return provider.LacksShell(access) }

// ChildCommand implements provider.Child. Pi does not start if an extension fails to load, so no child runs without its guard.
func (p Provider) ChildCommand(_ context.Context, l provider.ChildTask) (provider.Command, error) {
	extension := filepath.Join(l.Store.Dir(store.ChildFiles), "pi-"+store.Key(childSource)+".js")
	if err := l.Store.WriteFile(extension, []byte(childSource)); err != nil {
		return provider.Command{}, l.Unenforceable(err)
	}
	args := []string{"--mode", "json", "--extension", extension}
	if l.Effort != "" {
		args = append(args, "--thinking", l.Effort)
	}
	if l.Model != "" {
		args = append(args, "--model", l.Model)
	}
	if l.Resume != "" {
		args = append(args, p.ResumeArgs(l.Resume, l.Access)...)
	}
	orders := childOrders{Muster: l.Muster}
	if l.Access != session.Full {
		// Only a list of what is allowed holds: any extension's tool may write, as subagent does.
		tools := "read,grep,find,ls,mcp__muster__*"
		if l.Access == session.Edit {
			tools += ",edit,write"
			orders.Confinement = &confinement{
				Dir: l.Dir, Names: append([]string{".pi", ".agents"}, l.Bounds.Names...),
				Closed: append([]string{p.Home().Dir(), filepath.Dir(extension)}, l.Bounds.Unnamed()...),
			}
		}
		// A trusted project's extensions would run code that an earlier child may have edited.
		args = append(args, "--no-approve", "--tools", tools)
	}
	encoded, err := json.Marshal(orders)
	return provider.Command{Args: args, Env: []string{childVariable + "=" + string(encoded)}, Prompt: provider.PlainPrompt}, err
}
