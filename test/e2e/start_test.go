//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/session"
	"muster/test/e2e/script"
)

// paste pastes a text as a terminal would.
func (p *Pane) paste(text string) {
	p.rig.WriteFile("~/paste", text)
	p.rig.Tmux("load-buffer", p.rig.Path("~/paste"), ";", "paste-buffer", "-d", "-p", "-t", p.ID)
}

// throughDialogs agrees, as a user would, to what an agent asks before its first turn, until the model has heard from it.
// The row must tell of each dialog. It returns what the rows said.
func throughDialogs(r *Rig, agent Agent, heard *script.Script) (asked []string) {
	keys := map[string][]string{"Hooks need review": {"2", "Enter"}, "Trust this folder?": {"Enter"}}
	if agent == Claude {
		keys["Trust this folder?"] = []string{"Down", "Enter"}
	}
	r.Until("the model gets the prompt", func() bool {
		for _, s := range sessions(r) {
			if s.State == session.Waiting && !slices.Contains(asked, s.Preview) {
				asked = append(asked, s.Preview)
				r.Pane(s.Pane).Choose(keys[s.Preview]...)
			}
		}
		return len(heard.Requests()) > 0
	})
	return asked
}

// holdsText reports whether a request has a text among its strings, whole or within a longer one.
func holdsText(request script.Request, text string) bool {
	words := json.NewDecoder(strings.NewReader(request.Body))
	for word, err := words.Token(); err == nil; word, err = words.Token() {
		if s, isText := word.(string); isText && strings.Contains(s, text) {
			return true
		}
	}
	return false
}

func TestStartingByKeys(t *testing.T) {
	const line = "--help 'one' \"two\" $(touch ~/run) `touch ~/run` #{pane_id} #[fg=red] %s \\n ; é✓\tend\n"
	prompt := strings.Repeat(line, 100_000/len(line)) + "build the export"
	for _, agent := range everyAgent() {
		t.Run(string(agent), func(t *testing.T) {
			r := New(t, agent)
			r.Run("muster", "install")
			r.Run("sh", "-c", `printf '.env\nbuilt\n' > .gitignore; echo .env > .worktreeinclude; git add .; git commit -qm More; echo `+
				`A=1 > .env`)
			r.Run("git", "config", "muster.setup", `echo "$MUSTER_SOURCE" > built`)
			heard := r.Model.On("build the export", script.Say("Built."))
			side := sidebar(r, r.Window())
			side.Keys("n")
			side.Wait("New work", providerOf(agent))
			side.paste(prompt)
			side.Keys("Enter")
			t.Log("it asked", throughDialogs(r, agent, heard))
			if !holdsText(heard.Requests()[0], prompt) {
				got := heard.Requests()[0].Prompt
				t.Errorf("the model got %d bytes for %d: %.200q", len(got), len(prompt), got)
			}
			r.Until("one row is done", func() bool { return len(sessions(r)) == 1 && sessions(r)[0].State == session.Done })
			card := status(r).Cards[0]
			if card.Path != r.Repo+".worktrees/help-one-two-touch" || card.Git.HasWork() || r.Exists("~/run") {
				t.Errorf("the card is %+v with %+v", card, card.Git)
			}
			if got := r.ReadFile(card.Path+"/.env") + r.ReadFile(card.Path+"/built"); got != "A=1\n"+r.Repo+"\n" {
				t.Errorf("it was prepared with %q", got)
			}
		})
	}
}

func TestAPromptIsTextWhateverItStartsWith(t *testing.T) {
	for _, agent := range everyAgent() {
		t.Run(string(agent), func(t *testing.T) {
			r := New(t, agent)
			r.Run("muster", "install")
			for _, prompt := range []string{"/init is broken", "/council is too", "!touch ran", "@README.md is stale", "doctor"} {
				heard := r.Model.On(prompt, script.Say("Heard."))
				r.Tmux("new-window", "-d", "-c", r.Repo, "muster", "new", "--here", "--provider", providerOf(agent), "--prompt", prompt)
				throughDialogs(r, agent, heard)
				if got := heard.Requests()[0].Prompt; r.Exists("ran") || strings.Contains(got, "<command-name>") {
					t.Fatalf("%q was a command, and came as %.80q", prompt, got)
				}
			}
		})
	}
}

// restartTmux kills the server with all that runs in it, and starts another.
func (r *Rig) restartTmux() {
	r.KillTmux()
	r.Serve(r.Socket, 50, "-s", Session, "-c", r.Home, "cat")
	r.Tmux("set-option", "-g", "default-command", "exec bash --norc --noprofile")
	r.Terminal = r.Attach(Session)
}

