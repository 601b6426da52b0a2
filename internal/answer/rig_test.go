package answer_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/rogpeppe/go-internal/testscript"

	"muster/internal/answer"
	"muster/internal/board"
	"muster/internal/cli"
	"muster/internal/feed"
	"muster/internal/provider/all"
	"muster/internal/session"
	"muster/internal/store"
	"muster/test/stage"
)

func TestMain(m *testing.M) {
	// A race-enabled binary otherwise sleeps a second as it exits.
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0"); err != nil {
		panic(err)
	}
	muster := func() { os.Exit(cli.Main("test", all.Providers())) }
	testscript.Main(m, map[string]func(){"muster": muster, "muster-desk": deskMain, "muster-send": sendMain, "stranger": sendMain})
}

func answerIn(text string) (a board.Answer) {
	if err := json.Unmarshal([]byte(text), &a); err != nil {
		panic(err)
	}
	return a
}

// deskMain stands for a dashboard. `muster-desk ROW` prints a row's asks, and `muster-desk ROW KEY ANSWER` what sending came to.
func deskMain() {
	s, _ := store.Default()
	desk := answer.Desk{Store: s, Providers: all.Providers()}
	for row := range feed.New(s, desk.Providers).Once().Subjects() {
		switch {
		case row.ID() != os.Args[1] && (row.Agent == nil || row.Agent.Thread != os.Args[1]):
		case len(os.Args) == 2:
			_ = json.NewEncoder(os.Stdout).Encode(desk.Asks(row))
		default:
			fmt.Print(desk.Send(row, board.Ask{Key: os.Args[2]}, answerIn(os.Args[3])))
		}
	}
}

// sendMain is `muster-send SOCKET TOKEN ANSWER`.
func sendMain() { fmt.Print(answer.Deliver(os.Args[1], os.Args[2], answerIn(os.Args[3]))) }

const (
	allow   = `{"allow":true}`
	sent    = "<nil>"
	allowed = `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}`
)

// rig is a stand-in for Claude, which runs each line that it is given.
type rig struct {
	*stage.Agent
	id    string
	input *os.File
	files int
}

func newRig(t *testing.T) *rig { return rigOn(stage.New(t)) }

func rigOn(s *stage.Stage) *rig {
	lines, input, err := os.Pipe()
	s.Check(err)
	cmd := exec.Command(s.Program("claude"))
	cmd.Stdin = lines
	cmd.Env = append(os.Environ(), "CLAUDE_CODE_ENTRYPOINT=cli")
	s.Check(cmd.Start())
	s.Check(lines.Close())
	s.T.Cleanup(func() {
		_ = input.Close()
		_ = cmd.Wait()
	})
	agent := s.Adopt("claude", cmd.Process.Pid, "")
	r := &rig{Agent: agent, id: session.IDOf("claude", agent.Process), input: input}
	r.Event("UserPromptSubmit", `"prompt":"go"`)
	return r
}

// job is a command in the background. Its file holds what it prints, and another appears at its end.
type job struct {
	*rig
	file string
}

func (r *rig) newJob(command string) (j job, line string) {
	r.files++
	j = job{r, fmt.Sprintf("%s/%s-%d", r.Root, r.id, r.files)}
	return j, fmt.Sprintf("%s >%s 2>&1; echo >%[2]s.ended", command, j.file)
}

func (j job) ended() bool { return j.Read(j.file+".ended") != "" }

func (j job) output() string {
	j.T.Helper()
	j.Until("the command ends", j.ended)
	return j.Read(j.file)
}

func (r *rig) underAgent(command string) job {
	j, line := r.newJob(command)
	// A subshell would have the agent's name.
	_, err := fmt.Fprintln(r.input, shellquote.Join("sh", "-c", line), "&")
	r.Check(err)
	return j
}

// asPerson runs a command in tmux, which has nothing above it, whatever runs the tests.
func (r *rig) asPerson(args ...string) string {
	j, line := r.newJob(shellquote.Join(args...))
	r.Tmux("new-window", "-d", line)
	return j.output()
}

func bash(command string) string {
	return fmt.Sprintf(`"tool_name":"Bash","tool_input":{"command":%q}`, command)
}

// startHook runs the waiting hook alone, after any variables.
func (r *rig) startHook(variables string, fields ...string) job {
	payload := fmt.Sprintf("%s/payload-%s-%d", r.Root, r.id, r.files)
	r.Write(payload, r.Payload("PermissionRequest", fields...))
	return r.underAgent(variables + " muster ask claude <" + payload)
}

// ask opens a request, and returns once its hook listens.
func (r *rig) ask(fields ...string) job {
	r.T.Helper()
	before := len(r.sockets())
	if before == 0 {
		r.Says("waiting", "permission prompt")
	}
	r.Event("PermissionRequest", fields...)
	hook := r.startHook("", fields...)
	r.Until("the hook listens", func() bool { return len(r.sockets()) > before })
	// The first exchange has the hook look at the session file and the record.
	r.asks(r.id)
	return hook
}

func (r *rig) sockets() []string { return answer.Sockets(r.Store, r.id) }

func (r *rig) asks(row string) (asks []board.Ask) {
	r.T.Helper()
	r.Check(json.Unmarshal([]byte(r.asPerson("muster-desk", row)), &asks))
	return asks
}

func (r *rig) onlyAsk(row string) board.Ask {
	r.T.Helper()
	asks := r.asks(row)
	if len(asks) != 1 {
		r.T.Fatalf("asks: %+v", asks)
	}
	return asks[0]
}

func (r *rig) send(ask board.Ask, a string) string {
	return r.asPerson("muster-desk", r.id, ask.Key, a)
}

func (r *rig) says(got, want string) {
	r.T.Helper()
	if !strings.Contains(got, want) {
		r.T.Errorf("got %q, want %q", got, want)
	}
}

// endsSilently checks that a hook ends with no decision, and leaves no socket.
func (j job) endsSilently() {
	j.T.Helper()
	if out := j.output(); out != "" {
		j.T.Errorf("the hook printed %s", out)
	}
	if left, _ := os.ReadDir(answer.SocketDir(j.Store)); len(left) > 0 {
		j.T.Errorf("left: %v", left)
	}
}

// workflow starts a run whose agents have these ids.
func (r *rig) workflow(agents ...string) stage.Run {
	run := r.Launch("audit", "task1")
	run.Start(agents...)
	for _, agent := range agents {
		r.Write(run.Dir+"/agent-"+agent+".meta.json", "{}")
	}
	return run
}

func by(agent string) string { return `"agent_type":"workflow-subagent","agent_id":"` + agent + `"` }
