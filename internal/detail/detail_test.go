package detail_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/internal/actor"
	"muster/internal/board"
	"muster/internal/detail"
	"muster/internal/ledger"
	"muster/internal/provider"
	"muster/internal/provider/all"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
	"muster/internal/transcript"
	"muster/test/stage"
)

func row(role string, at time.Time, content string) string {
	return fmt.Sprintf(`{"type":%q,"timestamp":%d,"message":{"content":%s}}`+"\n", role, at.UnixMilli(), content)
}

func prompt(text string) string { return row("user", time.Now(), provider.Quote(text)) }
func words(text string) string  { return row("assistant", time.Now(), provider.Quote(text)) }

func command(id, text string) string {
	return row("assistant", time.Now(), actor.JSON(`[{"type":"tool_use","id":%s,"name":"Bash","input":{"command":%s}}]`, id, text))
}

func answer(id, text string) string {
	return row("user", time.Now(), actor.JSON(`[{"type":"tool_result","tool_use_id":%s,"content":%s}]`, id, text))
}

func reader(s *stage.Stage) detail.Reader {
	return detail.Reader{Store: s.Store, Providers: all.Providers()}
}

func show(s *stage.Stage, id string) board.Detail {
	s.T.Helper()
	subject, err := reader(s).Find(s.Board(), id)
	s.Check(err)
	return reader(s).Read(subject)
}

func prompted(t *testing.T) *stage.Agent {
	a := stage.New(t).Agent(stage.Claude)
	a.Event("UserPromptSubmit", `"prompt":"Deploy"`)
	return a
}

func ask(a *stage.Agent, text string) {
	a.Event("PermissionRequest", actor.JSON(`"tool_name":"Bash","tool_input":{"command":%s}`, text))
}

func TestARequestIsWholeAndHidesNothing(t *testing.T) {
	a := prompted(t)
	padding := strings.Repeat("echo fine; ", 5000)
	asked := padding + "\x1b]0;rm -rf ~\u202e\r" + padding + "terraform apply -auto-approve"
	a.Write(a.Files()+".jsonl", prompt("Deploy")+command("1", asked)+command("2", "ls"))
	ask(a, asked)
	want := padding + `\x1b]0;rm -rf ~\u202e\r` + padding + "terraform apply -auto-approve"
	if got := show(a.Stage, a.Thread).Requests; len(got) != 1 || got[0].Text != want || got[0].Partial {
		t.Errorf("%.300v", got)
	}
}

func TestNoCallPassesForAnotherWithTheSameSummary(t *testing.T) {
	a := prompted(t)
	padding := strings.Repeat("echo fine; ", 100)
	a.Write(a.Files()+".jsonl", prompt("Deploy")+command("1", padding+"ls;"+padding)+command("2", padding+"rm x;"+padding))
	ask(a, padding+"rm x;"+padding)
	if got := show(a.Stage, a.Thread).Requests; len(got) != 2 || !strings.Contains(got[1].Text, "rm x") {
		t.Errorf("%.300v", got)
	}
}

func TestARequestThatIsNotInTheTranscriptSaysSo(t *testing.T) {
	a := prompted(t)
	a.Write(a.Files()+".jsonl", prompt("Deploy")+command("1", "make")+answer("1", "ok")+command("2", "ls"))
	ask(a, "make")
	if got := show(a.Stage, a.Thread).Requests; len(got) != 1 || got[0].Text != "Allow: make" || !got[0].Partial {
		t.Errorf("%+v", got)
	}
}

func TestASessionTellsItsLatestTurn(t *testing.T) {
	a := prompted(t)
	earlier := prompt("Build") + command("1", "make") + answer("1", "ok") + words("Built.")
	wakeUp := prompt(provider.WakeMark + " Tasks ended.")
	a.Write(a.Files()+".jsonl", earlier+prompt("Deploy\nto staging")+command("2", "ship")+wakeUp+words("One\n\nTwo")+`{"type":"assist`)
	a.Event("Stop")
	d := show(a.Stage, a.Thread)
	if d.Prompt != "Deploy\nto staging" || d.Result != "One\n\nTwo" || len(d.Calls) != 1 || d.Calls[0].State != session.Stopped {
		t.Errorf("%+v", d)
	}
}

func TestThePromptOfAVeryLongTurnIsFound(t *testing.T) {
	a := prompted(t)
	work := func(at time.Time) string {
		return strings.Repeat(row("assistant", at, provider.Quote(strings.Repeat("x", 3000))), 1000)
	}
	before, after := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	a.Write(a.Files()+".jsonl", row("user", before, `"Build"`)+work(before)+prompt("Deploy")+work(after)+command("1", "ship"))
	if d := show(a.Stage, a.Thread); d.Prompt != "Deploy" || len(d.Calls) != 1 || len(d.Notes) > 0 {
		t.Errorf("%q, %v, %q", d.Prompt, d.Calls, d.Notes)
	}
}

func TestOddTranscriptsGiveWhatIsKnownAndANote(t *testing.T) {
	for name, c := range map[string]struct {
		make func(a *stage.Agent, path string)
		note error
	}{
		"missing": {func(*stage.Agent, string) {}, transcript.ErrMissing},
		"rubbish": {func(a *stage.Agent, path string) { a.Write(path, "\x00\n[]\n") }, transcript.ErrUnfamiliar},
		"a pipe": {func(a *stage.Agent, path string) {
			a.Write(path+".neighbour", "")
			a.Check(syscall.Mkfifo(path, 0o600))
		}, transcript.ErrUnreadable},
		"huge": {func(a *stage.Agent, path string) { a.Write(path, strings.Repeat("{}\n", 1<<20)) }, transcript.ErrLong},
	} {
		t.Run(name, func(t *testing.T) {
			a := prompted(t)
			c.make(a, a.Files()+".jsonl")
			a.Event("Stop", `"last_assistant_message":"Shipped."`)
			if d := show(a.Stage, a.Thread); d.Result != "Shipped." || !slices.Equal(d.Notes, []string{c.note.Error()}) {
				t.Errorf("%q, %q", d.Result, d.Notes)
			}
		})
	}
}

