package remote

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/text"
)

const (
	idPrefix = "remote:"
	// maxItems bounds a board by its cards, rows and phases: "0," is two bytes there and hundreds here.
	maxItems  = 100_000
	maxPhases = 100
	maxCount  = 1 << 40
)

// Split returns the host that an id on the board belongs to, if any, and the id there.
func Split(id string) (h Host, own string, ok bool) {
	rest, ok := strings.CutPrefix(id, idPrefix)
	name, own, _ := strings.Cut(rest, "/")
	h, err := ParseHost(name)
	return h, own, ok && err == nil
}

// validID accepts only what no shell gives a meaning.
func validID(id string) bool { return text.SafeID(strings.ReplaceAll(id, ":", "_")) }

func (h Host) id(own string) string {
	if !validID(own) {
		own = text.Slug(own)
	}
	return idPrefix + string(h) + "/" + own
}

// Parse reads a board that cannot be trusted. Every field is copied by name and
// made harmless; paths, pids and panes are never copied.
func (h Host) Parse(document []byte) ([]*board.Card, error) {
	if countItems(document) > maxItems {
		return nil, fmt.Errorf("its board has more than %d items", maxItems)
	}
	var b board.Snapshot
	err := json.Unmarshal(document, &b)
	versionKnown := err == nil || b.Version != 0
	if versionKnown && b.Version != board.Version {
		return nil, fmt.Errorf("incompatible muster: its board is version %d, not %d; upgrade the older one", b.Version, board.Version)
	}
	if err != nil {
		return nil, errors.New("incompatible muster: its board cannot be read")
	}
	// The host's own remotes stay its own.
	own := slices.DeleteFunc(b.Cards, func(card *board.Card) bool { return card == nil || card.Host != "" })
	return copyAll(own, h.card), nil
}

