package work

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"muster/internal/pulls"
	"muster/internal/store"
)

// hub is a scripted GitHub, which the real gh reaches through a socket.
type hub struct {
	sync.Mutex
	// pull is the fields of its one pull request. Without them it refuses, as at a rate limit.
	pull    string
	lists   int
	created string
}

func (h *hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.Lock()
	defer h.Unlock()
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json")
	reply := `{"repository":{"id":"R","name":"shop","owner":{"login":"you"},"defaultBranchRef":{"name":"main"},"viewerPermission":"WRITE"}}`
	switch query := string(body); {
	case strings.Contains(query, "PullRequestList"):
		if h.lists++; h.pull == "" {
			http.Error(w, `{"message":"API rate limit exceeded"}`, http.StatusForbidden)
			return
		}
		reply = `{"repository":{"pullRequests":{"nodes":[` + h.pull + `]}}}`
	case strings.Contains(query, "PullRequestCreate"):
		h.created = query
		reply = `{"createPullRequest":{"pullRequest":{"id":"P","url":"https://github.com/you/shop/pull/7"}}}`
	}
	_, _ = io.WriteString(w, `{"data":`+reply+`}`)
}

func (h *hub) set(pull string) (lists int) {
	h.Lock()
	defer h.Unlock()
	h.pull = pull
	return h.lists
}

func (m machine) onHub() *hub {
	m.Need("gh")
	h := &hub{pull: " "}
	listener, err := net.Listen("unix", m.Root+"/hub")
	m.Check(err)
	server := &http.Server{Handler: h, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	m.T.Cleanup(func() { _ = server.Close() })
	m.Write(m.Home+"/.config/gh/config.yml", "http_unix_socket: "+m.Root+"/hub\n")
	m.Write(m.Home+"/.config/gh/hosts.yml", "github.com:\n  user: you\n  oauth_token: dummy\n")
	m.inGit(m.Repo, `git clone -q --bare . ../origin; git remote add origin https://github.com/you/shop
		git config remote.origin.pushurl "$PWD/../origin"; git config protocol.https.allow never; git push -qu origin main`)
	return h
}

func TestAPullRequestIsOpenedAndShown(t *testing.T) {
	m := newProject(t)
	h := m.onHub()
	agent := m.worker("export", `echo new > new`)
	if out := m.Run("muster", "land", "--pr", "-m", "--Add it", agent.Path); !strings.Contains(out, "pull/7") {
		t.Errorf("it printed %s", out)
	}
	m.equal("the remote", m.inGit(m.Root+"/origin", `git log -1 --format=%s export; git log -1 --format=%s main`), "--Add it\nLines")

	head := m.inGit(agent.Path, `git rev-parse HEAD`)
	pull := func(fields string, checks ...string) string {
		return fmt.Sprintf(`{"number":7,"url":"https://github.com/you/shop/pull/7","state":"OPEN","headRefName":"export","headRefOid":%q,
			"headRepositoryOwner":{"login":"You"},
			"statusCheckRollup":{"nodes":[{"commit":{"statusCheckRollup":{"contexts":{"nodes":[%s]}}}}]}%s}`,
			head, strings.Join(checks, ","), fields)
	}
	const (
		passed  = `{"__typename":"CheckRun","name":"unit","status":"COMPLETED","conclusion":"SUCCESS","startedAt":"2027-01-01T11:00:00Z"}`
		earlier = `{"__typename":"CheckRun","name":"unit","status":"COMPLETED","conclusion":"CANCELLED","startedAt":"2027-01-01T10:00:00Z"}`
		failed  = `{"__typename":"StatusContext","context":"deploy \u009b2J\u202e #{pane_id}","state":"ERROR"}`
		pending = `{"__typename":"CheckRun","name":"lint","status":"QUEUED"}`
	)
	before := h.set(pull("", pending, passed))
	if m.card(agent.Path).PullRequest != nil {
		t.Error("gh was called with no dashboard")
	}
	var sides []string
	for range 3 {
		sides = append(sides, m.Tmux("new-window", "-dP", "-F", "#{pane_id}", "-c", m.Home, "muster"))
	}
	state := store.Store{Root: m.Home + "/.local/state/muster"}
	shows := "#7 ● checking"
	for i, next := range []struct{ pull, shows string }{
		{pull("", passed, failed), "#7 ✗ 1 check"},
		{pull("", earlier, passed), "#7 ✓ ready"},
		{pull(`,"isDraft":true`, passed), "#7\n"},
		{pull(`,"reviewDecision":"CHANGES_REQUESTED"`), "#7 ✗ changes requested"},
		{pull(`,"headRefOid":"another"`, failed), "#7\n"},
		{pull(`,"mergeable":"CONFLICTING"`), "#7 ✗ conflicts"},
		{pull(`,"state":"CLOSED"`, failed), "+1\n"},
		{pull(`,"state":"MERGED"`), "✓ landed"},
		{pull(`,"headRefOid":"another","headRepositoryOwner":{"login":"fork"}`), "+1\n"},
		{pull(`,"reviewDecision":"APPROVED"`), "#7 ✓ ready"},
		{"", "+1\n"},
		{},
	} {
		for _, side := range sides {
			m.Screen(side, shows)
		}
		if lists := h.set(next.pull) - before; lists != i+1 {
			t.Fatalf("%d calls in %d minutes", lists, i+1)
		}
		m.Check(store.Update(state, pulls.Path(state, m.Repo), func(r *pulls.Record) {
			if wait := time.Until(r.NextAt); wait < pulls.Interval/2 || next.shows == "" && wait < 5*pulls.Interval {
				t.Errorf("the next call would be in %s", wait)
			}
			if next.shows != "" {
				r.NextAt = time.Now()
			}
		}))
		shows = next.shows
	}
}
