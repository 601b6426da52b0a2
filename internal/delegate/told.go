package delegate

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"muster/internal/ledger"
	"muster/internal/lenient"
	"muster/internal/wake"
)

func (s Service) office() wake.Office { return wake.Office{Store: s.Store, Providers: s.Providers} }

// logWakeFault keeps a fault in waking from failing a call that has done its work.
func (s Service) logWakeFault(err error) {
	if err != nil {
		s.Store.LogFault(fmt.Errorf("wake: %w", err))
	}
}

// expect has a caller woken when a task ends, unless it is a task itself.
func (s Service) expect(c Caller, ids ...string) {
	if c.depth == 0 {
		s.logWakeFault(s.office().Expect(c.Parent, ids...))
	}
}

// endings is what a TaskReport or a GroupReport says of tasks' ends.
type endings struct {
	Task   string            `json:"taskId"`
	Status ledger.TaskStatus `json:"status"`
	Group  string            `json:"id"`
	Agents []AgentReport     `json:"agents"`
}

// told notes the endings in a report that a caller is being given.
func (s Service) told(c Caller, report any) {
	text, _ := json.Marshal(report)
	said, _ := lenient.Decode[endings](text)
	var ids []string
	if said.Task != "" && said.Status != "" && !said.Status.Active() {
		ids = append(ids, said.Task)
	}
	for _, row := range said.Agents {
		if row.State != "queued" && row.State != "running" {
			ids = append(ids, row.Task)
		}
	}
	ids = append(ids, s.endedAttempts(c, said)...)
	s.logWakeFault(s.office().Told(c.Thread, ids...))
}

// endedAttempts returns the earlier attempts that a group's report tells of by no longer listing them as active.
func (s Service) endedAttempts(c Caller, said endings) (ids []string) {
	if !slices.ContainsFunc(said.Agents, func(row AgentReport) bool { return row.Attempt > 1 }) {
		return nil
	}
	g := s.Store.LedgerPart(s.Store.GroupLedgerKey(s.keyOf(c), said.Group)).Group(said.Group)
	if g == nil {
		return nil
	}
	for i, row := range said.Agents[:min(len(said.Agents), len(g.Rows))] {
		for attempt, t := range g.Rows[i].Attempts {
			if attempt+1 < row.Attempt && !t.Status.Active() && !slices.Contains(row.StillActive, t.ID) {
				ids = append(ids, t.ID)
			}
		}
	}
	return ids
}

// Printed notes that a command has printed a report. Only an agent above the command has been told by that.
func (s Service) Printed(thread string, report any) {
	if _, _, found := s.Providers.NearestAgent(os.Getppid(), s.Store); !found {
		return
	}
	if c, err := s.CommandCaller(thread); err == nil && c.depth == 0 {
		s.told(c, report)
	}
}

// noteResults keeps a thread from being woken for what a tool's result tells it.
func (s Service) noteResults(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		call, ok := request.(*mcp.CallToolRequest)
		if !ok || call.Params == nil {
			return next(ctx, method, request)
		}
		in, _ := lenient.Decode[callerField](call.Params.Arguments)
		c, err := s.toolCaller(call, in.Caller)
		if err != nil || c.depth > 0 || !s.office().Wakes(c.Provider) {
			return next(ctx, method, request)
		}
		release, err := s.office().Hold(c.Thread)
		s.logWakeFault(err)
		defer func() { s.logWakeFault(release()) }()
		result, err := next(ctx, method, request)
		// The result of a call that was given up reaches nobody.
		if reply, ok := result.(*mcp.CallToolResult); ok && reply != nil && ctx.Err() == nil {
			s.told(c, reply.StructuredContent)
		}
		return result, err
	}
}
