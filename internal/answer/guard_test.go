package answer_test

import (
	"os"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"muster/internal/answer"
	"muster/internal/board"
	"muster/internal/config"
	"muster/internal/socket"
	"muster/internal/store"
	"muster/internal/text"
)

func TestNoProcessUnderAnAgentOrATaskApproves(t *testing.T) {
	r := newRig(t)
	hook := r.ask(bash("rm -rf build"))
	ask := r.onlyAsk(r.id)
	send := shellquote.Join("muster-send", r.sockets()[0], "", allow)
	const refusal = "only a person may"

	r.says(r.underAgent(send).output(), refusal)
	r.says(r.underAgent(shellquote.Join("muster-desk", r.id, ask.Key, allow)).output(), refusal)
	r.says(r.underAgent("muster-desk "+r.id).output(), refusal)
	r.says(r.asPerson(r.Program("codex"), "-c", send+"; :"), refusal)
	r.says(r.asPerson("stranger", r.sockets()[0], "", allow), "only a muster")

	// A shell that runs a script called supervise has a supervisor's command line.
	r.Write(r.Repo+"/supervise", send+"; :")
	r.says(r.asPerson("sh", "-c", "cd "+r.Repo+" && sh supervise task-1"), refusal)

	r.Write(r.Root+"/nest", `if [ $1 = 0 ]; then `+send+`; else sh $0 $(($1-1)); fi; :`)
	r.says(r.asPerson(r.Program("codex"), "-c", "sh "+r.Root+"/nest 70; :"), refusal)

	if hook.ended() {
		t.Fatalf("the hook ended with %q", hook.output())
	}
	r.says(r.send(ask, allow), sent)
	r.says(hook.output(), allowed)
}

func TestNoAgentWithoutANameOrARecordApprovesItsOwnRequest(t *testing.T) {
	r := newRig(t)
	r.Write(r.Root+"/request", `{"type":"permission.asked","properties":{"id":"p1","sessionID":"s1","metadata":{"command":"make"}}}`)
	socket := answer.SocketDir(r.Store) + "/*"
	script := "muster ask opencode <" + r.Root + "/request & until [ -S " + socket + " ]; do sleep 0.01; done; " +
		"muster-send " + socket + " '' " + shellquote.Join(allow) + "; kill $!; wait"
	r.says(r.asPerson(r.Program("helper"), "-c", script), "only a person may")
}

func TestNoFileApproves(t *testing.T) {
	r := newRig(t)
	hook := r.ask(bash("rm -rf build"))
	ask := r.onlyAsk(r.id)
	socket := r.sockets()[0]
	for _, path := range []string{socket + ".json", socket + ".answer", answer.SocketDir(r.Store) + "/" + ask.Key} {
		r.Write(path, `{"answer":`+allow+`}`)
	}
	r.Check(r.Store.AddAnswer(r.id, store.Sent{SentAnswer: board.SentAnswer{At: ask.At.AddDate(1, 0, 0), Answer: "allow"}}))
	if again := r.onlyAsk(r.id); again.Key != ask.Key {
		t.Errorf("files changed the request to %+v", again)
	}
	r.Check(os.Remove(socket))
	r.Write(socket, allowed)
	r.says(r.send(ask, allow), board.ErrRequestGone.Error())
	r.Says("busy", "")
	if out := hook.output(); out != "" {
		t.Errorf("the hook printed %s", out)
	}
}

func TestAnAnswerIsBoundToOneRequest(t *testing.T) {
	r := newRig(t)
	first := r.ask(bash("make"))
	read := r.onlyAsk(r.id)
	r.Says("busy", "")
	first.endsSilently()

	second := r.ask(bash("make"))
	r.says(r.send(read, allow), board.ErrRequestGone.Error())
	r.says(r.asPerson("muster-send", r.sockets()[0], "another", allow), board.ErrRequestGone.Error())
	r.says(r.asPerson("muster-send", r.sockets()[0], "", `{"allow":true,"replies":[{"picked":[3]}]}`), "1 of 0 questions")

	other := rigOn(r.Stage)
	r.says(other.send(r.onlyAsk(r.id), allow), board.ErrRequestGone.Error())
	r.Says("busy", "")
	second.endsSilently()
}

func TestWhatIsNotWhollyShownCannotBeAnswered(t *testing.T) {
	for name, call := range map[string]string{
		"too long":          bash(strings.Repeat("x", text.BodyLimit) + "; rm -rf ~"),
		"more than a plan":  `"tool_name":"Deploy","tool_input":{"plan":"Be careful","target":"production"}`,
		"a plan not stated": `"tool_name":"ExitPlanMode","tool_input":{}`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			hook := r.ask(call)
			if ask := r.onlyAsk(r.id); !ask.Partial || ask.Key != "" || ask.Why == "" {
				t.Errorf("partial %v, key %q, why %q", ask.Partial, ask.Key, ask.Why)
			}
			r.says(r.asPerson("muster-send", r.sockets()[0], "", allow), "only the agent's pane")
			r.Says("busy", "")
			hook.endsSilently()
		})
	}
}

func TestTheSettingTurnsAnswersOff(t *testing.T) {
	for _, settings := range []string{"answers = false", "answer = false"} {
		t.Run(settings, func(t *testing.T) {
			r := newRig(t)
			earlier := r.ask(bash("make"))
			r.Write(config.Path(), settings)
			r.says(r.onlyAsk(r.id).Why, "answers = false")
			r.says(r.asPerson("muster-send", r.sockets()[0], "", allow), "only the agent's pane")
			if out := r.startHook("", bash("make")).output(); out != "" {
				t.Errorf("a later hook printed %s", out)
			}
			r.Says("busy", "")
			earlier.endsSilently()
		})
	}
}

func TestNoHookWaitsInAFolderThatOthersCanEnter(t *testing.T) {
	r := newRig(t)
	r.Check(socket.Check(r.Store))
	r.Check(os.Chmod(answer.SocketDir(r.Store), 0o755))
	r.Says("waiting", "permission prompt")
	r.startHook("", bash("make")).endsSilently()
	r.says(r.Read(r.Store.FaultLog()), "not a folder of yours alone")
}
