package panes

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"muster/test/rig"
	"muster/test/stage"
)

// inTmux is a stage whose commands run as if in a pane, on a server that leaves g free as those before 3.8 do.
func inTmux(t *testing.T) *stage.Stage {
	s := stage.New(t)
	s.Attach("work")
	s.Tmux("unbind-key", "g")
	t.Setenv("TMUX", s.Socket+","+s.Format("work:", "#{pid}")+",0")
	return s
}

// musterKeys lists the bindings that muster makes, as "key=arguments".
func musterKeys(s *stage.Stage) string {
	var keys []string
	binding := regexp.MustCompile(`-T prefix +(\S+) +run-shell -b "/\S+ (.*) --client #\{q:`)
	for _, match := range binding.FindAllStringSubmatch(s.Tmux("list-keys"), -1) {
		keys = append(keys, match[1]+"="+match[2])
	}
	slices.Sort(keys)
	return strings.Join(keys, ", ")
}

// load reads a configuration, and waits for what it starts.
func load(s *stage.Stage, path string) {
	s.Tmux("source-file", path)
	s.Until("tmux has no jobs", func() bool { return s.Tmux("show-messages", "-J") == "" })
}

const defaultKeys = "A=popup, G=next --back, a=sidebar, g=next"

func TestInstallTmuxTakesNoBoundKey(t *testing.T) {
	for name, c := range map[string]struct{ own, keys, said string }{
		"none taken": {"set -g mouse on", defaultKeys, "a sidebar, A popup, g next, G next --back"},
		"as on 3.8": {
			"bind g switch-client -T move",
			"A=popup, G=next --back, U=next --back, a=sidebar, u=next", "a sidebar, A popup, u next, U next --back",
		},
		"capitals and repeats": {
			"bind -r A last-window\nbind V last-window",
			"B=popup, G=next --back, a=sidebar, b=sidebar, g=next", "b sidebar, B popup, g next",
		},
		"the user's own key for muster": {
			"bind g run-shell -b 'muster next --client #{q:client_name}'\nbind G last-window",
			"A=popup, U=next --back, a=sidebar, u=next", "u next, U next --back",
		},
		"a table of one": {
			"unbind -a\nbind a last-window",
			"A=popup, G=next --back, V=popup, g=next, v=sidebar", "v sidebar, V popup",
		},
		"no pair free": {
			"bind g next; bind u next; bind j next; bind k next; bind h next; bind y next; bind M-g next",
			"A=popup, G=next --back, a=sidebar", "no key for next, G next --back",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := inTmux(t)
			conf := s.Home + "/.tmux.conf"
			s.Write(conf, c.own)
			load(s, conf)
			before := s.Tmux("list-keys")
			for _, args := range [][]string{{"install", "tmux"}, {"install", "tmux"}, {"doctor"}} {
				// Other findings may make doctor fail.
				cmd := exec.Command("muster", args...)
				cmd.Env = append(os.Environ(), "PATH="+onlyTmux(s))
				if said, _ := cmd.CombinedOutput(); !strings.Contains(string(said), c.said) {
					t.Errorf("%s says %s", args, said)
				}
			}
			rig.Equal(t, "muster's lines", strings.Count(s.Read(conf), "bind-keys"), 1)
			rig.Equal(t, "keys", musterKeys(s), c.keys)
			s.Tmux("source-file", conf)
			rig.Equal(t, "keys after a reload", musterKeys(s), c.keys)
			s.Run("muster", "uninstall", "tmux")
			rig.Equal(t, "the file", s.Read(conf), c.own)
			rig.Equal(t, "all bindings", s.Tmux("list-keys"), before)
		})
	}
}

// onlyTmux returns a PATH on which no agent is found.
func onlyTmux(s *stage.Stage) string {
	path, err := exec.LookPath("tmux")
	s.Check(err)
	dir, err := os.MkdirTemp(s.Root, "")
	s.Check(err)
	s.Check(os.Symlink(path, dir+"/tmux"))
	return dir
}

func TestKeysMoveWhenALaterLineClaimsOne(t *testing.T) {
	s := inTmux(t)
	conf := s.Home + "/.tmux.conf"
	s.Run("muster", "install", "tmux")
	s.Append(conf, "bind g last-window\nbind G last-window\n")
	for range 2 {
		load(s, conf)
		rig.Equal(t, "keys", musterKeys(s), "A=popup, U=next --back, a=sidebar, u=next")
	}
}

func TestKeysOfTheFirstReleaseAreReplacedAndRemoved(t *testing.T) {
	for verb, want := range map[string]string{"install": defaultKeys, "uninstall": ""} {
		t.Run(verb, func(t *testing.T) {
			s := inTmux(t)
			s.Write(s.Home+"/.tmux.conf", "run-shell '/old/muster bind-keys || true' # added by muster install tmux\n")
			for key, args := range map[string]string{"a": "sidebar", "A": "popup", "g": "next", "G": "next --back"} {
				s.Tmux("bind-key", "-N", "muster "+args, key, "run-shell", "-b", "/old/muster "+args+" --client #{q:client_name}")
			}
			s.Run("muster", verb, "tmux")
			rig.Equal(t, "keys", musterKeys(s), want)
			rig.Equal(t, "the old binary is named", strings.Contains(s.Tmux("list-keys")+s.Read(s.Home+"/.tmux.conf"), "/old/"), false)
		})
	}
}

