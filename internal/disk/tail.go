package disk

import (
	"bufio"
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"os"
)

const (
	// MaxLine is twice the longest line seen in any transcript.
	MaxLine = 32 << 20
	// HeadBytes is all that a reader gets of a longer line.
	HeadBytes = 4 << 10
	// seamBytes before the offset are checked on each read, to notice a rewrite in place.
	seamBytes = 64
	chunk     = 64 << 10
)

// Tail is a position in a file of lines that grows. Its zero value is the start.
type Tail struct {
	Stamp Stamp `json:"stamp"`
	// Offset follows the last whole line read.
	Offset int64  `json:"offset"`
	Seam   uint32 `json:"seam"`
	// Scanned is how far a half-written line is known to hold no newline.
	Scanned int64 `json:"scanned"`
}

// Reader receives lines without their newline. A line is valid only during the call.
type Reader struct {
	// Restart is called first if the file is not the one read so far.
	Restart func()
	// Line returns false to stop reading.
	Line func(line []byte) bool
}

// Behind reports whether a read stopped before the end of the file.
func (t *Tail) Behind() bool { return t.Scanned < t.Stamp.Size }

// Forward reads the new whole lines in order. After a stop, the next call goes on from there.
func (t *Tail) Forward(path string, r Reader) error {
	return t.read(path, r, func(f *os.File) error {
		in := bufio.NewReaderSize(io.NewSectionReader(f, t.Scanned, t.Stamp.Size-t.Scanned), int(min(chunk, t.Stamp.Size-t.Scanned+1)))
		for {
			piece, err := in.ReadSlice('\n')
			whole := t.Scanned == t.Offset
			t.Scanned += int64(len(piece))
			switch {
			case errors.Is(err, bufio.ErrBufferFull):
				continue
			case errors.Is(err, io.EOF):
				return nil
			case err != nil:
				return err
			}
			line := piece[:len(piece)-1]
			if !whole {
				if line, err = lineAt(f, t.Offset, t.Scanned-1); err != nil {
					return err
				}
			}
			if t.Offset = t.Scanned; !r.Line(line) {
				return nil
			}
		}
	})
}

// Backward reads the new whole lines, newest first. A stop skips the older ones for good.
func (t *Tail) Backward(path string, r Reader) error {
	return t.read(path, r, func(f *os.File) error {
		floor := t.Offset
		buf := make([]byte, min(HeadBytes, t.Stamp.Size-floor))
		end, err := lastNewline(f, buf, t.Scanned, t.Stamp.Size)
		t.Scanned = t.Stamp.Size
		if end >= 0 {
			t.Offset = end + 1
		}
		for err == nil && end >= floor {
			var before int64
			var line []byte
			if before, err = lastNewline(f, buf, floor, end); err != nil {
				break
			}
			if line, err = lineAt(f, max(before+1, floor), end); err != nil || !r.Line(line) {
				break
			}
			end = before
		}
		return err
	})
}

func (t *Tail) read(path string, r Reader, lines func(*os.File) error) error {
	if t.Stamp.Exists() && !t.Behind() && Stat(path) == t.Stamp {
		return nil
	}
	f, stamp, err := Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	// A stored position can be nonsense.
	if t.Offset < 0 || t.Scanned < t.Offset || t.Stamp.Exists() && (stamp.Inode != t.Stamp.Inode || stamp.Size < t.Scanned || seam(f, t.Offset) != t.Seam) {
		*t = Tail{}
		if r.Restart != nil {
			r.Restart()
		}
	}
	t.Stamp = stamp
	err = lines(f)
	t.Seam = seam(f, t.Offset)
	return err
}

func seam(f *os.File, offset int64) uint32 {
	var buf [seamBytes]byte
	from := max(0, offset-seamBytes)
	n, _ := f.ReadAt(buf[:offset-from], from) // A short read gives another sum, as it should.
	return crc32.ChecksumIEEE(buf[:n])
}

func lineAt(f *os.File, from, to int64) ([]byte, error) {
	if to-from > MaxLine {
		to = from + HeadBytes
	}
	line := make([]byte, to-from)
	_, err := f.ReadAt(line, from)
	return line, err
}

// lastNewline returns the offset of the last newline in [from, to), or -1.
func lastNewline(f *os.File, buf []byte, from, to int64) (int64, error) {
	for to > from {
		start := max(from, to-int64(len(buf)))
		piece := buf[:to-start]
		if _, err := f.ReadAt(piece, start); err != nil {
			return -1, err
		}
		if i := bytes.LastIndexByte(piece, '\n'); i >= 0 {
			return start + int64(i), nil
		}
		to = start
	}
	return -1, nil
}
