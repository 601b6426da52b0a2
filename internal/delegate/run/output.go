package run

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/ledger"
	"muster/internal/store"
)

// diskShare is the part of the disk's free space that one child's raw output may take: one in so many.
const diskShare = 8

// rawCopy keeps the start of a child's output. It is a convenience, so its faults never fail the task.
type rawCopy struct {
	file *os.File
	room int
}

// openRawCopy adds to what the task's earlier turns have printed.
func openRawCopy(path string) *rawCopy {
	var space syscall.Statfs_t
	dir := filepath.Dir(path)
	if errors.Join(os.MkdirAll(dir, 0o700), syscall.Statfs(dir, &space)) != nil {
		return &rawCopy{}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return &rawCopy{}
	}
	free := space.Bavail * uint64(space.Bsize)
	return &rawCopy{file: file, room: int(min(store.MaxOutput, free/diskShare)) - int(disk.Stat(path).Size)}
}

func (c *rawCopy) add(line []byte) {
	if len(line) >= c.room {
		return
	}
	n, err := c.file.Write(append(line, '\n'))
	c.room -= n
	if err != nil {
		c.room = 0
	}
}

func (c *rawCopy) close() {
	if c.file != nil {
		_ = c.file.Close()
	}
}

// lines yields the lines of output, cutting those that are too long, and copies them to raw.
func lines(output io.Reader, raw *rawCopy) <-chan []byte {
	out := make(chan []byte, 16)
	go func() {
		defer close(out)
		in := bufio.NewReader(output)
		var line []byte
		for {
			piece, more, err := in.ReadLine()
			if err != nil {
				return
			}
			if len(line) <= disk.MaxLine {
				line = append(line, piece...)
			}
			if more {
				continue
			}
			raw.add(line)
			out <- line
			line = nil
		}
	}()
	return out
}

// roomPoll is how often a full disk is tried again.
const roomPoll = 500 * time.Millisecond

// keepAnswer saves the child's last words if they are its result, and otherwise drops any that were saved early.
func (v supervisor) keepAnswer(ctx context.Context, id string, o outcome) error {
	failed, _ := errors.AsType[failure](o.err)
	answered := (o.progress.Resting || o.progress.Ended) && o.progress.Answer != "" && o.progress.Failure == ""
	stopped := ctx.Err() != nil && o.progress.Resting ||
		slices.Contains([]board.FailureKind{board.FailedAtCheck, board.FailedAtDeadline, board.FailedAtTokens}, failed.cause.Kind)
	if o.err == nil || errors.Is(o.err, errCutOff) || answered && stopped {
		return v.whenThereIsRoom(ctx, id, func() error { return v.ledger.SaveSideFile(v.seq, ledger.ResultFile, o.progress.Answer) })
	}
	_ = os.Remove(v.ledger.SideFile(v.seq, ledger.ResultFile)) // There is seldom one.
	return nil
}

// whenThereIsRoom repeats a write for as long as the disk is full, or until ctx ends. The task's raw output makes way first.
func (v supervisor) whenThereIsRoom(ctx context.Context, id string, write func() error) error {
	err := write()
	for errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		if os.Remove(v.Store.Output(id)) != nil {
			select {
			case <-ctx.Done():
				return write()
			case <-time.After(roomPoll):
			}
		}
		err = write()
	}
	return err
}
