package feed_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/feed"
	"muster/internal/join"
	"muster/internal/provider/all"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
	"muster/test/stage"
)

func TestHugeLinesAndRecords(t *testing.T) {
	s := stage.New(t)
	a := s.Agent(stage.Claude)
	huge := strings.Repeat("x", 15<<20)
	r := a.Launch("x", "t1")
	r.Start("a", "b", "c")
	s.Write(r.Transcript("c"), reply("before", 7)+`{"type":"attachment","text":"`+huge+"\"}\n")
	s.Append(r.Journal(), `{"type":"result","key":"k-a","agentId":"a","result":"`+huge+"\"}\n")
	s.Append(r.Journal(), `{"type":"result","key":"k-b","agentId":"b","result":"`+strings.Repeat("x", disk.MaxLine)+"\"}\n")
	r.Start("d")
	f := feed.New(s.Store, all.Providers())
	b := f.Once()
	equal(t, "the board", stage.Outline(b), "working [x:working a:done b:done c:working d:working]")
	agents := b.Cards[0].Sessions[0].Groups[0].Agents
	equal(t, "previews", fmt.Sprint(utf8.RuneCountInString(agents[0].Preview), agents[2].Preview), fmt.Sprint(text.LineLimit, "before"))
	s.Write(r.RecordPath(), `{"taskId":"t1","result":"`+huge+huge[:5<<20]+`","status":"killed"}`)
	equal(t, "the board", stage.Outline(f.Once()), "working [x:stopped a:done b:done c:stopped d:stopped]")
}

func TestAJournalThatIsCutReplacedOrDeleted(t *testing.T) {
	c := newScene(t)
	r := c.Launch("x", "t1")
	r.Start("a", "b")
	c.Append(r.Journal(), `{"type":"result","key":"k-a"`)
	c.shows("working [x:working a:working b:working]")
	c.Append(r.Journal(), "}\n")
	c.shows("working [x:working a:done b:working]")

	c.Write(r.Journal(), "")
	c.shows("working [x:working]")
	r.Start("c")
	c.shows("working [x:working c:working]")

	c.Write(r.Journal()+".new", `{"type":"started","key":"k-d","label":"d"}`+"\n")
	c.Check(os.Rename(r.Journal()+".new", r.Journal()))
	c.shows("working [x:working d:working]")

	c.Check(os.RemoveAll(c.Files()))
	c.Until("the loss is noted", func() bool { return c.live().Cards[0].Sessions[0].Groups[0].Note == "the journal is missing" })
	c.Shows(c.live, "working [x:working d:working]")
	c.Kill()
	c.Shows(c.live, "exited [x:stopped d:stopped]")
}

func TestPipesAndDevicesWhereFilesShouldBe(t *testing.T) {
	for name, plant := range map[string]func(path string) error{
		"a pipe":      func(path string) error { return syscall.Mkfifo(path, 0o600) },
		"a device":    func(path string) error { return os.Symlink("/dev/zero", path) },
		"a directory": func(path string) error { return os.Mkdir(path, 0o700) },
	} {
		t.Run(name, func(t *testing.T) {
			c := newScene(t)
			r, other := c.RunOf("x", "t1"), c.RunOf("y", "t2")
			for _, path := range []string{
				r.Transcript("a"), r.Dir + "/agent-a.meta.json", r.RecordPath(), other.Journal(), c.Files() + ".jsonl",
				c.Root + "/repo/.git/HEAD",
				fmt.Sprint(c.Origin.Home, "/sessions/", c.Process.PID, ".json"),
				c.Store.Path(store.Sessions, "stray"), c.Store.Path(store.Dismissed, "stray"),
			} {
				c.Check(os.MkdirAll(filepath.Dir(path), 0o700))
				c.Check(plant(path))
			}
			c.Dir = c.Root + "/repo"
			c.Launch("x", "t1").Start("a")
			c.Launch("y", "t2")
			c.Event("PermissionRequest")
			c.shows("blocked [x:working a:working] [y:working]")
			equal(t, "the note", c.session().Groups[1].Note, "the journal cannot be read")
		})
	}
}

