package delegate

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
)

// Caller is whoever delegates.
type Caller struct {
	// Parent is the thread at the top, whose row shows the work.
	ledger.Parent
	// ledger names whose groups these are: the thread, or the task that is calling.
	ledger string
	depth  int
	// provider, dir and access are the defaults for its children, and ceiling the most that it may ask for.
	provider session.Provider
	dir      string
	access   session.Access
	ceiling  session.Access
	// caveat says why access is not known.
	caveat string
	// person is set for someone at their own shell.
	person bool
	// task is set for a child.
	task *ledger.Task
}

// threadCaller fills in what a thread's own account of itself leaves open.
func (s Service) threadCaller(name session.Provider, account provider.Caller) (Caller, error) {
	if len(account.Thread) > maxID || account.Thread != text.Line(account.Thread) {
		return Caller{}, errors.New("the thread's id must be one line of plain text, of at most 200 bytes")
	}
	c := Caller{ledger: account.Thread, provider: name, dir: account.Dir, access: account.Access}
	if c.dir == "" {
		here, err := os.Getwd()
		if err != nil {
			return Caller{}, fmt.Errorf("the current directory is gone; change to one that exists: %w", err)
		}
		c.dir = here
	}
	if c.access == "" {
		c.access = session.Read
		c.caveat = fmt.Sprintf(", which muster assumes because it could not learn it (see `muster doctor` for %s)", name)
	}
	c.ceiling = c.access
	if granted := s.Store.Granted(); granted.Exceeds(c.ceiling) {
		c.ceiling = granted
	}
	c.Parent = ledger.Parent{Provider: name, Thread: account.Thread, Dir: c.dir}
	return c, nil
}

// taskCaller is the caller for anything that runs inside a delegated task,
// whatever it says of itself. The process tree survives a filtered environment.
func (s Service) taskCaller(id string) (Caller, error) {
	_, t, err := ledger.Find(s.Store, id)
	if err != nil {
		return Caller{}, err
	}
	if !t.Status.Active() {
		return Caller{}, fmt.Errorf("this task is %s, and can start nothing more", t.Status)
	}
	return Caller{
		Parent: t.Parent, ledger: id, depth: t.Depth, task: t,
		provider: t.Provider, dir: t.Dir, access: t.Access, ceiling: t.Access,
	}, nil
}

// CommandCaller is the caller of a command. An agent above it sets the ceiling, even if thread is given.
func (s Service) CommandCaller(thread string) (Caller, error) {
	if id := s.Providers.TaskOf(os.Getppid()); id != "" {
		return s.taskCaller(id)
	}
	agent, name, found := s.Providers.NearestAgent(os.Getppid(), s.Store)
	if !found {
		return s.personCaller(thread)
	}
	account, err := s.commandAccount(name, agent)
	if thread != "" {
		account.Thread = thread
	} else if err != nil {
		return Caller{}, err
	}
	// A command runs where its caller has changed to.
	account.Dir = ""
	return s.threadCaller(name, account)
}

func (s Service) commandAccount(name session.Provider, agent proc.Info) (provider.Caller, error) {
	parent := s.Providers.Get(name).Delegator
	if parent == nil {
		return provider.Caller{}, fmt.Errorf("muster cannot tell which thread of %s is calling; name one with --thread ID", name)
	}
	return parent.CommandCaller(s.Store, agent)
}

// personCaller is someone at their own shell, who may ask for any access.
func (s Service) personCaller(thread string) (Caller, error) {
	if thread == "" {
		return Caller{}, errors.New("no agent is above this command; say whose work this is with --thread ID")
	}
	c, err := s.threadCaller(s.providerOf(thread), provider.Caller{Thread: thread, Access: session.Read})
	c.ceiling = session.Full
	c.person = true
	return c, err
}

func (s Service) providerOf(thread string) session.Provider {
	if t := ledger.Open(s.Store, ledger.KeyOf(s.Store, thread)).Latest(); t != nil {
		return t.Parent.Provider
	}
	return provider.ThreadRecord(s.Store, "", thread).Provider
}

// OwnerCaller is CommandCaller for a command on one task, where a person need name no thread.
func (s Service) OwnerCaller(thread, id string) (Caller, error) {
	if _, _, found := s.Providers.NearestAgent(os.Getppid(), s.Store); !found {
		thread = cmp.Or(thread, text.Line(id))
	}
	return s.CommandCaller(thread)
}

// mayEdit refuses a caller that could not start an editing child either.
func (c Caller) mayEdit(action string) error {
	switch {
	case !session.Edit.Exceeds(c.ceiling):
		return nil
	case c.depth > 0:
		return fmt.Errorf(`%s needs "edit" access, and this task has %q; say in your answer that it is needed`, action, c.ceiling)
	}
	return fmt.Errorf(`%s needs "edit" access, and yours is %q%s; ask the user to change this session's permission mode, `+
		"or to do it in their own terminal", action, c.ceiling, c.caveat)
}

// ToolCaller is the caller of one of the MCP tools, through a client with a name.
func (s Service) ToolCaller(client string, call provider.ToolCall) (Caller, error) {
	if id := s.Providers.TaskOf(os.Getppid()); id != "" {
		return s.taskCaller(id)
	}
	parent := s.parentOf(client)
	if parent == nil {
		return Caller{}, fmt.Errorf("muster cannot tell which thread of the client %q is calling; it knows %s. "+
			"From a shell, use `muster delegate --thread ID`", client, provider.List(s.Providers.Parents(), "and"))
	}
	account, err := parent.Delegator.ToolCaller(s.Store, call)
	if err != nil {
		return Caller{}, err
	}
	return s.threadCaller(parent.Name, account)
}

// LongestWait is how long a tool may wait before the client with a name gives up on it.
func (s Service) LongestWait(client string) time.Duration {
	if parent := s.parentOf(client); parent != nil {
		return parent.LongestWait
	}
	// Many give up at a minute.
	return 50 * time.Second
}

// parentOf returns the provider whose MCP client has a name, or nil.
func (s Service) parentOf(client string) *provider.Spec {
	for _, p := range s.Providers {
		if p.Delegator != nil && strings.HasPrefix(client, string(p.Name)) {
			return p
		}
	}
	return nil
}
