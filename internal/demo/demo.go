// Package demo plays a built-in story. Its agents are made up, but what they
// leave behind is real hook payloads and files, read by the real pipeline.
package demo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sort"
	"time"

	"muster/hookrecv"
	"muster/internal/board"
	"muster/internal/proc"
	"muster/internal/provider/all"
	"muster/internal/store"
)

// stage is a temporary machine. Its methods keep the first error for Play to return.
type stage struct {
	root  string
	store store.Store
	// opening is when the dashboard opens, and now the story's time for the beat being played.
	opening, now time.Time
	beats        []beat
	err          error
	// curtain ends the stand-in processes.
	curtain []func()
}

type beat struct {
	at   time.Duration
	play func()
}

// Play sets the scenes of a story up and calls show with its state directory. The story
// goes on until show returns, and then everything is removed.
func Play(ctx context.Context, story []string, show func(store.Store) error) (err error) {
	root, err := os.MkdirTemp("", "muster-demo-")
	if err != nil {
		return err
	}
	s := &stage{root: root, store: store.Store{Root: filepath.Join(root, "state")}}
	defer func() {
		for _, end := range s.curtain {
			end()
		}
		err = errors.Join(err, s.err, os.RemoveAll(root))
	}()
	for _, name := range story {
		scene, known := scenes()[name]
		if !known {
			return fmt.Errorf("there is no scene %q", name)
		}
		scene(s)
	}
	slices.SortStableFunc(s.beats, func(a, b beat) int { return cmp.Compare(a.at, b.at) })
	s.opening = time.Now().UTC()
	future := sort.Search(len(s.beats), func(i int) bool { return s.beats[i].at > 0 })
	if s.play(ctx, s.beats[:future]); s.err != nil {
		return nil
	}
	ctx, stop := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.play(ctx, s.beats[future:])
	}()
	err = show(s.store)
	stop()
	<-done
	return err
}

func (s *stage) play(ctx context.Context, beats []beat) {
	for _, b := range beats {
		s.now = s.opening.Add(b.at)
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(s.now)):
			b.play()
		}
	}
}

// at schedules a beat, in seconds from when the dashboard opens. Those before it are played at once.
func (s *stage) at(seconds int, play func()) {
	s.beats = append(s.beats, beat{time.Duration(seconds) * time.Second, play})
}

func (s *stage) check(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *stage) append(path, text string) {
	s.check(os.MkdirAll(filepath.Dir(path), 0o700))
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if s.check(err); err == nil {
		_, err = io.WriteString(f, text+"\n")
		s.check(errors.Join(err, f.Close(), os.Chtimes(path, s.now, s.now)))
	}
}

func (s *stage) worktree(name, branch string) string {
	dir := filepath.Join(s.root, "src", name)
	s.append(filepath.Join(dir, ".git", "HEAD"), "ref: refs/heads/"+branch)
	return dir
}

// process starts something for a session to be. It ends with muster, however that ends.
func (s *stage) process() board.Process {
	cmd := exec.Command("cat")
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if s.check(err); err != nil {
		return board.Process{}
	}
	s.curtain = append(s.curtain, func() {
		// A stopped task has ended its process already.
		_, _ = stdin.Close(), cmd.Wait()
	})
	info, _ := proc.Lookup(cmd.Process.Pid)
	return info.Process
}

// origin is a new agent. Its tmux socket does not exist, so it never claims a real pane.
func (s *stage) origin(provider board.Provider) board.Origin {
	return board.Origin{
		Provider: provider, Process: s.process(), Socket: filepath.Join(s.root, "no-tmux"), Home: filepath.Join(s.root, string(provider)),
	}
}

func (s *stage) hook(from board.Origin, payload string) {
	recorder := hookrecv.Recorder{Store: s.store, Providers: all.Providers()}
	events, err := recorder.Events(from, []byte(payload), s.now)
	if s.check(err); len(events) > 0 {
		s.check(recorder.Record(from, events, time.Minute))
	}
}

// jsonf fills each %s of a JSON template with a string, quoted.
func jsonf(template string, values ...string) string {
	quoted := make([]any, len(values))
	for i, v := range values {
		quoted[i], _ = json.Marshal(v)
	}
	return fmt.Sprintf(template, quoted...)
}