func TestAnAgentIDThatHoldsAPathOpensNothing(t *testing.T) {
	c := newScene(t)
	r := c.Launch("x", "t1")
	c.Write(r.Dir+"/agent-/keep", "")
	c.Write(c.Files()+"/secret.jsonl", reply("secret", 9))
	const id = "/../../../../secret"
	c.Write(r.Journal(), `{"type":"started","key":"k","label":"a","agentId":"`+id+`"}`+"\n")
	equal(t, "the preview", c.group().Agents[0].Preview, "")
	r.End("completed", `"agentId":"`+id+`x","state":"done"`, `"agentId":"`+id+`","state":"done"`)
	equal(t, "the final preview", c.group().Agents[0].Preview, "")
}

func TestNoCorruptRecordCostsMoreThanItself(t *testing.T) {
	s := stage.New(t)
	a := s.AgentInPane(stage.Claude, "work")
	r := a.Launch("x", "t1")
	r.Start("a")
	a.Says("busy", "")
	s.Write(a.Files()+".jsonl", "{}\n")
	s.Write(s.Store.Path(store.Runs, store.Key(board.RunGroupID(stage.Claude, r.ID))), "")
	s.Check(s.Store.SaveVisit(board.Visit{}))
	s.Check(s.Store.Dismiss([]board.Dismissal{{ID: "other"}}))
	s.Board()
	s.Check(filepath.WalkDir(s.Store.Root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Dir(path) == s.Store.Dir(store.Sessions) {
			return err
		}
		good := s.Read(path)
		for _, bad := range []string{
			"", "\x00\x00", good[:len(good)/2], `[]`, `{"version":1,"data":null}`, `{"version":1,"data":{}}`,
			`{"version":1,"data":{"final":true,"workflow":{"run_id":"wf_x","revision":"t1","agents":[null]},"tail":{"offset":-5}}}`,
		} {
			s.Write(path, bad)
			equal(t, fmt.Sprintf("with %q in %s, the board", bad, path), stage.Outline(s.Board()), "working [x:working a:working]")
		}
		s.Write(path, good)
		return nil
	}))
}

func TestAStateDirectoryThatCannotBeWritten(t *testing.T) {
	s := stage.New(t)
	s.Write(s.Root+"/file", "")
	s.Store.Root = s.Root + "/file/muster"
	a, _ := unhooked(s, "")
	scene{a, s.Watch()}.shows("working [wf_x:working a:working]")
	if s.Store.Dismiss([]board.Dismissal{{ID: "x"}}) == nil || s.Store.Probe() == nil {
		t.Error("a write that cannot work gave no error")
	}
}

func TestAClockThatJumps(t *testing.T) {
	for _, jump := range []time.Duration{-400 * 24 * time.Hour, 400 * 24 * time.Hour} {
		c := newScene(t)
		r := c.Launch("x", "t1")
		jumped := time.Now().Add(jump)
		for i, step := range []func(...string){r.Start, r.Finish} {
			step("a")
			c.Check(os.Chtimes(r.Journal(), jumped, jumped))
			c.shows("working [x:working a:" + []string{"working", "done"}[i] + "]")
		}
		live := join.Facts{Sessions: []join.Observed{{Record: &session.Record{Turn: session.Working}, Alive: true}}}
		if got := stage.Outline(new(join.Joiner).Join(live, jumped)); got != "working" {
			t.Errorf("a live session became %q", got)
		}
		r.End("completed")
		c.Event("Stop")
		c.shows("done [x:done a:done]")
	}
}

func TestTokensKeepTheirMeasureAtTheEnd(t *testing.T) {
	c := newScene(t)
	r := c.Launch("x", "t1")
	c.Write(r.Transcript("a"), reply("one", 12_101)+reply("two", 14_411)+reply("two, more", 14_411))
	r.Start("a")
	equal(t, "live tokens", c.group().Agents[0].Tokens, 14_411)
	r.End("completed", `"agentId":"a","state":"done","tokens":14400`)
	equal(t, "final tokens", c.group().Agents[0].Tokens, 14_400)
}

func TestAStoppedRunsClockIsFrozen(t *testing.T) {
	c := newScene(t)
	c.Launch("x", "t1").Start("a")
	c.Kill()
	killed := time.Now()
	if w := c.group(); w.State != session.Stopped || w.UpdatedAt.After(killed) {
		t.Errorf("%s at %v, killed at %v", w.State, w.UpdatedAt, killed)
	}
}
