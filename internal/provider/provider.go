// Package provider says what the rest of muster needs from each kind of agent.
// All that is particular to one lies in its own package below this one, and
// package all lists them.
//
// Provider is what every agent must supply, and gives it a row. Every other
// ability is a small interface of its own, which a provider that lacks the
// ability does not implement. Callers hold a Set, and ask it with As.
package provider

import (
	"strings"

	"muster/internal/homes"
	"muster/internal/session"
)

// Provider is one kind of agent.
type Provider interface {
	// Name is also the agent's command.
	Name() session.Provider
	// Home says where the agent keeps its configuration.
	Home() homes.Home
	// Events turns one hook payload into events, whose times the caller fills in.
	// A payload that muster has no use for gives none, and no error.
	Events(payload []byte, from session.Origin) ([]session.Event, error)
}

// Folder is a provider whose events depend on those before them. It keeps what
// it must remember in Record.Private, and calls Record.Apply with what an event comes to.
type Folder interface {
	Fold(r *session.Record, e session.Event)
}

// Fold adds one of a provider's events to a record.
func Fold(p Provider, r *session.Record, e session.Event) {
	if folder, ok := p.(Folder); ok {
		folder.Fold(r, e)
		return
	}
	r.Apply(e)
	r.Private = nil
}

// Set is the providers that a muster knows.
type Set []Provider

// Find returns the provider with a name.
func (s Set) Find(name session.Provider) (Provider, bool) {
	for _, p := range s {
		if p.Name() == name {
			return p, true
		}
	}
	return nil, false
}

// Names lists the providers' names.
func (s Set) Names() []session.Provider {
	names := make([]session.Provider, len(s))
	for i, p := range s {
		names[i] = p.Name()
	}
	return names
}

// As returns the provider with a name, if there is one and it has the ability T.
func As[T any](s Set, name session.Provider) (T, bool) {
	p, _ := s.Find(name)
	ability, ok := p.(T)
	return ability, ok
}

// NamesWith lists the providers that have the ability T.
func NamesWith[T any](s Set) []session.Provider {
	var names []session.Provider
	for _, p := range s {
		if _, able := p.(T); able {
			names = append(names, p.Name())
		}
	}
	return names
}

// List writes names as prose, such as "a, b or c".
func List(names []session.Provider, conjunction string) string {
	var text strings.Builder
	for i, name := range names {
		switch {
		case i == 0:
		case i == len(names)-1:
			text.WriteString(" " + conjunction + " ")
		default:
			text.WriteString(", ")
		}
		text.WriteString(string(name))
	}
	return text.String()
}
