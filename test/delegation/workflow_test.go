package delegation

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"muster/internal/answer"
	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/ledger"
	"muster/internal/provider/all"
	"muster/internal/session"
	"muster/internal/store"
	"muster/test/rig"
	"muster/test/stage"
)

func TestStatusAnswersInOneCall(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	long := "x" + strings.Repeat("é", 400)
	p.Delegate("say "+long, rig.In("long"), rig.Waiting)
	p.Delegate("echo broken >&2; exit 1", rig.In("broken"), rig.Waiting)
	p.Delegate("await never", rig.In("slow"))
	p.Delegate("sleep 1; say quick", rig.In("quick"))
	g := rig.Call[delegate.GroupReport](p, "workflow_status", `{"id":"g","until":"any"}`)
	rig.Equal(t, "the status", g.Status, ledger.GroupRunning)
	rig.Equal(t, "the ends of the long answer", g.Agents[0].Result, long[:297]+" … "+long[len(long)-296:])
	rig.Equal(t, "that it goes on", g.Agents[0].More, true)
	rig.Equal(t, "that the error is given", strings.Contains(g.Agents[1].Error, "broken"), true)
	rig.Equal(t, "the short answer", g.Agents[3].Result, "quick")
	rig.Equal(t, "that it goes on", g.Agents[3].More, false)
	p.Refuses("workflow_status", `{"id":"g","until":"some"}`, "until")
}

func TestARetrySaysSoAndKeepsItsPhase(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	created := rig.Call[delegate.GroupReport](p, "workflow_update", `{"id":"g"}`)
	rig.Equal(t, "that the first update creates", created.Created && rig.HasNote(created.Notes, "Created"), true)
	first := p.Delegate("await never", `"workflow":{"id":"g","agentKey":"k","phase":{"index":2}}`)
	rig.Equal(t, "that the second does", rig.Call[delegate.GroupReport](p, "workflow_update", `{"id":"g","progress":"old"}`).Created, false)
	second := p.Delegate("say again", `"workflow":{"id":"g","agentKey":"k"}`, rig.Waiting)
	rig.Equal(t, "the first attempt", first.Attempt, 1)
	rig.Equal(t, "the second attempt", second.Attempt, 2)
	rig.Equal(t, "what it replaces", second.Replaces, first.ID)
	rig.Equal(t, "that only the second is called a retry", rig.HasNote(second.Notes, "retry") && !rig.HasNote(first.Notes, "retry"), true)
	g := p.Group()
	rig.Equal(t, "the phase", g.Agents[0].PhaseIndex, 2)
	rig.Equal(t, "the phases", len(g.Phases), 1)
	rig.Equal(t, "the progress", g.Progress, "")
	rig.Equal(t, "what is still active", strings.Join(g.Agents[0].StillActive, " "), first.ID)
	rows := rig.SessionsWithGroups(s)[0].Groups[0].Agents
	rig.Equal(t, "that the first is drawn", len(rows) == 2 && rows[0].Replaced && rows[0].Task == first.ID, true)
}

func TestRepliesNoteWhatAChildLacks(t *testing.T) {
	s := rig.Delegating(t)
	s.Repository()
	s.Run("cp", s.Bin+"/claude", s.Bin+"/opencode")
	p := rig.ClaudeParent(s, "acceptEdits")
	const isolated = `"isolation":"worktree"`
	rig.Equal(t, "the notes on a reader that was asked for", len(p.Delegate("say a", `"access":"read"`, rig.Waiting).Notes), 0)
	clean := p.Delegate("say a", isolated, `"access":"read"`, rig.Waiting).Notes
	rig.Equal(t, "that an implementer only reads", len(clean) == 1 && rig.HasNote(clean, "only read"), true)
	s.Write(s.Repo+"/draft", "mine")
	notes := p.Delegate("true", isolated, `"provider":"opencode"`).Notes
	rig.Equal(t, "that only the shell is missing", rig.HasNote(notes, "no shell") && !rig.HasNote(notes, "uncommitted"), true)
	rig.Equal(t, "that the draft is missing from a base", rig.HasNote(p.Delegate("say a", `"base":"HEAD"`).Notes, "uncommitted"), true)
}

func TestAReviewerIsToldOfUnfinishedWork(t *testing.T) {
	s := rig.Delegating(t)
	s.Repository()
	s.Run("cp", s.Bin+"/claude", s.Bin+"/opencode")
	p := rig.ClaudeParent(s, "acceptEdits")
	writer := p.Delegate("await go", `"provider":"opencode"`, `"isolation":"worktree"`)
	review := func() []string { return p.Delegate("say ok", `"access":"read"`, `"worktreeOf":"`+writer.ID+`"`).Notes }
	rig.Equal(t, "the note while the writer works", rig.HasNote(review(), writer.ID), true)
	s.Write(s.Home+"/go", "")
	p.Ended(writer.ID)
	rig.Equal(t, "the note after its end", rig.HasNote(review(), writer.ID), false)
}