func TestInstallTmuxEditsOnlyTheUsersOwnFile(t *testing.T) {
	const (
		line   = "LINE\n"
		theme  = "# : << 'EOF'\n# A theme\n\n# DO NOT MODIFY THIS FILE\nrun 'tmux source \"$TMUX_CONF.local\"'\n# EOF\n# \"$@\"\n"
		script = "# : << 'EOF'\nset -g mouse on\n\n" + line + "# keep the next line\n# EOF\n# \"$@\"\n"
	)
	// The files are as they should be after the install.
	for name, c := range map[string]struct{ link, linked, local, localText string }{
		"a theme":            {".tmux.conf", theme, ".tmux.conf.local", "set -g mouse on\n" + line},
		"a local script":     {".config/tmux/tmux.conf", theme, ".config/tmux/tmux.conf.local", script},
		"a named local file": {".tmux.conf", "# Don't edit.\r\nsource -q ~/.tmux/user.conf\r\n", ".tmux/user.conf", line},
		"one's own dotfiles": {
			".tmux.conf", "source -q ~/.tmux.conf.local\n# do not edit\n" + line, ".tmux.conf.local", "set -g mouse on\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := stage.New(t)
			files := map[string]string{s.Home + "/clone/conf": c.linked, s.Home + "/" + c.local: c.localText}
			for path, text := range files {
				s.Write(path, strings.Replace(text, line, "", 1))
			}
			link := filepath.Join(s.Home, c.link)
			s.Check(os.Symlink(s.Home+"/clone/conf", link))
			// The first release put its line at the end of any file.
			s.Append(link, "run-shell '/old/muster bind-keys || true' # added by muster install tmux\n")
			s.Run("muster", "install", "tmux")
			for path, text := range files {
				rig.Equal(t, path, regexp.MustCompile(`run-shell .* bind-keys .*\n`).ReplaceAllString(s.Read(path), line), text)
			}
			s.Run("muster", "uninstall", "tmux")
			for path, text := range files {
				rig.Equal(t, path, s.Read(path), strings.Replace(text, line, "", 1))
			}
		})
	}
}

func TestInstallTmuxPrintsItsLineForAGeneratedFile(t *testing.T) {
	s := stage.New(t)
	const generated = "# Auto-generated from settings.yml\nset -g mouse on\n"
	s.Write(s.Home+"/.tmux.conf", generated)
	said, err := exec.Command("muster", "install", "tmux").CombinedOutput()
	if err == nil || !strings.Contains(string(said), "bind-keys") {
		t.Errorf("%v: %s", err, said)
	}
	rig.Equal(t, "the file", s.Read(s.Home+"/.tmux.conf"), generated)
}

// leftInTmux lists muster's hooks and options, of every scope.
func leftInTmux(s *stage.Stage) string {
	all := []string{s.Tmux("show-hooks", "-g"), s.Tmux("show-hooks", "-gw"), s.Tmux("show-options", "-g")}
	for pane := range strings.FieldsSeq(s.Tmux("list-panes", "-a", "-F", "#{pane_id}")) {
		all = append(all, s.Tmux("show-options", "-w", "-t", pane), s.Tmux("show-options", "-p", "-t", pane))
	}
	return strings.Join(regexp.MustCompile(`(?m)^(@muster\S*|\S+\[73\d\d\])`).FindAllString(strings.Join(all, "\n"), -1), " ")
}

func TestUninstallLeavesNothingInTmux(t *testing.T) {
	d := newDesk(t)
	d.Run("muster", "sidebar", "--client", d.mine.Name)
	d.Screen(strings.Fields(d.sidebarIn("work:0"))[0], "muster")
	agent := d.agent("work", "Fix it", "Stop")
	d.Until("its window is marked", func() bool { return d.Format(agent.Pane, "#{&&:#{@muster},#{@muster-unseen}}") == "1" })

	said := d.Run("muster", "uninstall")
	rig.Equal(t, "left in tmux", leftInTmux(d.Stage), "")
	rig.Equal(t, "sidebars", d.sidebars(), "")
	if !strings.Contains(said, "tmux: closed the sidebar") || strings.Contains(said, "still") {
		t.Error(said)
	}
}

func TestUninstallSaysWhatGoesOnUsingTmux(t *testing.T) {
	s := inTmux(t)
	s.Run("muster", "install", "claude")
	pane := rig.Dashboard(s)
	said := s.Run("muster", "uninstall", "tmux")
	t.Setenv("TMUX", "")
	said += s.Run("muster", "uninstall", "tmux")
	for _, want := range []string{"muster still runs in pane " + pane, "agents' hooks still mark", "run this again inside it"} {
		if !strings.Contains(said, want) {
			t.Errorf("no %q in %s", want, said)
		}
	}
}
