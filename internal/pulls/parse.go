package pulls

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/text"
)

const fields = "number,url,state,isDraft,headRefName,headRefOid,headRepositoryOwner,reviewDecision,mergeable,statusCheckRollup"

// request is a pull request, with what tells whose it is.
type request struct {
	board.PullRequest
	Branch string `json:"branch"`
	Owner  string `json:"owner"`
	Commit string `json:"commit"`
}

// reply is a pull request as gh prints it.
type reply struct {
	Number                  int
	URL, State              string
	IsDraft                 bool
	HeadRefName, HeadRefOid string
	HeadRepositoryOwner     struct{ Login string }
	ReviewDecision          string
	Mergeable               string
	StatusCheckRollup       []run
}

// run has the fields of both a CheckRun and a StatusContext.
type run struct {
	Name, WorkflowName, Status, Conclusion, DetailsURL string
	Context, State, TargetURL                          string
	StartedAt                                          string
}

// parse reads gh's list. branch is the one that was asked for, if any.
func parse(out []byte, branch string) (requests []request, err error) {
	var replies []reply
	if err := json.Unmarshal(out, &replies); err != nil {
		return nil, fmt.Errorf("gh's list of pull requests cannot be read: %w", err)
	}
	for _, r := range replies {
		pull := board.PullRequest{
			Number: r.Number, URL: text.Line(r.URL), State: board.PullState(lower(r.State)), Review: board.Review(lower(r.ReviewDecision)),
			Runs: latestRuns(r.StatusCheckRollup), Conflicting: r.Mergeable == "CONFLICTING",
		}
		if r.IsDraft && pull.State == board.PullOpen {
			pull.State = board.PullDraft
		}
		for _, state := range []board.CheckState{board.CheckPassed, board.CheckRunning, board.CheckFailed} {
			if slices.ContainsFunc(pull.Runs, func(run board.CheckRun) bool { return run.State == state }) {
				pull.Checks = state
			}
		}
		requests = append(requests, request{pull, cmp.Or(r.HeadRefName, branch), r.HeadRepositoryOwner.Login, r.HeadRefOid})
	}
	return requests, nil
}

func lower(word string) string { return strings.ToLower(text.Line(word)) }

// latestRuns leaves out the checks that were skipped, and those that have been run again.
func latestRuns(all []run) (runs []board.CheckRun) {
	latest := map[[3]string]string{}
	keyOf := func(r run) [3]string { return [3]string{r.WorkflowName, r.Name, r.Context} }
	for _, r := range all {
		latest[keyOf(r)] = max(latest[keyOf(r)], r.start())
	}
	for _, r := range all {
		if state := r.state(); state != "" && r.start() == latest[keyOf(r)] {
			runs = append(runs, board.CheckRun{
				Name: text.Line(cmp.Or(r.Name, r.Context)), State: state, URL: text.Line(cmp.Or(r.DetailsURL, r.TargetURL)),
			})
		}
	}
	return runs
}

// start sorts as time does, and puts a run that is yet to end last.
func (r run) start() string {
	if r.state() == board.CheckRunning {
		return "now"
	}
	return r.StartedAt
}

func (r run) state() board.CheckState {
	if r.Status != "" && r.Status != "COMPLETED" {
		return board.CheckRunning
	}
	switch cmp.Or(r.Conclusion, r.State) {
	case "PENDING", "EXPECTED":
		return board.CheckRunning
	case "SUCCESS":
		return board.CheckPassed
	case "FAILURE", "ERROR", "TIMED_OUT", "CANCELLED", "ACTION_REQUIRED", "STARTUP_FAILURE":
		return board.CheckFailed
	}
	return ""
}
