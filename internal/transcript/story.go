package transcript

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/toolcall"
)

const (
	// MaxCalls is how many of the latest tool calls are told.
	MaxCalls = 20
	// maxEntries ends the search for calls in a conversation that has few.
	maxEntries = 10 * MaxCalls
	// tailBudget bounds what is read of a transcript's end, and parseBudget how much of that is parsed line by line.
	tailBudget  = 1 << 20
	parseBudget = 512 << 10
)

// Question says what is wanted of a transcript.
type Question struct {
	// Task asks for the first prompt and all the work since, as suits a subagent. Otherwise the story is the latest turn's.
	Task bool
	// PromptAt is about when the latest prompt was given, if that is known. It finds the prompt of a very long turn.
	PromptAt time.Time
}

// Story is what a transcript tells. The texts of its Account are harmless.
type Story struct {
	board.Account
	// Open are the calls that have no answer yet, and Asked the requests that were made apart from a call, oldest first.
	Open, Asked []Entry
	// StartedAt is the time of the prompt, and UpdatedAt that of the last entry.
	StartedAt, UpdatedAt time.Time
	// Fault says why the story may lack something. It names no path.
	Fault error
}

// The faults of a story.
var (
	ErrMissing    = errors.New("the transcript is missing")
	ErrUnreadable = errors.New("the transcript cannot be read")
	ErrUnfamiliar = errors.New("the transcript is empty, or its format is unfamiliar")
	ErrLong       = errors.New("the transcript is long, so only its end was read")
)

// Read tells a conversation's story.
func Read(source Source, q Question) Story {
	paths := slices.DeleteFunc(slices.Clone(source.Paths), func(path string) bool { return !disk.Stat(path).Exists() })
	if len(paths) == 0 {
		return Story{Fault: ErrMissing}
	}
	t := teller{Format: source.Format, task: q.Task, returns: map[string]Entry{}, called: map[string]bool{}}
	var cut bool
	var err error
	for i := len(paths) - 1; i >= 0 && !cut && err == nil && t.wantsMore(); i-- {
		cut, err = disk.LastLines(paths[i], tailBudget, t.line)
	}
	switch {
	case q.Task:
		t.setPrompt(firstPrompt(source.Format, paths[0]))
	case !t.prompted && cut && !q.PromptAt.IsZero():
		t.setPrompt(promptNear(source.Format, paths[len(paths)-1], q.PromptAt))
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		t.Fault = ErrMissing
	case err != nil:
		t.Fault = ErrUnreadable
	case cut && (!t.prompted || t.entries == 0):
		t.Fault = ErrLong
	case t.entries == 0:
		t.Fault = ErrUnfamiliar
	}
	for _, words := range slices.Backward(t.joined) {
		t.Prompt = text.Body(strings.TrimPrefix(t.Prompt+"\n\n"+words, "\n\n"))
	}
	slices.Reverse(t.Calls)
	slices.Reverse(t.Open)
	slices.Reverse(t.Asked)
	return t.Story
}

// teller takes in a transcript backwards.
type teller struct {
	Format
	Story
	task bool
	// returns are the ends of calls whose beginnings are yet to come, by id.
	returns map[string]Entry
	// called are the ids of the calls so far. An agent may report one again as it goes on.
	called map[string]bool
	// joined are the words that were added to the turn, the latest first.
	joined           []string
	entries, parsed  int
	prompted, listed bool
	// spoke means that the agent did something later than the entry at hand, and ended that a turn has ended since.
	spoke, ended bool
}

// wantsWork reports whether calls and words still count.
func (t *teller) wantsWork() bool {
	return !t.prompted && len(t.Calls) < MaxCalls && t.entries < maxEntries && (t.parsed < parseBudget || len(t.Calls) == 0)
}

func (t *teller) wantsMore() bool { return t.wantsWork() || !t.task && (!t.prompted || !t.listed) }

// mayLack reports whether a line may hold a prompt or a task list that the story has yet to find.
func (t *teller) mayLack(line []byte) bool {
	return t.MayHold == nil || !t.prompted && t.MayHold(line, Prompted) || !t.listed && t.MayHold(line, Listed)
}

func (t *teller) line(line []byte) bool {
	work := t.wantsWork()
	if !work && !t.mayLack(line) {
		return true
	}
	t.parsed += len(line)
	for _, e := range slices.Backward(t.Entries(line)) {
		t.entries++
		t.UpdatedAt = session.Latest(t.UpdatedAt, e.At)
		switch {
		case e.Kind == Prompted && !t.task && !t.prompted:
			t.setPrompt(e)
		case e.Kind == Joined && !t.prompted:
			t.joined = append(t.joined, e.Text)
		case e.Kind == Listed && !t.listed:
			t.Todos = e.Todos
			t.listed = true
		case work && !t.prompted:
			t.work(e)
		}
	}
	return t.wantsMore()
}

func (t *teller) setPrompt(e Entry) {
	if e.Kind == Prompted {
		t.Prompt = text.Body(e.Text)
		t.StartedAt = e.At
		t.prompted = true
	}
}

func (t *teller) work(e Entry) {
	switch e.Kind {
	case Said:
		if t.Result == "" {
			t.Result = text.Body(e.Text)
		}
		t.spoke = true
	case Ended:
		// An error that the agent has since got over is not how it ended.
		if e.Failed && !t.spoke && t.Error == "" {
			t.Error = text.Body(e.Text)
		}
		t.ended = true
	case Returned:
		t.returns[e.ID] = e
	case Called:
		t.call(e)
		t.spoke = true
	case Asked:
		t.Asked = append(t.Asked, e)
	}
}

func (t *teller) call(e Entry) {
	if e.ID != "" && t.called[e.ID] {
		return
	}
	t.called[e.ID] = true
	call := board.Call{Tool: toolcall.Name(e.Tool), Input: text.ShortBody(toolcall.Argument(e.Args, e.Dir)), StartedAt: e.At}
	end, returned := t.returns[e.ID]
	call.EndedAt = end.At
	switch {
	case end.Failed:
		call.State = session.Failed
		call.Error = text.ShortBody(end.Text)
	case returned:
		call.State = session.Done
	case t.ended:
		call.State = session.Stopped
	default:
		call.State = session.Working
		t.Open = append(t.Open, e)
	}
	if len(t.Calls) < MaxCalls {
		t.Calls = append(t.Calls, call)
	}
}

// Earlier returns the turns before the latest, oldest first, as far back as mostTurns and turnsBudget allow.
func Earlier(source Source) []board.Turn {
	const mostTurns, turnsBudget = 20, 16 << 20
	var turns []board.Turn
	var said string
	for _, path := range slices.Backward(source.Paths) {
		// The reading of the latest turn reports a fault.
		_, _ = disk.LastLines(path, turnsBudget, func(line []byte) bool {
			if said != "" && source.MayHold != nil && !source.MayHold(line, Prompted) {
				return true
			}
			for _, e := range slices.Backward(source.Entries(line)) {
				switch {
				case e.Kind == Prompted:
					turns = append(turns, board.Turn{Prompt: text.Body(e.Text), Result: text.Body(said), StartedAt: e.At})
					said = ""
				case e.Kind == Said, e.Kind == Ended && e.Failed:
					said = cmp.Or(said, e.Text)
				}
			}
			return len(turns) <= mostTurns
		})
	}
	slices.Reverse(turns)
	return turns[:max(len(turns)-1, 0)]
}
