package codex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"strings"
	"time"

	"muster/internal/disk"
	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
)

// firstLine returns the line in which a transcript describes its thread, or nil until that is whole.
func firstLine(transcript string) []byte {
	var first []byte
	var tail disk.Tail
	_ = tail.Forward(transcript, disk.Reader{Line: func(line []byte) bool {
		first = bytes.Clone(line)
		return false
	}})
	return first
}

// transcriptRow is a line of a Codex transcript.
type transcriptRow struct {
	Type    string       `json:"type"`
	At      lenient.Time `json:"timestamp"`
	Payload rowPayload   `json:"payload"`
}

type rowPayload struct {
	Type        string `json:"type"`
	Turn        string `json:"turn_id"`
	LastMessage string `json:"last_agent_message"`
	Error       *struct {
		Message string `json:"message"`
	} `json:"error"`
	Info struct {
		Total struct {
			Tokens int `json:"total_tokens"`
		} `json:"total_token_usage"`
		Last struct {
			Tokens int `json:"total_tokens"`
		} `json:"last_token_usage"`
		Window int `json:"model_context_window"`
	} `json:"info"`
	ThreadTotal struct {
		Tokens int `json:"total_tokens"`
	} `json:"thread_token_usage"`
	Attribution struct {
		Trigger string `json:"turn_trigger"`
	} `json:"turn_attribution"`
	Goal   struct{ Objective, Status string }
	Origin struct{ Subagent string } `json:"source"`
	Limits rateLimits                `json:"rate_limits"`
	Mode   struct {
		Mode string `json:"mode"`
	} `json:"collaboration_mode"`
	Dir     string `json:"cwd"`
	Profile struct {
		Type  string `json:"type"`
		Files struct {
			Type    string `json:"type"`
			Entries []struct {
				Access string `json:"access"`
				Path   struct {
					Path string `json:"path"`
				} `json:"path"`
			} `json:"entries"`
		} `json:"file_system"`
	} `json:"permission_profile"`
	Model      string                `json:"model"`
	Output     json.RawMessage       `json:"output"`
	Originator string                `json:"originator"`
	Source     string                `json:"thread_source"`
	ForkedFrom string                `json:"forked_from_id"`
	Approvals  lenient.Later[string] `json:"approval_policy"`
	Reviewer   string                `json:"approvals_reviewer"`
	AgentPath  string                `json:"agent_path"`
	Nickname   string                `json:"agent_nickname"`

	// The rest is a message, a tool call or an item.
	Role, Name, Message string
	Call                string `json:"call_id"`
	// A function has Arguments, which are JSON. Any other tool has an Input of free text.
	Arguments, Input string
	Content          parts
	Item             struct {
		Type, Text string
		Content    parts
		Review     codeReview `json:"review_output"`
	}
}

// Turn returns what the row says of its turn, if anything: Working when it
// begins, then Done, Failed or Stopped, with the last words or the error.
func (r transcriptRow) Turn() (state session.State, content string) {
	switch p := r.Payload; {
	case r.Type != "event_msg":
	case p.Type == "task_started":
		return session.Working, ""
	case p.Type == "turn_aborted":
		return session.Stopped, ""
	case p.Type == "task_complete" && p.Error != nil:
		return session.Failed, errorText(p.Error.Message)
	case p.Type == "task_complete":
		return session.Done, text.Prose(plainAnswer(p.LastMessage))
	}
	return "", ""
}

// Access returns what a turn_context row lets its turn do, or "" if it does not say.
func (r transcriptRow) Access() session.Access {
	p := r.Payload
	switch {
	case p.Mode.Mode == "plan":
		return session.Read
	case p.Profile.Type == "disabled":
		return session.Full
	case p.Profile.Files.Type != "restricted":
		return ""
	}
	for _, entry := range p.Profile.Files.Entries {
		if entry.Access == "write" && entry.Path.Path != "" && strings.HasPrefix(p.Dir+"/", strings.TrimSuffix(entry.Path.Path, "/")+"/") {
			return session.Edit
		}
	}
	return session.Read
}

// Label returns the name that a subagent was given, if any, from its transcript's first row.
func (r transcriptRow) Label() string {
	if r.Payload.AgentPath != "" {
		return text.Line(path.Base(r.Payload.AgentPath))
	}
	return ""
}

// plainAnswer puts in words the JSON with which /review ends. Any other answer stays as it is.
func plainAnswer(answer string) string {
	review, _ := lenient.Decode[codeReview]([]byte(answer))
	if review.Verdict == "" {
		return answer
	}
	return review.words()
}

// codeReview is the outcome of /review.
type codeReview struct {
	Findings []struct{ Title string }
	Verdict  string `json:"overall_correctness"`
	// Explanation is the reviewer's whole answer if Codex could not read that.
	Explanation string `json:"overall_explanation"`
}

func (r codeReview) words() string {
	lines := []string{cmp.Or(plainAnswer(r.Explanation), r.Verdict)}
	for _, finding := range r.Findings {
		lines = append(lines, finding.Title)
	}
	return strings.Join(lines, "\n")
}

func errorText(message string) string { return text.Line(wholeError(message)) }

// wholeError unwraps a message that is an API's whole JSON reply.
func wholeError(message string) string {
	type reply struct {
		Error struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	inner, _ := lenient.Decode[reply]([]byte(message))
	return cmp.Or(inner.Error.Message, message)
}

// rateLimits are those of a token_count row. An account with an API key has none.
type rateLimits struct {
	// ID names the allowance. A model may have one of its own, beside the account's.
	ID        string     `json:"limit_id"`
	Primary   *rateLimit `json:"primary"`
	Secondary *rateLimit `json:"secondary"`
}

func (l rateLimits) ofAccount() bool { return l.ID == "" || l.ID == "codex" }

type rateLimit struct {
	Used    float64 `json:"used_percent"`
	Minutes int     `json:"window_minutes"`
	// ResetsAt is in seconds.
	ResetsAt int64 `json:"resets_at"`
}

// Context returns the size of the conversation after the response that a token_count row reports.
func (r transcriptRow) Context() session.Context {
	info := r.Payload.Info
	if info.Window > 0 && info.Total.Tokens == info.Window {
		// This is how Codex marks a request that was refused as too long.
		return session.Context{Tokens: info.Window, Window: info.Window}
	}
	return session.Context{Tokens: info.Last.Tokens, Window: info.Window}
}

// spending is a thread's tokens, of which a transcript has two totals. Only newer versions write the recorded one,
// and Codex overwrites the counted one when the context overflows.
type spending struct{ recorded, counted int }

// spending returns the total that the row states, if any.
func (r transcriptRow) spending() spending {
	return spending{recorded: r.Payload.ThreadTotal.Tokens, counted: r.Payload.Info.Total.Tokens}
}

// or fills in what s does not say from older totals.
func (s spending) or(older spending) spending {
	return spending{cmp.Or(s.recorded, older.recorded), cmp.Or(s.counted, older.counted)}
}

func (s spending) tokens() int { return cmp.Or(s.recorded, s.counted) }

// RateLimits returns those that a token_count row states.
func (r transcriptRow) RateLimits() []session.RateLimit {
	var limits []session.RateLimit
	for _, limit := range []*rateLimit{r.Payload.Limits.Primary, r.Payload.Limits.Secondary} {
		if limit != nil {
			limits = append(limits, session.NewRateLimit(time.Duration(limit.Minutes)*time.Minute, limit.Used, limit.ResetsAt))
		}
	}
	return limits
}
