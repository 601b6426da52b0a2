// Package demo plays a built-in story. Its agents are made up, but what they
// leave behind is real hook payloads and files, read by the real pipeline.
//
// Play is the entry point. story.go has the scenes, which schedule what their
// agents do; package actor and format.go know the payloads and files.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"muster/internal/actor"
	"muster/internal/proc"
	"muster/internal/store"
)

// player plays a story in a temporary folder. Its methods keep the first error for Play to return.
type player struct {
	root  string
	store store.Store
	// opening is when the dashboard opens, and now the story's time for the beat being played.
	opening, now time.Time
	beats        []beat
	err          error
	processes    []actor.Process
	leads        []lead
	// starts holds when each conversation began, by its transcript's path.
	starts map[string]int
	// cues carries what the user does to the goroutine that plays, which alone may touch the fields above.
	cues chan func()
	// requests has each thread's request that the user can answer.
	requests sync.Map
}

// beat is one step of the story, at a time from the opening.
type beat struct {
	at   time.Duration
	play func()
}

// Play sets the scenes of a story up and calls show with its World. The story
// goes on until show returns, and then everything is removed.
func Play(ctx context.Context, story []string, show func(World) error) (err error) {
	root, err := os.MkdirTemp("", "muster-demo-")
	if err != nil {
		return err
	}
	p := &player{root: root, store: store.Store{Root: filepath.Join(root, "state")}, starts: map[string]int{}, cues: make(chan func())}
	defer func() {
		for _, process := range p.processes {
			process.Stop()
		}
		err = errors.Join(err, p.err, os.RemoveAll(root))
	}()
	for _, name := range story {
		scene, known := scenes()[name]
		if !known {
			return fmt.Errorf("there is no scene %q", name)
		}
		scene(p)
	}
	p.opening = time.Now().UTC()
	p.playDue()
	if p.err != nil {
		return nil // The deferred function adds the error.
	}
	ctx, stop := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		p.play(ctx)
	}()
	err = show(World{Store: p.store, player: p, over: done})
	stop()
	<-done
	return err
}

// play goes on after the last beat, since a cue can add more.
func (p *player) play(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.playDue():
		case cue := <-p.cues:
			p.now = time.Now().UTC()
			cue()
		}
	}
}

// playDue plays the beats whose time has come. The channel, if any, says when the next one's has.
func (p *player) playDue() <-chan time.Time {
	slices.SortStableFunc(p.beats, func(a, b beat) int { return cmp.Compare(a.at, b.at) })
	for len(p.beats) > 0 {
		next := p.beats[0]
		p.now = p.opening.Add(next.at)
		if wait := time.Until(p.now); wait > 0 {
			return time.After(wait)
		}
		p.beats = p.beats[1:]
		next.play()
	}
	return nil
}

// at schedules a beat, in seconds from when the dashboard opens. Those before it are played at once.
func (p *player) at(seconds int, play func()) {
	p.beats = append(p.beats, beat{time.Duration(seconds) * time.Second, play})
}

// second is the story's time, as at takes it.
func (p *player) second() int { return int(p.now.Sub(p.opening) / time.Second) }

func (p *player) check(err error) {
	if p.err == nil {
		p.err = err
	}
}

// append adds to a file, and dates it by the story's time.
func (p *player) append(path, text string) {
	p.check(actor.Append(path, text))
	p.check(os.Chtimes(path, p.now, p.now))
}

// process starts something for a session to be. It ends with muster, however that ends.
func (p *player) process() proc.Process {
	process, err := actor.Start(exec.Command("cat"))
	if err != nil {
		p.check(err)
		return proc.Process{}
	}
	p.processes = append(p.processes, process)
	return process.Process
}
