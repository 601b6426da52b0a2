package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"muster/internal/answer"
	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/provider/all"
	"muster/internal/stage"
	"muster/internal/store"
)

func hasNote(notes []string, text string) bool {
	return slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, text) })
}

func sessionsWithGroups(s *stage.Stage) (all []*board.Session) {
	for _, session := range s.Board().Sessions() {
		if len(session.Groups) > 0 {
			all = append(all, session)
		}
	}
	return all
}

func TestStatusAnswersInOneCall(t *testing.T) {
	s := delegating(t)
	p := claudeParent(s, "default")
	long := "x" + strings.Repeat("é", 400)
	p.delegate("say "+long, in("long"), waiting)
	p.delegate("echo broken >&2; exit 1", in("broken"), waiting)
	p.delegate("await never", in("slow"))
	p.delegate("sleep 1; say quick", in("quick"))
	g := call[delegate.GroupReport](p, "workflow_status", `{"id":"g","until":"any"}`)
	equal(t, "the status", g.Status, board.GroupRunning)
	equal(t, "the start of the long answer", g.Agents[0].Result, long[:599])
	equal(t, "that it goes on", g.Agents[0].More, true)
	equal(t, "that the error is given", strings.Contains(g.Agents[1].Error, "broken"), true)
	equal(t, "the short answer", g.Agents[3].Result, "quick")
	equal(t, "that it goes on", g.Agents[3].More, false)
	p.refuses("workflow_status", `{"id":"g","until":"some"}`, "until")
}

func TestARetrySaysSoAndKeepsItsPhase(t *testing.T) {
	s := delegating(t)
	p := claudeParent(s, "default")
	created := call[delegate.GroupReport](p, "workflow_update", `{"id":"g"}`)
	equal(t, "that the first update creates", created.Created && hasNote(created.Notes, "Created"), true)
	first := p.delegate("await never", `"workflow":{"id":"g","agentKey":"k","phase":{"index":2}}`)
	equal(t, "that the second does", call[delegate.GroupReport](p, "workflow_update", `{"id":"g","progress":"old"}`).Created, false)
	second := p.delegate("say again", `"workflow":{"id":"g","agentKey":"k"}`, waiting)
	equal(t, "the first attempt", first.Attempt, 1)
	equal(t, "the second attempt", second.Attempt, 2)
	equal(t, "what it replaces", second.Replaces, first.ID)
	equal(t, "that only the second is called a retry", hasNote(second.Notes, "retry") && !hasNote(first.Notes, "retry"), true)
	g := p.group()
	equal(t, "the phase", g.Agents[0].PhaseIndex, 2)
	equal(t, "the phases", len(g.Phases), 1)
	equal(t, "the progress", g.Progress, "")
	equal(t, "what is still active", strings.Join(g.Agents[0].StillActive, " "), first.ID)
	rows := sessionsWithGroups(s)[0].Groups[0].Agents
	equal(t, "that the first is drawn", len(rows) == 2 && rows[0].Replaced && rows[0].Task == first.ID, true)
}

func TestRepliesNoteWhatAChildLacks(t *testing.T) {
	s := delegating(t)
	s.Repository()
	s.Run("cp", s.Bin+"/claude", s.Bin+"/opencode")
	p := claudeParent(s, "acceptEdits")
	const isolated = `"isolation":"worktree"`
	equal(t, "the notes on a reader that was asked for", len(p.delegate("say a", `"access":"read"`, waiting).Notes), 0)
	clean := p.delegate("say a", isolated, `"access":"read"`, waiting).Notes
	equal(t, "that an implementer only reads", len(clean) == 1 && hasNote(clean, "only read"), true)
	s.Write(s.Repo+"/draft", "mine")
	notes := p.delegate("true", isolated, `"provider":"opencode"`).Notes
	equal(t, "that the shell and the draft are missing", hasNote(notes, "no shell") && hasNote(notes, "uncommitted"), true)
	equal(t, "that the draft is missing from a base", hasNote(p.delegate("say a", `"base":"HEAD"`).Notes, "uncommitted"), true)
}

func TestAReviewerIsToldOfUnfinishedWork(t *testing.T) {
	s := delegating(t)
	s.Repository()
	s.Run("cp", s.Bin+"/claude", s.Bin+"/opencode")
	p := claudeParent(s, "acceptEdits")
	writer := p.delegate("await go", `"provider":"opencode"`, `"isolation":"worktree"`)
	review := func() []string { return p.delegate("say ok", `"access":"read"`, `"worktreeOf":"`+writer.ID+`"`).Notes }
	equal(t, "the note while the writer works", hasNote(review(), writer.ID), true)
	s.Write(s.Home+"/go", "")
	p.ended(writer.ID)
	equal(t, "the note after its end", hasNote(review(), writer.ID), false)
}

