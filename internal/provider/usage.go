package provider

import (
	"muster/internal/session"
)

// Meter works out what one run has spent, from providers that may count a whole conversation.
type Meter struct {
	// Usage is the run's own.
	Usage session.Usage
	// Earlier is the conversation's total before the run, and Total the latest that the provider has stated during it.
	Earlier, Total session.Usage

	responses map[string]int
}

// CountResponse notes the tokens of one response, which may be reported several times. It stands in until a total is stated.
func (m *Meter) CountResponse(id string, tokens int) {
	if m.responses == nil {
		m.responses = map[string]int{}
	}
	if added := tokens - m.responses[id]; added > 0 {
		m.Usage.Tokens += added
		m.responses[id] = tokens
	}
}

// StateTotal notes the conversation's total. The run is known to have spent at least
// ownTokens: a total that leaves less for it has been counted afresh.
func (m *Meter) StateTotal(total session.Usage, ownTokens int) {
	if total.Tokens <= m.Total.Tokens && total.CostUSD <= m.Total.CostUSD {
		return
	}
	m.Total = total
	m.Usage = total.Minus(m.Earlier)
	if m.Usage.Tokens < ownTokens || m.Usage.CostUSD < 0 {
		m.Usage = total
	}
}
