package work

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/launch"
	"muster/internal/relay"
	"muster/internal/store"
	"muster/test/rig"
)

// withPlugin starts an agent with a plugin that notes each order in ~/orders, and says that it was sent.
func (m machine) withPlugin() (agent launch.Started, id string) {
	agent = m.start()
	m.Write(m.Home+"/orders", "")
	m.Write(m.Home+"/plugin", `n=0; while read -r order; do n=$((n+1)); printf '%s\n' "$order" >> ~/orders
		echo '{"id":'$n',"outcome":"sent"}'; done`)
	m.tell(agent, `mkfifo ~/in ~/out; sh ~/plugin < ~/out > ~/in & muster relay claude > ~/out < ~/in &`)
	id = m.inPane(agent.Pane).ID
	m.Until("the plugin listens", func() bool {
		_, err := m.Try("muster", "send", id, "from a person")
		return err == nil
	})
	return agent, id
}

func TestOnlyAPersonSendsAPrompt(t *testing.T) {
	m := newMachine(t)
	agent, id := m.withPlugin()
	for _, sender := range []launch.Started{agent, m.start("other")} {
		m.tell(sender, `env -u TMUX_PANE muster send `+id+` "from an agent"; echo "exit $?"`)
		m.Screen(sender.Pane, "only a person", "exit 1")
	}
	state := m.Home + "/.local/state/muster"
	m.Check(filepath.WalkDir(state, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = os.WriteFile(path+"/"+id+".order", []byte(`{"kind":"prompt","text":"from a file"}`), 0o600)
		}
		return err
	}))
	// This process is no muster, and goes straight to the socket.
	order := relay.Order{Kind: relay.Prompt, Text: "from a program"}
	if _, err := relay.Give(context.Background(), store.Store{Root: state}, m.inPane(agent.Pane).Record.Process, order); err == nil ||
		!strings.Contains(err.Error(), "only a muster") {
		t.Errorf("the socket said %v", err)
	}
	m.Run("muster", "send", id, "from a person")
	if orders := m.Read(m.Home + "/orders"); strings.Count(orders, "\n") != 2 || strings.Count(orders, "from a person") != 2 {
		t.Errorf("the plugin got\n%s", orders)
	}
}

func TestAPromptWithNoChannelIsLeftInABuffer(t *testing.T) {
	m := newMachine(t)
	const prompt = "-t #{pane_id} $(touch run)\n\tsecond;"
	agent := m.start()
	id := m.inPane(agent.Pane).ID
	m.refuses("tmux buffer", "send", "--", id, prompt)
	m.tell(agent, `muster send `+id+` "from an agent"; echo "exit $?"`)
	m.Screen(agent.Pane, "only a person", "exit 1")
	if got := m.Tmux("show-buffer"); got != prompt {
		t.Errorf("the buffer has %q", got)
	}
}

func TestAPromptGoesOnlyToTheConversationThatWasShown(t *testing.T) {
	m := newMachine(t)
	agent, _ := m.withPlugin()
	side := rig.Dashboard(m.Stage)
	m.Screen(side, "Add the export")
	m.Tmux("send-keys", "-t", side, "r", "for the first")
	m.Screen(side, "for the first")
	m.tell(agent, `thread=second; hook SessionStart ',"source":"clear"'`)
	m.Until("the pane has moved on", func() bool { return m.inPane(agent.Pane).Thread == "second" })
	m.Tmux("send-keys", "-t", side, "Enter")
	m.Screen(side, "another", "conversation")
	if orders := m.Read(m.Home + "/orders"); strings.Contains(orders, "for the first") {
		t.Errorf("the plugin got\n%s", orders)
	}
}