func TestAReplySaysWhenNobodyWillBeWoken(t *testing.T) {
	s := delegating(t)
	const warning = "will not be woken"
	const hook = `echo '{"session_id":"thread-'$$'"}' | muster bell claude >/dev/null`
	headless := connect(s, stage.Claude, "claude-code", "export CLAUDE_CODE_ENTRYPOINT=sdk-cli", hook)
	headless.Event("SessionStart")
	equal(t, "the warning to a headless parent", hasNote(headless.delegate("await never").Notes, warning), true)
	p := connect(s, stage.Claude, "claude-code", "export CLAUDE_CODE_ENTRYPOINT=cli", hook)
	p.Event("SessionStart")
	equal(t, "the warning to a parent that is woken", hasNote(p.delegate("await never").Notes, warning), false)
	nested := p.delegate(`muster delegate "await never" > $HOME/reply; say ok`, waiting)
	equal(t, "the nested task", nested.Status, board.TaskCompleted)
	equal(t, "the warning to a task", strings.Contains(s.Run("cat", s.Home+"/reply"), warning), true)
	s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\nwake = false\n")
	equal(t, "the warning with waking off", hasNote(p.delegate("await never").Notes, warning), true)
	equal(t, "the warning about a task that has ended", hasNote(p.delegate("say a", waiting).Notes, warning), false)
}

func TestWorktreesGoWithAGroupThatIsTakenOver(t *testing.T) {
	s := delegating(t)
	s.Repository()
	old := claudeParent(s, "default")
	heir := claudeParent(s, "default")
	built := old.delegate("echo work > made; say ok", in("builder"), `"isolation":"worktree"`, waiting)
	inIt := `"worktreeOf":"` + built.ID + `"`
	heir.refuses("delegate_task", `{"task":"say no",`+inIt+`}`, "another thread")
	_ = old.session.Close()
	call[delegate.GroupReport](heir, "workflow_update", `{"id":"g","from":"`+old.Thread+`"}`)
	equal(t, "what the reviewer reads", heir.delegate("say $(cat made)", in("reviewer"), inIt, waiting).Result, "work")
	equal(t, "the row of the follow-up", heir.delegate("say more", `"continue":"`+built.ID+`"`, waiting).Replaces, built.ID)
	if _, err := s.Try("muster", "delegate", "say no", "--thread", old.Thread, "--in", built.ID); err == nil {
		t.Error("the old thread can still work there")
	}
}

func TestAWaitingGroupNeedsTheUser(t *testing.T) {
	s := delegating(t)
	p := claudeParent(s, "default")
	p.delegate("await never", in("slow"))
	needs := func() bool { return strings.Contains(s.Run("muster", "status", "--tmux"), "magenta") }
	equal(t, "the need before the question", needs(), false)
	call[delegate.GroupReport](p, "workflow_update", `{"id":"g","status":"waiting"}`)
	equal(t, "the need while a task runs", needs(), true)
	_ = p.session.Close()
	equal(t, "the parent", sessionsWithGroups(s)[0].State, board.Exited)
	equal(t, "the need after its exit", needs() && len(s.Board().Callers()) == 1, true)
}

