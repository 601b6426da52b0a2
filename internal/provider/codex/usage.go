package codex

import (
	"time"

	"muster/internal/session"
)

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
	return session.Context{Tokens: r.Payload.Info.Last.Tokens, Window: r.Payload.Info.Window}
}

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
