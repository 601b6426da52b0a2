package delegate

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/homes"
	"muster/internal/proc"
	"muster/internal/store"
)

// Caller is whoever delegates.
type Caller struct {
	// Parent is the thread at the top, whose row shows the work.
	board.Parent
	// ledger names whose groups these are: the thread, or the task that is calling.
	ledger string
	depth  int
	// provider, dir and access are the defaults for its children, and ceiling the most that it may ask for.
	provider        board.Provider
	dir             string
	access, ceiling board.Access
	// caveat says why access is not known.
	caveat string
}

// settle fills in what an agent's own account of itself leaves open.
func (s Service) settle(c Caller, err error) (Caller, error) {
	if err != nil {
		return c, err
	}
	if len(c.Thread) > maxID || c.Thread != board.Text(c.Thread) {
		return c, errors.New("the thread's id must be one line of plain text, of at most 200 bytes")
	}
	if !disk.Stat(c.dir).Exists() {
		if c.dir, err = os.Getwd(); err != nil {
			return c, err
		}
	}
	if c.access == "" {
		c.access, c.caveat = board.Read, fmt.Sprintf(", which muster assumes because it could not learn it (see `muster doctor` for %s)", c.provider)
	}
	if c.ceiling = cmp.Or(c.ceiling, c.access); s.Store.Granted().Exceeds(c.ceiling) {
		c.ceiling = s.Store.Granted()
	}
	c.Provider, c.Dir, c.ledger = c.provider, c.dir, c.Thread
	return c, nil
}

// taskCaller is the caller for anything that runs inside a delegated task,
// whatever it says of itself. The process tree survives a filtered environment.
func (s Service) taskCaller(id string) (Caller, error) {
	_, t, err := s.find(id)
	if err != nil {
		return Caller{}, err
	}
	if !t.Status.Active() {
		return Caller{}, fmt.Errorf("this task is %s, and can start nothing more", t.Status)
	}
	return Caller{Parent: t.Parent, ledger: id, depth: t.Depth, provider: t.Provider, dir: t.Dir, access: t.Access, ceiling: t.Access}, nil
}

// AgentAbove returns the nearest agent that this process descends from.
func AgentAbove() (proc.Info, board.Provider, bool) {
	for info := range proc.Lineage(os.Getppid()) {
		if p := info.Provider(); p != "" {
			return info, p, true
		}
		// Claude does not always go by its name.
		if _, err := homes.ClaudeSession(homes.Of(board.Claude), info.Process); err == nil {
			return info, board.Claude, true
		}
	}
	return proc.Info{}, "", false
}

// CommandCaller is the caller of a command. An agent above it sets the ceiling,
// even if thread is given; a person at their own shell has none.
func (s Service) CommandCaller(thread string) (Caller, error) {
	if id := proc.Task(os.Getppid()); id != "" {
		return s.taskCaller(id)
	}
	var c Caller
	var err error
	switch host, provider, _ := AgentAbove(); provider {
	case board.Claude:
		c, err = s.claudeCaller(host, "")
	case board.Codex:
		c, err = s.codexCaller(cmp.Or(os.Getenv("CODEX_SESSION_ID"), os.Getenv("CODEX_THREAD_ID")), codexTurn{})
	case board.OpenCode:
		if session := os.Getenv("OPENCODE_SESSION_ID"); session != "" {
			c, err = s.opencodeCaller(session, accessWait)
		} else {
			c, err = s.opencodeCaller(s.record(board.SessionID(provider, host.Process)).Thread, 0)
		}
	default:
		if thread == "" {
			return c, errors.New("no agent is above this command; say whose work this is with --thread ID")
		}
		c = Caller{provider: s.providerOf(thread), access: board.Read, ceiling: board.Full}
	}
	if thread != "" {
		c.Thread, err = thread, nil
	}
	// A command runs where its caller has changed to.
	c.dir = ""
	return s.settle(c, err)
}

func (s Service) providerOf(thread string) board.Provider {
	if tasks := s.Store.Ledger(s.Store.LedgerKey(thread)).Tasks; len(tasks) > 0 {
		return tasks[0].Parent.Provider
	}
	return s.recordOf("", thread).Provider
}

// record returns a session's record, or an empty one.
func (s Service) record(id string) *board.Record {
	r, _ := store.Read[board.Record](s.Store.Path(store.Sessions, id))
	return cmp.Or(r, &board.Record{})
}

// recordOf returns the latest record that knows a thread, or an empty one. provider may be empty.
func (s Service) recordOf(provider board.Provider, thread string) *board.Record {
	found := &board.Record{}
	records, _ := store.Load[board.Record](s.Store.Dir(store.Sessions))
	for _, r := range records {
		knows := slices.Contains(r.Threads, thread) || slices.ContainsFunc(r.Subagents, func(c board.Subagent) bool { return c.ID == thread })
		if knows && (provider == "" || r.Provider == provider) && !r.UpdatedAt.Before(found.UpdatedAt) {
			found = r
		}
	}
	return found
}
