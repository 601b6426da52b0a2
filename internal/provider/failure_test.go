package provider_test

import (
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/provider"
)

func TestTheCauseOfAFailure(t *testing.T) {
	now := time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC)
	limit := func(wait time.Duration) board.TaskFailure {
		return board.TaskFailure{Kind: board.FailedAtUsageLimit, ResetsAt: now.Add(wait + time.Second)}
	}
	someLimit := board.TaskFailure{Kind: board.FailedAtUsageLimit}
	auth, other := board.TaskFailure{Kind: board.FailedAtAuth}, board.TaskFailure{Kind: board.FailedOtherwise}
	for words, want := range map[string]board.TaskFailure{
		"You've hit your session limit · resets 3pm":                            someLimit,
		"exceeded retry limit, last status: 429 Too Many Requests":              someLimit,
		"You exceeded your current quota, please check your plan":               someLimit,
		"You have hit your ChatGPT usage limit. Try again in ~42 min.":          limit(42 * time.Minute),
		"You have exhausted your capacity. Your quota will reset after 1h2m3s.": limit(time.Hour + 123*time.Second),
		"Usage limit reached. Try again in 2 days 3 hours":                      limit(51 * time.Hour),
		"Invalid API key · Please run /login":                                   auth,
		"unexpected status 401 Unauthorized":                                    auth,
		"API key not valid. Please pass a valid API key.":                       auth,
		"Prompt is too long: 240129 tokens":                                     other,
		"write main.go:429: disk quota exceeded":                                other,
		"API Error: 500, try again in 5 minutes":                                other,
	} {
		if got := provider.CauseOf(words, now); got != want {
			t.Errorf("%q is %v, want %v", words, got, want)
		}
	}
}
