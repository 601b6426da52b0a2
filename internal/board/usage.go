package board

import (
	"math"
	"time"
)

// Context is how large a conversation has grown: what its latest request held.
type Context struct {
	Tokens int `json:"tokens"`
	// Window is the most that the model can hold, or 0 if the provider has not said.
	Window int `json:"window,omitempty"`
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
	cost := math.Round((u.CostUSD+other.CostUSD)*partsOfADollar) / partsOfADollar
	return Usage{Tokens: u.Tokens + other.Tokens, CostUSD: cost}
}

// Minus returns what u has more than other.
func (u Usage) Minus(other Usage) Usage {
	return u.Plus(Usage{Tokens: -other.Tokens, CostUSD: -other.CostUSD})
}