// countItems returns how many items the lists of a JSON document hold, counting an empty list or object once more.
// Decoding makes room for each, even for one of the wrong type.
func countItems(document []byte) int {
	count := 0
	inString := false
	for i := 0; i < len(document); i++ {
		switch c := document[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[', c == '{', c == ',':
			count++
		case c == ':':
			count-- // What began there was an object's member.
		}
	}
	return count
}

// copyAll leaves out the items that are null.
func copyAll[T any](items []*T, copyOf func(*T) *T) []*T {
	copies := []*T{}
	for _, item := range items {
		if item != nil {
			copies = append(copies, copyOf(item))
		}
	}
	return copies
}

func (h Host) card(card *board.Card) *board.Card {
	return &board.Card{
		Host:        string(h),
		Name:        board.FolderName(card.Name),
		Label:       safeLabel(card.Label),
		Branch:      text.Line(card.Branch),
		Repository:  safeLabel(card.Repository),
		Git:         safeGit(card.Git),
		Check:       safeCheck(card.Check),
		PullRequest: safePull(card.PullRequest),
		Sessions:    copyAll(card.Sessions, h.session),
	}
}

func (h Host) session(s *board.Session) *board.Session {
	return &board.Session{
		ID:         h.id(s.ID),
		Provider:   safeProvider(s.Provider),
		Thread:     text.Line(s.Thread),
		State:      safeState(s.State),
		Note:       text.Line(s.Note),
		Outcome:    safeOutcome(s),
		Resumable:  s.Resumable && s.State == session.Exited,
		Title:      text.Line(s.Title),
		Preview:    text.Line(s.Preview),
		Returned:   s.Returned,
		StandIn:    s.StandIn,
		Model:      text.Line(s.Model),
		Since:      safeTime(cmp.Or(s.Since, s.UpdatedAt)),
		UpdatedAt:  safeTime(s.UpdatedAt),
		Machine:    text.Line(s.Machine),
		Context:    safeContext(s.Context),
		Usage:      safeUsage(s.Usage),
		RateLimits: safeRateLimits(s.RateLimits),
		Subagents:  copyAll(s.Subagents, h.agent),
		Groups:     copyAll(s.Groups, h.group),
	}
}

func (h Host) group(g *board.Group) *board.Group {
	safe := &board.Group{
		ID:        h.id(g.ID),
		Source:    board.Source(text.Line(string(g.Source))),
		RunID:     text.Line(g.RunID),
		Revision:  text.Line(g.Revision),
		Name:      text.Line(g.Name),
		State:     safeState(g.State),
		Note:      text.Line(g.Note),
		Progress:  text.Line(g.Progress),
		StartedAt: safeTime(g.StartedAt),
		UpdatedAt: safeTime(g.UpdatedAt),
		Agents:    copyAll(g.Agents, h.agent),
		Usage:     safeUsage(g.Usage),
	}
	for _, p := range g.Phases[:min(len(g.Phases), maxPhases)] {
		safe.Phases = append(safe.Phases, board.Phase{Index: p.Index, Title: text.Line(p.Title)})
	}
	return safe
}

func (h Host) agent(a *board.Agent) *board.Agent {
	const maxAttempts = 999
	safe := &board.Agent{
		ID:         text.Line(a.ID),
		Label:      text.Line(a.Label),
		Parent:     text.Line(a.Parent),
		Phase:      text.Line(a.Phase),
		State:      safeState(a.State),
		Provider:   safeProvider(a.Provider),
		Attempt:    min(max(a.Attempt, 0), maxAttempts),
		Tokens:     safeCount(a.Tokens),
		Context:    safeContext(a.Context),
		Usage:      safeUsage(a.Usage),
		Model:      text.Line(a.Model),
		Preview:    text.Line(a.Preview),
		StartedAt:  safeTime(a.StartedAt),
		UpdatedAt:  safeTime(a.UpdatedAt),
		Machine:    text.Line(a.Machine),
		Replaced:   a.Replaced,
		Denied:     safeCount(a.Denied),
		Warning:    text.Line(a.Warning),
		Branch:     text.Line(a.Branch),
		Insertions: safeCount(a.Insertions),
		Deletions:  safeCount(a.Deletions),
	}
	safe.PhaseIndex = a.PhaseIndex // Group.PhaseOf only compares it.
	if a.Check == board.CheckPassed || a.Check == board.CheckFailed {
		safe.Check = a.Check
	}
	if a.Task != "" {
		safe.Task = h.id(a.Task)
	}
	return safe
}

// safeLabel leaves nothing that reads as a path on this machine.
func safeLabel(label string) string { return strings.TrimLeft(path.Clean("/"+text.Line(label)), "/ ") }

func safeProvider(p session.Provider) session.Provider {
	const longest = 12
	if !text.SafeID(string(p)) || len(p) > longest {
		return ""
	}
	return p
}

func safeState(s session.State) session.State {
	if s.Live() || slices.Contains([]session.State{session.Done, session.Failed, session.Stopped, session.Idle, session.Exited}, s) {
		return s
	}
	return session.Unknown
}

// safeTime drops a time that could not be written as JSON again.
func safeTime(t time.Time) time.Time {
	if _, err := t.UTC().MarshalJSON(); err != nil {
		return time.Time{}
	}
	return t.UTC()
}

func safeOutcome(s *board.Session) session.State {
	if s.State == session.Exited && (s.Outcome == session.Done || s.Outcome == session.Failed) {
		return s.Outcome
	}
	return ""
}

func safeCount(count int) int { return min(max(count, 0), maxCount) }

func safeGit(g *board.GitFacts) *board.GitFacts {
	if g == nil {
		return nil
	}
	var conflicts []board.Conflict
	for _, c := range g.Conflicts {
		conflict := board.Conflict{With: text.Line(c.With), Sibling: c.Sibling}
		for _, file := range c.Files {
			conflict.Files = append(conflict.Files, safeLabel(file))
		}
		conflicts = append(conflicts, conflict)
	}
	return &board.GitFacts{
		Landed: g.Landed, Conflicts: conflicts,
		Ahead: safeCount(g.Ahead), Behind: safeCount(g.Behind),
		Changed: safeCount(g.Changed), Untracked: safeCount(g.Untracked),
		Insertions: safeCount(g.Insertions), Deletions: safeCount(g.Deletions), NewLines: safeCount(g.NewLines),
	}
}

func isCheckState(state board.CheckState) bool {
	return state == board.CheckRunning || state == board.CheckPassed || state == board.CheckFailed
}

func safeCheck(c *board.Check) *board.Check {
	if c == nil || !isCheckState(c.State) {
		return nil
	}
	return &board.Check{State: c.State, Stale: c.Stale, EndedAt: safeTime(c.EndedAt)}
}

func safePull(p *board.PullRequest) *board.PullRequest {
	if p == nil {
		return nil
	}
	safe := &board.PullRequest{
		Number: safeCount(p.Number), URL: text.Line(p.URL), State: board.PullState(text.Line(string(p.State))),
		Review: board.Review(text.Line(string(p.Review))), Conflicting: p.Conflicting, Stale: p.Stale,
	}
	if isCheckState(p.Checks) {
		safe.Checks = p.Checks
	}
	for _, run := range p.Runs {
		if isCheckState(run.State) {
			safe.Runs = append(safe.Runs, board.CheckRun{Name: text.Line(run.Name), State: run.State, URL: text.Line(run.URL)})
		}
	}
	return safe
}

func safeContext(c session.Context) session.Context {
	return session.Context{Tokens: safeCount(c.Tokens), Window: safeCount(c.Window)}
}

func safeUsage(u session.Usage) session.Usage {
	return session.Usage{Tokens: safeCount(u.Tokens), CostUSD: min(max(u.CostUSD, 0), maxCount)}
}

func safeRateLimits(limits []session.RateLimit) []session.RateLimit {
	const most = 8
	var safe []session.RateLimit
	for _, limit := range limits[:min(len(limits), most)] {
		safe = append(safe, session.RateLimit{
			Window: text.Line(limit.Window), UsedPercent: min(max(limit.UsedPercent, 0), 100), ResetsAt: safeTime(limit.ResetsAt),
		})
	}
	return safe
}
