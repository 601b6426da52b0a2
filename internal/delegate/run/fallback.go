package run

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/ledger"
	"muster/internal/session"
	"muster/internal/text"
)

// blindWait is how long a usage limit is waited out if its provider does not say when it ends.
const blindWait = 30 * time.Minute

// fallBack commits the next attempt of a task that has failed at a usage limit, if it has a fallback, and returns its id.
// The caller holds the ledger's lock.
func (v supervisor) fallBack(t *ledger.Task) (string, error) {
	if t.Failure.Kind != board.FailedAtUsageLimit || len(t.Fallback) == 0 {
		return "", nil
	}
	next := v.successorOf(t)
	prompt, err := v.promptFor(t, next)
	if err != nil {
		return "", err
	}
	if err := v.Commit(v.ledger, next, prompt); err != nil {
		return "", err
	}
	if t.Depth == 1 {
		v.LogWakeFault(v.Waker().Expect(v.ledger.ParentOf(t), next.ID))
	}
	return next.ID, nil
}

func (v supervisor) successorOf(t *ledger.Task) *ledger.Task {
	next := &ledger.Task{
		Parent: t.Parent, Depth: t.Depth, Title: t.Title, Gist: t.Gist, Workflow: t.Workflow, FallbackOf: t.ID, After: t.After,
		Terms: t.Terms, Provider: t.Provider, Access: t.Access, Dir: t.Dir, Worktree: t.Worktree, Branch: t.Branch, Base: t.Base,
		GitDir: t.GitDir, Host: t.Host, Guarded: HostOf(t) != "" && !t.ByPerson,
		MaxParallel: t.MaxParallel, Machine: t.Machine, Status: ledger.TaskPending,
	}
	next.Fallback = t.Fallback[1:]
	if choice := t.Fallback[0]; choice != ledger.WaitOut {
		next.Provider = session.Provider(choice)
		if !slices.Contains(v.Providers.Get(next.Provider).Efforts, next.Effort) {
			next.Effort = ""
		}
		return next
	}
	next.Model = t.AskedModel
	next.AskedModel = t.AskedModel
	next.NotBefore = cmp.Or(t.Failure.ResetsAt, time.Now().UTC().Add(blindWait))
	if time.Until(t.Failure.ResetsAt) > time.Minute {
		// A longer limit may follow a shorter one. Only a stated end keeps this from going round for ever.
		next.Fallback = t.Fallback
	}
	if text.SafeID(t.Thread) {
		next.Continues = t.ID
		next.Thread = t.Thread
	}
	return next
}

// promptFor returns a task's prompt for its successor. One that cannot take up the conversation gets all that was asked in it.
func (v supervisor) promptFor(t, next *ledger.Task) (string, error) {
	asked := []*ledger.Task{t}
	if t.Continues != "" && next.Continues == "" {
		asked = slices.DeleteFunc(v.ledger.InConversation(t), func(other *ledger.Task) bool { return other.Seq > t.Seq })
	}
	var prompts []string
	for _, task := range asked {
		prompt, err := os.ReadFile(v.ledger.SideFile(task.Seq, ledger.PromptFile))
		if err != nil {
			return "", err
		}
		prompts = append(prompts, string(prompt))
	}
	return strings.Join(slices.Compact(prompts), "\n\n"+fromMuster+"That was done. Then this was asked:\n\n"), nil
}
