package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/text"
)

// maxDenied bounds the refused tool calls that are kept for one task.
const maxDenied = 50

// Output is what a child has shown so far.
type Output struct {
	// Dir is where the child runs, for short paths.
	Dir     string
	Thread  string
	Model   string
	Preview string
	Tokens  int
	Context session.Context
	Denied  []string
	// Answer is the child's last words, whole. They are final only if Ended is set.
	Answer  string
	Ended   bool
	Failure string
	// Cause is what the agent has said of a failure, beyond its words.
	Cause board.TaskFailure
	// Unfinished is the background work that would be cut off if the child exited now, or has been.
	Unfinished []Work
	// Resting means that the turn is certainly over. Ended alone may be a guess, which the child's exit confirms.
	Resting bool
	// MayWake means that the child has had background work, whose end starts another turn.
	MayWake bool
	// Retry says why the child waits to ask its model again, while it does.
	Retry string
	Spending

	// calls describes the tool calls that have not ended, by id.
	calls map[string]string
}

// Work is something that a child has left to run in the background.
type Work struct {
	ID, Name string
	// Stopped means that it was ended early, and the child has not spoken since.
	Stopped bool
}

// Leave notes unfinished work. It keeps the name that the work had.
func (p *Output) Leave(work Work) {
	i := slices.IndexFunc(p.Unfinished, func(known Work) bool { return known.ID == work.ID })
	if i < 0 {
		p.Unfinished = append(p.Unfinished, work)
		return
	}
	known := &p.Unfinished[i]
	known.Name = cmp.Or(known.Name, work.Name)
	known.Stopped = known.Stopped || work.Stopped
}

// Finish notes that background work has come to its own end.
func (p *Output) Finish(id string) {
	p.Unfinished = slices.DeleteFunc(p.Unfinished, func(work Work) bool { return work.ID == id })
}

// Begin notes a tool call, for output that does not describe it again when it ends.
func (p *Output) Begin(id, call string) {
	p.Remember(id, call)
	p.Preview = cmp.Or(call, p.Preview)
}

// Remember is Begin without the preview.
func (p *Output) Remember(id, call string) {
	if p.calls == nil {
		p.calls = map[string]string{}
	}
	p.calls[id] = call
}

// End forgets a tool call, and returns what Begin was told of it.
func (p *Output) End(id string) string {
	call := p.calls[id]
	delete(p.calls, id)
	return call
}

// Deny notes a refused tool call, once.
func (p *Output) Deny(call string) {
	call = text.Line(call)
	if call != "" && len(p.Denied) < maxDenied && !slices.Contains(p.Denied, call) {
		p.Denied = append(p.Denied, call)
	}
}

// Retrying notes that a request to the model failed, and that the child will make it again. delay is 0 if it does not say when.
func (p *Output) Retrying(reason string, attempt, most int, delay time.Duration) {
	when := ""
	if delay >= time.Second {
		when = " in " + delay.Round(time.Second).String()
	}
	if strings.HasPrefix(reason, "429") || strings.Contains(strings.ToLower(strings.ReplaceAll(reason, "_", " ")), "rate limit") {
		reason = "rate limit"
	}
	p.Retry = text.Line(fmt.Sprintf("retry %d/%d%s: %s", attempt, most, when, reason))
}

// Say notes the child's latest words.
func (p *Output) Say(content string) {
	p.Answer = content
	p.Preview = cmp.Or(text.Prose(content), p.Preview)
}

// Spending works out what one run has spent, from providers that may count a whole conversation.
type Spending struct {
	// Usage is the run's own.
	Usage session.Usage
	// Earlier is the conversation's total before the run, and Total the latest that the provider has stated during it.
	Earlier, Total session.Usage

	responses map[string]int
}

// CountResponse notes the tokens of one response, which may be reported several times. It stands in until a total is stated.
func (s *Spending) CountResponse(id string, tokens int) {
	if s.responses == nil {
		s.responses = map[string]int{}
	}
	if added := tokens - s.responses[id]; added > 0 {
		s.Usage.Tokens += added
		s.responses[id] = tokens
	}
}

// StateTotal notes the conversation's total. The run is known to have spent at least
// ownTokens: a total that leaves less for it has been counted afresh.
func (s *Spending) StateTotal(total session.Usage, ownTokens int) {
	if total.Tokens <= s.Total.Tokens && total.CostUSD <= s.Total.CostUSD {
		return
	}
	s.Total = total
	s.Usage = total.Minus(s.Earlier)
	if s.Usage.Tokens < ownTokens || s.Usage.CostUSD < 0 {
		s.Usage = total
	}
}