func TestTakingAGroupOver(t *testing.T) {
	s := delegating(t)
	old := claudeParent(s, "default")
	heir := claudeParent(s, "default")
	running := old.delegate("await go; say late", in("slow"), `"clientRequestId":"1"`)
	call[delegate.GroupReport](old, "workflow_update", `{"id":"other"}`)
	s.Run("sh", "-c", "mkdir $HOME/elsewhere && cd $HOME/elsewhere && muster workflow update far --thread t")
	listed := call[delegate.StatusReply](heir, "workflow_status", `{}`).Groups
	if len(listed) != 2 || !listed[0].Live || !listed[1].Live {
		t.Fatalf("the list: %+v", listed)
	}
	giver := listed[0].Thread
	take := `{"id":"g","from":"` + giver + `"}`
	heir.refuses("workflow_update", take, "still live")
	heir.refuses("workflow_update", `{"id":"h","from":"`+giver+`"}`, "has no workflow")
	_ = old.session.Close()

	// A takeover that was cut short before its commit has taken nothing.
	own := s.Store.Ledger(s.Store.LedgerKey(heir.Thread))
	s.Check(own.SaveTakeover(store.Takeover{Group: "g", Ledger: s.Store.LedgerKey(giver)}))
	heir.refuses("workflow_status", `{"id":"g"}`, "belongs to thread")

	for range 2 {
		g := call[delegate.GroupReport](heir, "workflow_update", take)
		equal(t, "that the group is the old one", !g.Created && g.Agents[0].Task == running.ID, true)
	}
	s.Write(s.Home+"/go", "")
	equal(t, "the answer", heir.ended(running.ID).Result, "late")
	equal(t, "the retry", heir.delegate("say new", in("slow"), waiting, `"clientRequestId":"1"`).Replaces, running.ID)
	holders := map[string]string{}
	for _, session := range sessionsWithGroups(s) {
		for _, g := range session.Groups {
			holders[g.RunID] += session.Thread
		}
	}
	equal(t, "whose row has the group", holders["g"], heir.Thread)
	equal(t, "whose row has the other", holders["other"], giver)
	if _, err := s.Try("muster", "workflow", "update", "g", "--thread", giver); err == nil {
		t.Error("the old thread can still change the group")
	}

	_ = heir.session.Close()
	s.Run("muster", "workflow", "update", "g", "--thread", giver, "--from", heir.Thread)
	var reply delegate.StatusReply
	s.Check(json.Unmarshal([]byte(s.Run("muster", "workflow", "list", "--json")), &reply))
	equal(t, "the group, taken back", reply.Groups[0], delegate.GroupEntry{ID: "g", Name: "g", Status: board.GroupCompleted, Thread: giver})
}

func TestRowsTellOfDenialsChangesAndEveryAttempt(t *testing.T) {
	s := delegating(t)
	s.Repository()
	p := claudeParent(s, "acceptEdits")
	const ending = `echo '{"type":"result","subtype":"success","result":"ok","total_cost_usd":0.25,` +
		`"permission_denials":[{"tool_name":"Bash","tool_input":{"command":"make"}}]}'`
	for range 2 {
		p.delegate("seq 3 > made; "+ending, in("builder"), `"isolation":"worktree"`, `"access":"read"`, waiting)
	}
	g := sessionsWithGroups(s)[0].Groups[0]
	equal(t, "the cost of both attempts", g.Usage.CostUSD, 0.5)
	equal(t, "the cost that the parent is told", p.group().Usage, g.Usage)
	equal(t, "the rows", len(g.Agents), 1)
	equal(t, "the denials", g.Agents[0].Denied, 1)
	equal(t, "the branch", g.Agents[0].Branch, "muster/g/builder-2")
	equal(t, "the lines added", g.Agents[0].Insertions, 3)
}

func TestNobodyIsWokenForWhatAChildDelegated(t *testing.T) {
	s := delegating(t)
	p := claudeParent(s, "default")
	outer := p.delegate(`muster delegate 'await never' > "$HOME/inner"; echo > "$HOME/delegated"; await never`)
	s.Until("the child has delegated", func() bool { return s.Read(s.Home+"/delegated") != "" })
	inner, _, _ := strings.Cut(s.Read(s.Home+"/inner"), " ")
	inbox := s.Read(s.Store.Path(store.Inboxes, store.Key(p.Thread)))
	if !strings.Contains(inbox, outer.ID) || strings.Contains(inbox, inner) {
		t.Errorf("the parent is owed %s, want %s and not %s", inbox, outer.ID, inner)
	}
	equal(t, "the inboxes", len(store.Names(s.Store.Dir(store.Inboxes))), 1)
}

func TestANewConversationThatUsesAnOldIDCanStillTakeItOver(t *testing.T) {
	s := delegating(t)
	old := claudeParent(s, "default")
	first := old.delegate("say old", in("first"), waiting)
	const namesake = "An ended conversation has another workflow"
	equal(t, "a note of a live thread's", hasNote(claudeParent(s, "default").delegate("say", in("x"), waiting).Notes, namesake), false)
	_ = old.session.Close()

	heir := claudeParent(s, "default")
	heir.refuses("workflow_status", `{"id":"g"}`, namesake)
	own := heir.delegate("await go; say own", in("second"))
	equal(t, "a note of the ended thread's", hasNote(own.Notes, namesake) && hasNote(own.Notes, old.Thread), true)
	call[delegate.GroupReport](heir, "workflow_update", `{"id":"g","from":"`+old.Thread+`"}`)
	later := heir.delegate("say later", in("third"), waiting)
	equal(t, "the status while its own task runs", heir.group().Status, board.GroupRunning)
	s.Write(s.Home+"/go", "")
	results := map[string]string{}
	for _, row := range call[delegate.GroupReport](heir, "workflow_status", `{"id":"g","until":"all"}`).Agents {
		results[row.Task] = row.Result
	}
	equal(t, "the results", fmt.Sprint(results), fmt.Sprint(map[string]string{first.ID: "old", own.ID: "own", later.ID: "later"}))
}

