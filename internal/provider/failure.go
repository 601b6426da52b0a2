package provider

import (
	"regexp"
	"strings"
	"time"

	"muster/internal/board"
)

// CauseOf tells the kind of a child's failure from its words, which mostly come from the model's service and not from the agent.
func CauseOf(failure string, now time.Time) board.TaskFailure {
	says := func(pattern string) bool { return regexp.MustCompile(`(?i)` + pattern).MatchString(failure) }
	switch {
	case says(`disk quota`):
	case says(`usage.?limit|(hit|reached) your [\w -]*limit|rate.?limit|too many requests|(^|status:? |error:? \(?|code"?: ?)429\b|` +
		`(exceed|exhaust|insufficient)[\w -]*(quota|capacity)|quota.?(exceeded|exhausted)|resource.?(has been )?exhausted|` +
		`credit balance|out of (credits|extra usage)`):
		return board.TaskFailure{Kind: board.FailedAtUsageLimit, ResetsAt: resetIn(failure, now)}
	case says(`(^|status:? |error:? \(?|code"?: ?)401\b|unauthori[sz]ed|authenticat|not (logged|signed) in|(log|sign) ?in again|/login|` +
		`(invalid|incorrect|missing|no) [\w-]*api.?key|api.?key (is )?(not valid|invalid|missing)|set an auth method|token (has |is ` +
		`)?expired`):
		return board.TaskFailure{Kind: board.FailedAtAuth}
	}
	return board.TaskFailure{Kind: board.FailedOtherwise}
}

// resetIn reads a wait such as "try again in ~42 min" or "will reset after 1h2m3s". It returns the zero time if there is none.
func resetIn(failure string, now time.Time) time.Time {
	const part = `(\d+(?:\.\d+)?) ?(ms|[dhms])[a-z]*`
	wait := regexp.MustCompile(`(?:again|retry|resets?) (?:in|after) ~?((?:` + part +
		`[ ,]*)+)`).FindStringSubmatch(strings.ToLower(failure))
	if wait == nil {
		return time.Time{}
	}
	for _, found := range regexp.MustCompile(part).FindAllStringSubmatch(wait[1], -1) {
		span, _ := time.ParseDuration(found[1] + strings.Replace(found[2], "d", "h", 1))
		if found[2] == "d" {
			span *= 24
		}
		now = now.Add(span)
	}
	return now.UTC().Truncate(time.Second).Add(time.Second)
}
