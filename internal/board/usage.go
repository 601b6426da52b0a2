package board

// Usage is what was spent, as opposed to how large a context has grown.
type Usage struct {
	// Tokens counts the input and output of every request, cached or not.
	Tokens int `json:"tokens"`
	// CostUSD is 0 unless the provider states it.
	CostUSD float64 `json:"costUsd,omitempty"`
}

// Plus returns the sum of two usages.
func (u Usage) Plus(other Usage) Usage {
	return Usage{Tokens: u.Tokens + other.Tokens, CostUSD: u.CostUSD + other.CostUSD}
}
