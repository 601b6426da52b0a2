package setup

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/confedit"
	"muster/internal/provider"
	"muster/internal/tmux"
)

// Tmux is the target that binds muster's keys.
const Tmux = "tmux"

const tmuxLines confedit.MarkedLines = "# added by muster install tmux"

// installKeys puts muster's line in one of tmux's files, and takes it out of the others.
func (s Setup) installKeys(plan *provider.InstallPlan) error {
	line := tmux.ConfigLine(s.Binary)
	configs := tmuxConfigs()
	readLast := configs[0]
	target := readLast.path
	if readLast.forbidsEdits() {
		target = readLast.localFile()
	}
	if target == "" {
		return fmt.Errorf("%s says not to edit it, and reads no local file; add this line where you manage it:\n%s", readLast.path, line)
	}
	for _, path := range tmuxFiles(configs) {
		err := plan.EditText(path, func(content string) (string, error) {
			without := tmuxLines.Remove(content)
			switch {
			case !sameFile(path, target):
				return without, nil
			case strings.Contains(content, "\r") && !strings.Contains(content, "\n"):
				return "", errors.New("its lines end in a bare carriage return, so tmux reads them as one; save it with LF line ends")
			case strings.Contains(content, tmuxLines.Mark(line)):
				return content, nil
			}
			return tmuxLines.Insert(without, endOfCommands(without), line), nil
		})
		if err != nil {
			return err
		}
	}
	plan.Then = s.bindKeys
	return nil
}

func (s Setup) uninstallKeys(plan *provider.InstallPlan) error {
	for _, path := range tmuxFiles(tmuxConfigs()) {
		err := plan.EditText(path, func(content string) (string, error) { return tmuxLines.Remove(content), nil })
		if err != nil {
			return err
		}
	}
	plan.Then = s.withdraw
	return nil
}

// enclosingTmux returns the server that muster runs under. It has read its files already, so it must be told of a change.
func enclosingTmux() (tmux.Tmux, bool) {
	socket := tmux.Enclosing().Socket
	return tmux.Tmux{Socket: socket}, socket != ""
}

func (s Setup) bindKeys() (notes []string, err error) {
	var keys []tmux.Key
	if server, ok := enclosingTmux(); ok {
		keys, err = server.Bind(s.Binary)
	}
	if err != nil && !errors.Is(err, tmux.ErrNoServer) {
		return nil, err
	}
	if err != nil || keys == nil {
		return []string{
			describeKeys(tmux.DefaultKeys()),
			"where one is taken, free keys stand in; `muster doctor` in tmux says which",
			"if tmux is already running, run this again inside it",
		}, nil
	}
	notes = []string{describeKeys(keys)}
	for _, key := range keys {
		if isUnbound(key) {
			const note = "no key is free, so choose one: bind KEY run-shell -b 'muster %s --client #{client_name}'"
			notes = append(notes, fmt.Sprintf(note, key.Args))
		}
	}
	return notes, nil
}

// withdraw takes muster out of the server that it runs under, and says what is left there.
func (s Setup) withdraw() (notes []string, err error) {
	if _, inside := enclosingTmux(); !inside {
		return []string{"if tmux is running, run this again inside it to free the keys and close any sidebar"}, nil
	}
	found, err := tmux.Withdraw(tmux.Here(""), filepath.Base(s.Binary))
	if errors.Is(err, tmux.ErrNoServer) {
		return nil, nil
	}
	if found.ClosedSidebar {
		notes = append(notes, "closed the sidebar")
	}
	for _, pane := range found.Running {
		notes = append(notes, "muster still runs in pane "+pane+"; a dashboard keeps its tmux hooks until you quit it with q")
	}
	if slices.ContainsFunc(s.Providers, s.hasHooks) {
		notes = append(notes, "the agents' hooks still mark windows and show alerts; `muster uninstall` takes those out too")
	}
	return notes, err
}

func isUnbound(key tmux.Key) bool { return key.Name == "" }

func describeKeys(keys []tmux.Key) string {
	var bindings, taken []string
	for _, key := range keys {
		if isUnbound(key) {
			bindings = append(bindings, "no key for "+key.Args)
			continue
		}
		bindings = append(bindings, key.Name+" "+key.Args)
		if key.Name != key.Default {
			taken = append(taken, key.Default)
		}
	}
	text := "after the prefix: " + strings.Join(bindings, ", ")
	if len(taken) > 0 {
		text += " (in place of " + strings.Join(taken, " ") + ", where a key is taken)"
	}
	return text
}

func checkKeys() []provider.Finding {
	for _, path := range tmuxFiles(tmuxConfigs()) {
		content, _ := confedit.Read(path)
		for line := range strings.Lines(string(content)) {
			if tmuxLines.Marks(line) {
				findings := checkBinaries("keys run", []string{tmux.ConfigBinary(line)}, "muster install tmux")
				return append(findings, checkBoundKeys())
			}
		}
	}
	return []provider.Finding{provider.Absent.Finding("no keys; `muster install tmux` binds some")}
}

// checkBoundKeys says which keys the server that muster runs under has.
func checkBoundKeys() provider.Finding {
	server, ok := enclosingTmux()
	if !ok {
		return provider.Absent.Finding("run this in tmux to see which keys are bound")
	}
	keys, err := server.Keys()
	if err != nil {
		return provider.Absent.Finding("cannot see which keys are bound: " + err.Error())
	}
	if slices.ContainsFunc(keys, isUnbound) {
		return provider.Advice.WithFix(describeKeys(keys), "muster install tmux")
	}
	return provider.Fine.Finding(describeKeys(keys))
}
