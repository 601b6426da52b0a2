//go:build bench

package bench

import (
	"fmt"
	"os"
	"testing"
	"time"

	"muster/internal/disk"
	"muster/internal/history"
	"muster/internal/session"
	"muster/internal/store"
)

// largeProject has 8,000 tracked files, and 12,000 ignored ones that are to be included.
func largeProject(b *testing.B) rig {
	r := worktreeRig(b)
	for n := range 20_000 {
		folder := "src"
		if n >= 8000 {
			folder = "deps"
		}
		r.Write(fmt.Sprintf("%s/%s/p%d/f%d.js", r.Repo, folder, n/20, n), fmt.Sprintf("%02000d\n", n))
	}
	r.Run("sh", "-ec", "echo deps/ | tee .gitignore > .worktreeinclude; git add .; git -c gc.auto=0 commit -qm Large; git gc -q; sleep "+
		"1; git status; sync")
	return r
}

func BenchmarkPrepare(b *testing.B) {
	r := largeProject(b)
	r.Check(os.WriteFile(r.Bin+"/pi", []byte("#!/bin/sh\ntouch ready\n"), 0o700))
	b.Setenv("TMUX", r.Socket+","+r.Format("work", "#{pid}")+",0")
	var adding []time.Duration
	settled := func(trial func(int) time.Duration) func(int) time.Duration {
		return func(n int) time.Duration {
			defer r.Run("sync")
			return trial(n)
		}
	}
	t := medians(11,
		settled(func(n int) time.Duration {
			path := fmt.Sprint(r.Root, "/plain", n)
			adding = append(adding, timed(func() { r.Run("git", "worktree", "add", "-q", path) }))
			return adding[n] + timed(func() { r.Run("cp", "-a", "deps", path) })
		}),
		func(n int) time.Duration { return adding[n] },
		settled(func(n int) time.Duration {
			return timed(func() {
				r.Run("muster", "new", fmt.Sprint("n", n), "--provider", "pi")
				for !disk.Stat(fmt.Sprint(r.Repo, ".worktrees/n", n, "/ready")).Exists() {
					time.Sleep(2 * time.Millisecond)
				}
			})
		}),
		settled(func(int) time.Duration {
			defer r.Until("the task ends", func() bool { return len(store.Names(r.Store.Dir(store.Places))) == 0 })
			return timed(func() { r.delegate("lead", "--isolation", "worktree", "true") })
		}))
	ratio(b, "A prepared worktree, against worktree add and cp -a", t[2], t[0], 0.8)
	ratio(b, "The reply to a task with one, against worktree add", t[3], t[1], 0.25)
}

func BenchmarkPast(b *testing.B) {
	r := newRig(b)
	r.session("shop")
	frame := func(int) time.Duration {
		return timed(func() {
			pane := r.Tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "env", "muster")
			r.shown(pane, "shop")
			r.Tmux("kill-pane", "-t", pane)
		})
	}
	without := medians(21, frame)[0]
	for _, thread := range labels("thread", 5000) {
		record := &session.Record{ID: thread, Thread: thread, Title: "Review " + thread, Dir: r.Repo, UpdatedAt: time.Now()}
		r.Check(history.Add(r.Store, history.Entry{Record: record}))
	}
	ratio(b, "First frame with 5,000 past sessions, against none", medians(21, frame)[0], without, 1.2)
	listing := medians(5, func(int) time.Duration { return timed(func() { r.Run("muster", "history") }) })[0]
	judge(b, "Listing them", float64(listing.Milliseconds()), 250, "ms", "")
}
