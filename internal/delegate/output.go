package delegate

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"muster/internal/disk"
	"muster/internal/store"
)

// diskShare is the part of the disk's free space that one child's raw output may take: one in so many.
const diskShare = 8

// rawCopy keeps the start of a child's output. It is a convenience, so its faults never fail the task.
type rawCopy struct {
	file *os.File
	room int
}

func createRawCopy(path string) *rawCopy {
	var space syscall.Statfs_t
	dir := filepath.Dir(path)
	if errors.Join(os.MkdirAll(dir, 0o700), syscall.Statfs(dir, &space)) != nil {
		return &rawCopy{}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return &rawCopy{}
	}
	free := space.Bavail * uint64(space.Bsize)
	return &rawCopy{file: file, room: int(min(store.MaxOutput, free/diskShare))}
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