func TestAReplySaysWhenNobodyWillBeWoken(t *testing.T) {
	s := rig.Delegating(t)
	const warning = "will not be woken"
	const hook = `echo '{"session_id":"thread-'$$'"}' | muster bell claude >/dev/null`
	headless := rig.Connect(s, stage.Claude, "claude-code", "export CLAUDE_CODE_ENTRYPOINT=sdk-cli", hook)
	headless.Event("SessionStart")
	rig.Equal(t, "the warning to a headless parent", rig.HasNote(headless.Delegate("await never").Notes, warning), true)
	p := rig.Connect(s, stage.Claude, "claude-code", "export CLAUDE_CODE_ENTRYPOINT=cli", hook)
	p.Event("SessionStart")
	rig.Equal(t, "the warning to a parent that is woken", rig.HasNote(p.Delegate("await never").Notes, warning), false)
	nested := p.Delegate(`muster delegate "await never" > $HOME/reply; say ok`, rig.Waiting)
	rig.Equal(t, "the nested task", nested.Status, ledger.TaskCompleted)
	rig.Equal(t, "the warning to a task", strings.Contains(s.Run("cat", s.Home+"/reply"), warning), true)
	s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\nwake = false\n")
	rig.Equal(t, "the warning with waking off", rig.HasNote(p.Delegate("await never").Notes, warning), true)
	rig.Equal(t, "the warning about a task that has ended", rig.HasNote(p.Delegate("say a", rig.Waiting).Notes, warning), false)
}

func TestWorktreesGoWithAGroupThatIsTakenOver(t *testing.T) {
	s := rig.Delegating(t)
	s.Repository()
	old := rig.ClaudeParent(s, "default")
	heir := rig.ClaudeParent(s, "default")
	built := old.Delegate("echo work > made; say ok", rig.In("builder"), `"isolation":"worktree"`, rig.Waiting)
	inIt := `"worktreeOf":"` + built.ID + `"`
	heir.Refuses("delegate_task", `{"task":"say no",`+inIt+`}`, "another thread")
	_ = old.Session.Close()
	rig.Call[delegate.GroupReport](heir, "workflow_update", `{"id":"g","from":"`+old.Thread+`"}`)
	rig.Equal(t, "what the reviewer reads", heir.Delegate("say $(cat made)", rig.In("reviewer"), inIt, rig.Waiting).Result, "work")
	rig.Equal(t, "the row of the follow-up", heir.Delegate("say more", `"continue":"`+built.ID+`"`, rig.Waiting).Replaces, built.ID)
	if _, err := s.Try("muster", "delegate", "say no", "--thread", old.Thread, "--in", built.ID); err == nil {
		t.Error("the old thread can still work there")
	}
}

func TestAWaitingGroupNeedsTheUser(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	p.Delegate("await never", rig.In("slow"))
	needs := func() bool { return strings.Contains(s.Run("muster", "status", "--tmux"), "magenta") }
	rig.Equal(t, "the need before the question", needs(), false)
	rig.Call[delegate.GroupReport](p, "workflow_update", `{"id":"g","status":"waiting"}`)
	rig.Equal(t, "the need while a task runs", needs(), true)
	_ = p.Session.Close()
	rig.Equal(t, "the parent", rig.SessionsWithGroups(s)[0].State, session.Exited)
	rig.Equal(t, "the need after its exit", needs() && len(s.Board().Callers()) == 1, true)
}

