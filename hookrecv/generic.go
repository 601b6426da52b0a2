package hookrecv

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"muster/internal/lenient"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/tmux"
)

// Generic takes a provider's place in `muster hook`, for a program that muster knows nothing about.
const Generic = "generic"

// stated is the one kind of event that such a program has. It says how things stand, not what has happened.
const stated session.Kind = "stated"

// maxProgramName keeps a session's id fit for a file name.
const maxProgramName = 40

// statement is the payload of `muster hook generic`.
type statement struct {
	Provider session.Provider `json:"provider"`
	State    session.State    `json:"state"`
	Thread   string           `json:"thread"`
	PID      *int             `json:"pid"`
	Dir      string           `json:"cwd"`
	Title    string           `json:"title"`
	Preview  string           `json:"preview"`
	Model    string           `json:"model"`
}

// readStatement returns whose statement a payload is, and its event.
func (r Recorder) readStatement(payload []byte, at time.Time) (session.Origin, []session.Event, error) {
	s, err := r.decodeStatement(payload)
	if err != nil {
		return session.Origin{}, nil, err
	}
	process, err := s.process(os.Getppid())
	if err != nil {
		return session.Origin{}, nil, err
	}
	origin := session.Origin{
		Provider: s.Provider, Process: process.Process, Machine: proc.Here(),
		Shell: proc.IsShell(process), Socket: tmux.Enclosing().Socket,
	}
	// With no cwd, a session begins where its hook runs and stays there.
	dir := s.Dir
	if dir != "" || provider.SessionRecord(r.Store, origin.SessionOf(s.Thread)).Dir == "" {
		dir, _ = filepath.Abs(dir)
	}
	return origin, []session.Event{{
		Kind: stated, At: at, State: s.State, Text: text.Excerpt(s.Preview),
		Thread: s.Thread, Dir: lenient.Path(dir), Title: text.Line(s.Title), Model: text.Line(s.Model),
	}}, nil
}

// decodeStatement is strict, since whoever wrote the payload can mend it.
func (r Recorder) decodeStatement(payload []byte) (statement, error) {
	var s statement
	err := json.Unmarshal(payload, &s)
	mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
	_, hasOwnHook := r.Providers.Find(s.Provider)
	states := []session.State{session.Idle, session.Working, session.Blocked, session.Waiting, session.Done, session.Failed}
	switch {
	case isMismatch && mismatch.Field == "":
		err = errors.New("want one JSON object")
	case isMismatch && mismatch.Field == "pid":
		err = errors.New(`"pid" must be a whole number`)
	case isMismatch:
		err = fmt.Errorf("%q must be a string", mismatch.Field)
	case err != nil:
	case !text.SafeID(string(s.Provider)) || len(s.Provider) > maxProgramName:
		err = fmt.Errorf(`"provider" must be 1 to %d letters, digits, - or _, not %.50q`, maxProgramName, s.Provider)
	case hasOwnHook:
		err = fmt.Errorf("%s has hooks of its own; run `muster install %[1]s`", s.Provider)
	case !slices.Contains(states, s.State):
		err = fmt.Errorf(`"state" must be one of %v, not %.50q`, states, s.State)
	case s.Thread != "" && !text.SafeID(s.Thread):
		err = fmt.Errorf(`"thread" must be up to 128 letters, digits, - or _, not %.50q`, s.Thread)
	}
	return s, err
}

// process returns the session's process, given the hook's parent. None above a pane
// will do: it would outlive the pane, and every other pane's agent would seem its child.
func (s statement) process(parent int) (proc.Info, error) {
	above := slices.Collect(proc.Lineage(parent))
	var beyondPane []proc.Info
	if server := slices.IndexFunc(above, isTmux); server >= 0 {
		above, beyondPane = above[:server], above[server:]
	}
	if s.PID != nil {
		named, alive := proc.Lookup(*s.PID)
		if !alive || !proc.Mine(named.PID) {
			return named, fmt.Errorf(`"pid" %d is no running process of yours`, *s.PID)
		}
		if isTmux(named) || slices.ContainsFunc(beyondPane, func(p proc.Info) bool { return p.PID == named.PID }) {
			return named, fmt.Errorf(`"pid" %d is above the pane's process`, named.PID)
		}
		return named, nil
	}
	if host := slices.IndexFunc(above, provider.CanHost); host >= 0 {
		return above[host], nil
	}
	shells := slices.DeleteFunc(above, func(p proc.Info) bool { return !proc.IsShell(p) })
	if len(shells) == 0 {
		return proc.Info{}, errors.New(`no program is above the hook; name one with "pid"`)
	}
	return shells[len(shells)-1], nil
}

// foldStatement applies the events that lead from the record's state to the one stated.
func foldStatement(r *session.Record, e session.Event) {
	otherThread := cmp.Or(e.Thread, r.Thread) != r.Thread
	if e.State.Live() && (r.Turn != session.Working || otherThread) {
		begin := e
		begin.Kind, begin.Text = session.Prompted, ""
		r.Apply(begin)
	}
	repeats := func(open session.Request) bool {
		return open.State == e.State && open.Text == cmp.Or(e.Text, open.Text)
	}
	switch {
	case e.State == session.Working:
		e.Kind = session.Progressed
	case slices.ContainsFunc(r.Requests, repeats):
		// The user has been alerted already.
		e.Kind, e.Text = session.Noted, ""
	case e.State.NeedsUser():
		e.Kind = session.Asked
	default:
		e.Kind = session.Finished
	}
	r.Apply(e)
}