func TestTasksThatRanSideBySideUnderOneTitleAllReport(t *testing.T) {
	s := delegating(t)
	p := claudeParent(s, "default")
	p.delegate("say history", in("review"), waiting)
	p.delegate("await go; say one", in("review"))
	p.delegate("await go; say two", in("review"))
	s.Write(s.Home+"/go", "")
	row := call[delegate.GroupReport](p, "workflow_status", `{"id":"g","until":"all"}`).Agents[0]
	if row.Result != "two" || len(row.Alongside) != 1 || row.Alongside[0].Result != "one" {
		t.Errorf("%+v", row)
	}
}

func TestARetryOfTheModelShowsWhileItLasts(t *testing.T) {
	s := delegating(t)
	p := claudeParent(s, "default")
	const retry = `{"type":"system","subtype":"api_retry","attempt":2,"max_retries":10,"retry_delay_ms":30000,"error":"rate_limit"}`
	task := p.delegate("echo '"+retry+"'; await go; say ok", in("limited"))
	const shown = "retry 2/10 in 30s: rate limit"
	s.Until("the report tells of it", func() bool { return hasNote(p.group().Agents[0].Notes, shown) })
	equal(t, "the row", sessionsWithGroups(s)[0].Groups[0].Agents[0].Preview, shown)
	s.Write(s.Home+"/go", "")
	equal(t, "a note afterwards", hasNote(p.ended(task.ID).Notes, "retry"), false)
}

func TestAQuestionIsKeptWholeOrSaidToBeCut(t *testing.T) {
	s := delegating(t)
	p := claudeParent(s, "default")
	ask := func(question string) delegate.GroupReport {
		return call[delegate.GroupReport](p, "workflow_update", fmt.Sprintf(`{"id":"g","status":"waiting","progress":%q}`, question))
	}
	question := strings.Repeat("Some context.\n", 100) + "Which of them?"
	g := ask(question)
	equal(t, "the question", g.Progress, question)
	equal(t, "a note of a cut", hasNote(g.Notes, "Only the first"), false)
	card := s.Board().Cards[0]
	asks := answer.Desk{Store: s.Store, Providers: all.Providers()}.Asks(board.Subject{Card: card, Session: card.Sessions[0]})
	if len(asks) != 1 || asks[0].Text != question || asks[0].Answerable() {
		t.Errorf("the form has %+v", asks)
	}
	equal(t, "a note of a cut", hasNote(ask(strings.Repeat("é", 3000)).Notes, "Only the first 4000 bytes"), true)
}

func TestInputsThatAModelHadToFillInMeanNothing(t *testing.T) {
	s := delegating(t)
	p := claudeParent(s, "default")
	const blanks = `"provider":"","model":"","access":"","isolation":"","continue":"",` +
		`"workflow":{"id":"","name":"","agentKey":"","phase":{"index":0,"title":""},"phases":[]}`
	equal(t, "the answer", p.delegate("say ok", waiting, blanks).Result, "ok")
	equal(t, "the groups", len(call[delegate.StatusReply](p, "workflow_status", `{"id":"","until":"all"}`).Groups), 0)
	p.delegate("await never", in("slow"))
	call[delegate.GroupReport](p, "workflow_update", `{"id":"g","status":"waiting"}`)
	call[delegate.GroupReport](p, "workflow_update", `{"id":"g","status":"unchanged"}`)
	g := call[delegate.GroupReport](p, "workflow_status", `{"id":"g","until":"none","timeoutMs":0}`)
	equal(t, "the task", g.Agents[0].State, "running")
	equal(t, "the group", sessionsWithGroups(s)[0].Groups[0].State, board.Waiting)
}

func TestALongResultNamesItsFile(t *testing.T) {
	s := delegating(t)
	p := claudeParent(s, "default")
	equal(t, "a short result's file", p.delegate("say ok", waiting).ResultFile, "")
	long := strings.Repeat("word", 3000)
	equal(t, "that the file holds it", s.Read(p.delegate("say "+long, waiting).ResultFile) == long, true)
}