func TestTakingAGroupOver(t *testing.T) {
	s := rig.Delegating(t)
	old := rig.ClaudeParent(s, "default")
	heir := rig.ClaudeParent(s, "default")
	running := old.Delegate("await go; say late", rig.In("slow"), `"clientRequestId":"1"`)
	rig.Call[delegate.GroupReport](old, "workflow_update", `{"id":"other"}`)
	s.Run("sh", "-c", "mkdir $HOME/elsewhere && cd $HOME/elsewhere && muster workflow update far --thread t")
	listed := rig.Call[delegate.StatusReply](heir, "workflow_status", `{}`).Groups
	if len(listed) != 2 || !listed[0].Live || !listed[1].Live {
		t.Fatalf("the list: %+v", listed)
	}
	giver := listed[0].Thread
	take := `{"id":"g","from":"` + giver + `"}`
	heir.Refuses("workflow_update", take, "still live")
	heir.Refuses("workflow_update", `{"id":"h","from":"`+giver+`"}`, "has no workflow")
	_ = old.Session.Close()

	// A takeover that was cut short before its commit has taken nothing.
	own := ledger.Open(s.Store, ledger.KeyOf(s.Store, heir.Thread))
	s.Check(own.SaveTakeover(ledger.Takeover{Group: "g", Ledger: ledger.KeyOf(s.Store, giver)}))
	heir.Refuses("workflow_status", `{"id":"g"}`, "belongs to thread")

	for range 2 {
		g := rig.Call[delegate.GroupReport](heir, "workflow_update", take)
		rig.Equal(t, "that the group is the old one", !g.Created && heir.Group().Agents[0].Task == running.ID, true)
	}
	s.Write(s.Home+"/go", "")
	rig.Equal(t, "the answer", heir.Ended(running.ID).Result, "late")
	rig.Equal(t, "the retry", heir.Delegate("say new", rig.In("slow"), rig.Waiting, `"clientRequestId":"1"`).Replaces, running.ID)
	holders := map[string]string{}
	for _, session := range rig.SessionsWithGroups(s) {
		for _, g := range session.Groups {
			holders[g.RunID] += session.Thread
		}
	}
	rig.Equal(t, "whose row has the group", holders["g"], heir.Thread)
	rig.Equal(t, "whose row has the other", holders["other"], giver)
	if _, err := s.Try("muster", "workflow", "update", "g", "--thread", giver); err == nil {
		t.Error("the old thread can still change the group")
	}

	_ = heir.Session.Close()
	s.Run("muster", "workflow", "update", "g", "--thread", giver, "--from", heir.Thread)
	var reply delegate.StatusReply
	s.Check(json.Unmarshal([]byte(s.Run("muster", "workflow", "list", "--json")), &reply))
	rig.Equal(t, "the group, taken back", reply.Groups[0],
		delegate.GroupEntry{ID: "g", Name: "g", Status: ledger.GroupCompleted, Thread: giver})
}

func TestRowsTellOfDenialsChangesAndEveryAttempt(t *testing.T) {
	s := rig.Delegating(t)
	s.Repository()
	p := rig.ClaudeParent(s, "acceptEdits")
	const ending = `echo '{"type":"result","subtype":"success","result":"ok","total_cost_usd":0.25,` +
		`"permission_denials":[{"tool_name":"Bash","tool_input":{"command":"make"}}]}'`
	for range 2 {
		p.Delegate("seq 3 > made; "+ending, rig.In("builder"), `"isolation":"worktree"`, `"access":"read"`, rig.Waiting)
	}
	g := rig.SessionsWithGroups(s)[0].Groups[0]
	rig.Equal(t, "the cost of both attempts", g.Usage.CostUSD, 0.5)
	rig.Equal(t, "the cost that the parent is told", p.Group().Usage, g.Usage)
	rig.Equal(t, "the rows", len(g.Agents), 1)
	rig.Equal(t, "the denials", g.Agents[0].Denied, 1)
	rig.Equal(t, "the branch", g.Agents[0].Branch, "muster/g/builder-2")
	rig.Equal(t, "the lines added", g.Agents[0].Insertions, 3)
}

func TestNobodyIsWokenForWhatAChildDelegated(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	outer := p.Delegate(`muster delegate 'await never' > "$HOME/inner"; echo > "$HOME/delegated"; await never`)
	s.Until("the child has delegated", func() bool { return s.Read(s.Home+"/delegated") != "" })
	inner, _, _ := strings.Cut(s.Read(s.Home+"/inner"), " ")
	inbox := s.Read(s.Store.Path(store.Inboxes, store.Key(p.Thread)))
	if !strings.Contains(inbox, outer.ID) || strings.Contains(inbox, inner) {
		t.Errorf("the parent is owed %s, want %s and not %s", inbox, outer.ID, inner)
	}
	rig.Equal(t, "the inboxes", len(store.Names(s.Store.Dir(store.Inboxes))), 1)
}

func TestANewConversationThatUsesAnOldIDCanStillTakeItOver(t *testing.T) {
	s := rig.Delegating(t)
	old := rig.ClaudeParent(s, "default")
	first := old.Delegate("say old", rig.In("first"), rig.Waiting)
	const namesake = "An ended conversation has another workflow"
	rig.Equal(t, "a note of a live thread's", rig.HasNote(rig.ClaudeParent(s, "default").Delegate("say", rig.In("x"), rig.Waiting).Notes,
		namesake), false)
	_ = old.Session.Close()

	heir := rig.ClaudeParent(s, "default")
	heir.Refuses("workflow_status", `{"id":"g"}`, namesake)
	own := heir.Delegate("await go; say own", rig.In("second"))
	rig.Equal(t, "a note of the ended thread's", rig.HasNote(own.Notes, namesake) && rig.HasNote(own.Notes, old.Thread), true)
	rig.Call[delegate.GroupReport](heir, "workflow_update", `{"id":"g","from":"`+old.Thread+`"}`)
	later := heir.Delegate("say later", rig.In("third"), rig.Waiting)
	rig.Equal(t, "the status while its own task runs", heir.Group().Status, ledger.GroupRunning)
	s.Write(s.Home+"/go", "")
	results := map[string]string{}
	for _, row := range rig.Call[delegate.GroupReport](heir, "workflow_status", `{"id":"g","until":"all"}`).Agents {
		results[row.Task] = row.Result
	}
	rig.Equal(t, "the results", fmt.Sprint(results), fmt.Sprint(map[string]string{first.ID: "old", own.ID: "own", later.ID: "later"}))
}

