package session

import (
	"cmp"
	"fmt"
	"math"
	"time"
)

// Context is how large a conversation has grown: what its latest request held.
type Context struct {
	Tokens int `json:"tokens"`
	// Window is the most that the model can hold, or 0 if the provider has not said.
	Window int `json:"window,omitempty"`
}

// Or fills in what c does not say from an older context.
func (c Context) Or(older Context) Context {
	return Context{Tokens: cmp.Or(c.Tokens, older.Tokens), Window: cmp.Or(c.Window, older.Window)}
}

// Percent returns how full the window is, if its size is known.
func (c Context) Percent() (percent int, known bool) {
	if c.Window <= 0 || c.Tokens <= 0 {
		return 0, false
	}
	return int(min(math.Round(100*float64(c.Tokens)/float64(c.Window)), 100)), true
}

// RateLimit is how much of one of an account's allowances is used, as its provider last stated.
type RateLimit struct {
	// Window is the allowance's period, such as "5h" or "7d".
	Window      string    `json:"window"`
	UsedPercent float64   `json:"used_percent"`
	ResetsAt    time.Time `json:"resets_at,omitzero"`
}

// NewRateLimit takes the time of the reset in Unix seconds, or 0.
func NewRateLimit(period time.Duration, usedPercent float64, resetsAt int64) RateLimit {
	const day = 24 * time.Hour
	// A later time could not be written as JSON.
	const latestReset = 1 << 37
	limit := RateLimit{UsedPercent: min(max(usedPercent, 0), 100)}
	switch {
	case period >= day:
		limit.Window = fmt.Sprintf("%dd", period.Round(day)/day)
	case period >= time.Hour:
		limit.Window = fmt.Sprintf("%dh", period.Round(time.Hour)/time.Hour)
	case period > 0:
		limit.Window = fmt.Sprintf("%dm", period/time.Minute)
	}
	if resetsAt > 0 && resetsAt < latestReset {
		limit.ResetsAt = time.Unix(resetsAt, 0).UTC()
	}
	return limit
}

// Figures is what a provider's files, or its status line, say of a lead's conversation.
type Figures struct {
	Context    Context     `json:"context,omitzero"`
	Usage      Usage       `json:"usage,omitzero"`
	RateLimits []RateLimit `json:"rate_limits,omitempty"`
}

// Usage is what was spent, as opposed to how large a context has grown.
type Usage struct {
	// Tokens counts the input and output of every request, cached or not.
	Tokens int `json:"tokens"`
	// CostUSD is 0 unless the provider states it.
	CostUSD float64 `json:"costUsd,omitempty"`
}

// Plus returns the sum of two usages.
func (u Usage) Plus(other Usage) Usage {
	// Rounding keeps the noise of binary fractions out of replies.
	const partsOfADollar = 1e9
	// A cost that overflowed could not be written as JSON.
	const mostDollars = 1e15
	cost := min(max(u.CostUSD+other.CostUSD, -mostDollars), mostDollars)
	cost = math.Round(cost*partsOfADollar) / partsOfADollar
	return Usage{Tokens: u.Tokens + other.Tokens, CostUSD: cost}
}

// Minus returns what u has more than other.
func (u Usage) Minus(other Usage) Usage {
	return u.Plus(Usage{Tokens: -other.Tokens, CostUSD: -other.CostUSD})
}