// resumeAll expects one session that was cut off, and returns it once it takes a prompt again.
func resumeAll(r *Rig, agent Agent, thread string) *TUI {
	var cutOff []*board.Session
	r.Until("one session is resumable", func() bool {
		cutOff = sessions(r)
		return len(cutOff) == 1 && cutOff[0].State == session.Exited && cutOff[0].Resumable && cutOff[0].Thread == thread
	})
	r.Tmux("new-window", "-d", "-c", r.Home, "muster", "resume", "--all")
	var pane *Pane
	r.Until("the conversation is back", func() bool {
		rows := sessions(r)
		if len(rows) != 1 || rows[0].Pane == "" || rows[0].Thread != thread || rows[0].State == session.Exited {
			return false
		}
		pane = r.Pane(rows[0].Pane)
		return r.driver(agent).ready(pane)
	})
	if got := pane.Format("#{window_name} #{pane_current_path}"); got != "export "+r.Repo {
		r.T.Errorf("it is back in %s", got)
	}
	return &TUI{pane, r.driver(agent)}
}

func TestComingBack(t *testing.T) {
	type narrow struct {
		// settings are wider than the session, which args and keys narrow until its pane shows that.
		settings   string
		args, keys []string
		shows      string
		clear      string
	}
	for agent, c := range map[Agent]narrow{
		Claude:    {`{"permissions":{"defaultMode":"acceptEdits"}}`, []string{"--permission-mode", "plan"}, nil, "plan mode", "/clear"},
		Codex:     {`{"sandbox_mode":"danger-full-access"}`, []string{"-s", "read-only"}, nil, "", "/new"},
		Opencode1: {`{}`, nil, []string{"Tab"}, "Plan", "/new"},
		Opencode2: {`{}`, nil, []string{"BTab"}, "Plan", "/new"},
		Pi:        {`{}`, []string{"--tools", "read"}, nil, "", "/new"},
		Gemini:    {`{"general":{"defaultApprovalMode":"auto_edit"}}`, []string{"--approval-mode", "plan"}, nil, "plan", "/clear"},
	} {
		t.Run(string(agent), func(t *testing.T) {
			r := New(t, agent)
			r.Configure(agent, c.settings)
			r.Run("muster", "install")
			r.Model.On("first words", script.Say("First answer."))
			a := r.Start(agent, c.args...)
			r.Tmux("rename-window", "-t", a.ID, "export")
			a.Choose(c.keys...)
			a.Prompt("first words")
			inState(r, a.Pane, session.Done)
			a.Prompt(c.clear)
			if agent == Codex {
				a.Wait("Where should")
				a.Choose("Enter")
			}
			a.WaitGone("First answer.")
			r.Until("it takes a prompt", func() bool { return a.driver.ready(a.Pane) })
			for round := range 2 {
				prompt := fmt.Sprint("think long ", round)
				gate := script.NewGate()
				thinking := r.Model.On(prompt, gate.Hold(script.Say("Thought of "+prompt)))
				a.Prompt(prompt)
				r.Until("the model is asked", func() bool { return len(thinking.Requests()) > 0 })
				inState(r, a.Pane, session.Working)
				if request := thinking.Requests()[0]; !holdsText(request, "think long 0") || holdsText(request, "First answer.") {
					t.Errorf("round %d is in another conversation", round)
				}
				thread := sessions(r)[len(sessions(r))-1].Thread
				r.restartTmux()
				asked := len(thinking.Requests())
				a = resumeAll(r, agent, thread)
				a.Wait("think long 0", c.shows)
				if len(thinking.Requests()) != asked {
					t.Error("a turn was started")
				}
				if agent == Codex || agent == Opencode2 {
					// Its daemon has gone on with the turn.
					gate.Open()
					a.Wait("Thought of " + prompt)
					r.Until("the turn is over", func() bool { return len(sessions(r)) == 1 && !sessions(r)[0].State.Live() })
				}
			}
			writing := r.Model.On("now write", script.Write(r.Repo+"/written", "x"), script.Say("Tried."))
			a.Prompt("now write")
			r.Until("the write is refused or asked for", func() bool { return len(writing.Results()) > 0 || a.Shows(a.driver.asking) })
			if r.Exists("written") {
				t.Error("it came back in a wider mode")
			}
		})
	}
}