func TestTasksThatRanSideBySideUnderOneTitleAllReport(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	p.Delegate("say history", rig.In("review"), rig.Waiting)
	p.Delegate("await go; say one", rig.In("review"))
	p.Delegate("await go; say two", rig.In("review"))
	s.Write(s.Home+"/go", "")
	row := rig.Call[delegate.GroupReport](p, "workflow_status", `{"id":"g","until":"all"}`).Agents[0]
	if row.Result != "two" || len(row.Alongside) != 1 || row.Alongside[0].Result != "one" {
		t.Errorf("%+v", row)
	}
}

func TestARetryOfTheModelShowsWhileItLasts(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	const retry = `{"type":"system","subtype":"api_retry","attempt":2,"max_retries":10,"retry_delay_ms":30000,"error":"rate_limit"}`
	task := p.Delegate("echo '"+retry+"'; await go; say ok", rig.In("limited"))
	const shown = "retry 2/10 in 30s: rate limit"
	s.Until("the report tells of it", func() bool { return rig.HasNote(p.Group().Agents[0].Notes, shown) })
	rig.Equal(t, "the row", rig.SessionsWithGroups(s)[0].Groups[0].Agents[0].Preview, shown)
	s.Write(s.Home+"/go", "")
	rig.Equal(t, "a note afterwards", rig.HasNote(p.Ended(task.ID).Notes, "retry"), false)
}

func TestAQuestionIsKeptWholeOrSaidToBeCut(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	ask := func(question string) delegate.GroupReport {
		return rig.Call[delegate.GroupReport](p, "workflow_update", fmt.Sprintf(`{"id":"g","status":"waiting","progress":%q}`, question))
	}
	question := strings.Repeat("Some context.\n", 100) + "Which of them?"
	g := ask(question)
	rig.Equal(t, "the question", g.Progress, question)
	rig.Equal(t, "a note of a cut", rig.HasNote(g.Notes, "Only the first"), false)
	card := s.Board().Cards[0]
	asks := answer.Desk{Store: s.Store, Providers: all.Providers()}.Asks(board.Subject{Card: card, Session: card.Sessions[0]})
	if len(asks) != 1 || asks[0].Text != question || asks[0].Answerable() {
		t.Errorf("the form has %+v", asks)
	}
	rig.Equal(t, "a note of a cut", rig.HasNote(ask(strings.Repeat("é", 3000)).Notes, "Only the first 4000 bytes"), true)
}

func TestInputsThatAModelHadToFillInMeanNothing(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	const blanks = `"provider":"","model":"","access":"","isolation":"","continue":"",` +
		`"workflow":{"id":"","name":"","agentKey":"","phase":{"index":0,"title":""},"phases":[]}`
	rig.Equal(t, "the answer", p.Delegate("say ok", rig.Waiting, blanks).Result, "ok")
	rig.Equal(t, "the groups", len(rig.Call[delegate.StatusReply](p, "workflow_status", `{"id":"","until":"all"}`).Groups), 0)
	p.Delegate("await never", rig.In("slow"))
	rig.Call[delegate.GroupReport](p, "workflow_update", `{"id":"g","status":"waiting"}`)
	rig.Call[delegate.GroupReport](p, "workflow_update", `{"id":"g","status":"unchanged"}`)
	g := rig.Call[delegate.GroupReport](p, "workflow_status", `{"id":"g","until":"none","timeoutMs":0}`)
	rig.Equal(t, "the task", g.Agents[0].State, "running")
	rig.Equal(t, "the group", rig.SessionsWithGroups(s)[0].Groups[0].State, session.Waiting)
}

func TestALongResultNamesItsFile(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	rig.Equal(t, "a short result's file", p.Delegate("say ok", rig.Waiting).ResultFile, "")
	long := strings.Repeat("word", 3000)
	rig.Equal(t, "that the file holds it", s.Read(p.Delegate("say "+long, rig.Waiting).ResultFile) == long, true)
}
