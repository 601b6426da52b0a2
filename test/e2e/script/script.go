// Package script is a scripted language model for testing against real coding
// agents. One loopback server speaks the dialects of Claude Code, Codex and
// opencode, and the same script drives any of them.
//
// The server keeps no position in a script. A marker in the newest prompt picks
// the script, and the number of tool results since that prompt picks the step,
// so retries, subagents and several sessions at once need no special care.
package script

import (
	"slices"
	"sync"
	"time"
)

// A Script is the model's side of one turn, and the record of its requests.
type Script struct {
	marker string
	steps  []Step

	mu       sync.Mutex
	requests []Request
}

// A Request is what an agent sent to the model.
type Request struct {
	At      time.Time // when it arrived
	Model   string
	Prompt  string   // the newest prompt
	Results []string // the tool results since then, one for each step taken
	// Credential is the API key or the Authorization header.
	Credential string
	Body       string // the whole request, as JSON in the agent's dialect
}

// Requests returns the requests that the script has received, oldest first.
func (s *Script) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Results returns the tool results in the script's latest request: element i is
// what the agent reported for step i.
func (s *Script) Results() []string {
	requests := s.Requests()
	if len(requests) == 0 {
		return nil
	}
	return requests[len(requests)-1].Results
}

// answer records req and returns the step that is due.
func (s *Script) answer(req Request) Step {
	s.mu.Lock()
	s.requests = append(s.requests, req)
	s.mu.Unlock()
	if len(req.Results) >= len(s.steps) {
		return Say(Done)
	}
	step := s.steps[len(req.Results)]
	if step.choose == nil {
		return step
	}
	chosen := step.choose(req)
	chosen.gates = slices.Concat(step.gates, chosen.gates)
	return chosen
}
