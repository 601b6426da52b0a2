package script

import (
	"context"
	"slices"
	"sync"
)

// A Gate holds answers back until the test opens it, which freezes an agent in
// mid-turn. Several steps may share one gate.
type Gate struct {
	opened chan struct{}
	once   sync.Once
}

// NewGate returns a closed gate.
func NewGate() *Gate { return &Gate{opened: make(chan struct{})} }

// Hold returns step, delayed until the gate is open.
func (g *Gate) Hold(step Step) Step {
	step.gates = slices.Concat([]*Gate{g}, step.gates)
	return step
}

// Open lets through the requests that wait and all later ones.
func (g *Gate) Open() { g.once.Do(func() { close(g.opened) }) }

// pass waits at each gate in turn. It reports false if the agent hung up first.
func pass(ctx context.Context, gates []*Gate) bool {
	for _, g := range gates {
		select {
		case <-g.opened:
		case <-ctx.Done():
			return false
		}
	}
	return true
}
