package board

import "math"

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