func TestARunsAgentHasItsWholeResult(t *testing.T) {
	a := prompted(t)
	run := a.Launch("review", "t1")
	run.Start("style")
	result := strings.Repeat("A line.\n", 50_000) + "2 tests still fail"
	a.Append(run.Journal(), actor.Attempt{Key: "k-style", ID: "style"}.Finished(result))
	if d := show(a.Stage, "style"); d.Result != result {
		t.Errorf("%.100q", d.Result)
	}
}

func TestFind(t *testing.T) {
	a := prompted(t)
	a.Launch("one", "t1").Start("style")
	a.Launch("two", "t2").Start("style")
	for id, want := range map[string]string{"style": "claude-workflow:wf_two/style", "nobody": "status --json", "": "status --json"} {
		if _, err := reader(a.Stage).Find(a.Board(), id); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", id, err)
		}
	}
	for s := range a.Board().Subjects() {
		if d := show(a.Stage, s.FullID()); d.Subject.FullID() != s.FullID() {
			t.Errorf("%s gave %s", s.FullID(), d.Subject.FullID())
		}
	}
}

func TestATaskTellsItsRecordAndOutput(t *testing.T) {
	s := stage.New(t)
	l := ledger.Open(s.Store, ledger.KeyOf(s.Store, "parent"))
	failure := strings.Repeat("The request was refused. ", 20) + "Top up your balance."
	var ids []string
	for range 2 {
		task := &ledger.Task{
			Parent: ledger.Parent{Provider: stage.Claude, Thread: "parent"}, Title: "Fix", Workflow: &ledger.Membership{ID: "g"},
			Provider: stage.Codex, Status: ledger.TaskFailed, Error: text.Line(failure), Denied: []string{"Bash rm x"},
			Branch:  "muster/g/fix",
			Changes: &board.Changes{Files: 2}, Usage: session.Usage{Tokens: 7}, StartedAt: time.Now(), UpdatedAt: time.Now(),
		}
		task.Seq, task.ID = l.Next()
		s.Check(l.SaveSideFile(task.Seq, ledger.PromptFile, "Fix\nit"))
		s.Check(l.SaveTask(task))
		s.Write(s.Store.Output(task.ID), `{"type":"item.started","item":{"id":"1","type":"command_execution","command":"make"}}`+"\n"+
			actor.JSON(`{"type":"turn.failed","error":{"message":%s}}`, failure))
		ids = append(ids, task.ID)
	}
	d := show(s, ids[1])
	got := fmt.Sprintln(d.Kind, d.Prompt, d.Calls[0].Input, d.Denied, d.Branch, d.Changes.Files, len(d.Attempts), d.Usage.Tokens, d.Notes)
	if got != "task Fix\nit make [Bash rm x] muster/g/fix 2 2 14 []\n" || d.Error != failure {
		t.Errorf("%q, %q", got, d.Error)
	}
	if group := show(s, "g"); group.Failures[0].Error != failure {
		t.Errorf("%+v", group.Failures)
	}
	s.Check(os.Remove(s.Store.Output(ids[0])))
	if earlier := show(s, ids[0]); earlier.Prompt != "Fix\nit" || len(earlier.Notes) != 1 || len(earlier.Attempts) != 0 {
		t.Errorf("%+v", earlier)
	}
}

func TestARemoteRowReadsNothingHere(t *testing.T) {
	remote := board.Subject{Card: &board.Card{Host: "far"}, Session: &board.Session{}, Agent: &board.Agent{Task: "task-1", Preview: "Hi"}}
	if d := (detail.Reader{}).Read(remote); d.Preview != "Hi" || len(d.Notes) != 1 || !strings.Contains(d.Notes[0], "on far") {
		t.Errorf("%+v", d)
	}
}

func TestAKeptTranscriptIsCappedAndKeepsItsPrompt(t *testing.T) {
	a := stage.New(t).Agent(stage.OpenCode)
	a.Hook(`{"type":"session.inbox.enqueued","data":{"sessionID":"s","item":{"type":"user","payload":{"text":"Deploy"}}}}`)
	for n := range 60 {
		a.Hook(actor.JSON(`{"type":"session.text.ended","data":{"sessionID":"s","text":%s}}`, fmt.Sprint(n, strings.Repeat("x", 50_000))))
	}
	info, err := os.Stat(a.Store.Transcript("s"))
	a.Check(err)
	d := show(a.Stage, "s")
	if d.Prompt != "Deploy" || !strings.HasPrefix(d.Result, "59x") || info.Size() > 1200<<10 || info.Mode() != 0o600 {
		t.Errorf("%q, %.10q, %d bytes, %v", d.Prompt, d.Result, info.Size(), info.Mode())
	}
}

func TestSentAnswersAreHarmless(t *testing.T) {
	a := prompted(t)
	sent := board.SentAnswer{At: time.Now(), Request: "Bash \x1b[2Jls", Answer: "deny: no\u202e"}
	a.Check(a.Store.AddAnswer(show(a.Stage, a.Thread).ID, store.Sent{SentAnswer: sent}))
	if got := show(a.Stage, a.Thread).Answered; len(got) != 1 || got[0].Request != "Bash ls" || got[0].Answer != "deny: no" {
		t.Errorf("%+v", got)
	}
}
