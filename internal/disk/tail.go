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
	maxBuffer = 64 << 10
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
func (t *Tail) Forward(path string, r Reader) error { return t.read(path, r, t.scanForward) }

// Backward reads the new whole lines, newest first. A stop skips the older ones for good.
func (t *Tail) Backward(path string, r Reader) error { return t.read(path, r, t.scanBackward) }

func (t *Tail) read(path string, r Reader, scan func(*os.File, Reader) error) error {
	if t.Stamp.Exists() && !t.Behind() && Stat(path) == t.Stamp {
		return nil
	}
	f, stamp, err := Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if !t.continuesIn(f, stamp) {
		*t = Tail{}
		if r.Restart != nil {
			r.Restart()
		}
	}
	t.Stamp = stamp
	err = scan(f, r)
	t.Seam = seam(f, t.Offset)
	return err
}

// continuesIn reports whether the position holds in f: it is the file read so far, and has only grown.
func (t *Tail) continuesIn(f *os.File, stamp Stamp) bool {
	// A stored position can be nonsense.
	if t.Offset < 0 || t.Scanned < t.Offset {
		return false
	}
	if !t.Stamp.Exists() {
		return true
	}
	return stamp.Inode == t.Stamp.Inode && stamp.Size >= t.Scanned && seam(f, t.Offset) == t.Seam
}

func (t *Tail) scanForward(f *os.File, r Reader) error {
	unread := t.Stamp.Size - t.Scanned
	in := bufio.NewReaderSize(io.NewSectionReader(f, t.Scanned, unread), int(min(maxBuffer, unread+1)))
	for {
		piece, err := in.ReadSlice('\n')
		startsLine := t.Scanned == t.Offset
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
		if !startsLine {
			line, err = lineAt(f, t.Offset, t.Scanned-1)
			if err != nil {
				return err
			}
		}
		t.Offset = t.Scanned
		if !r.Line(line) {
			return nil
		}
	}
}

func (t *Tail) scanBackward(f *os.File, r Reader) error {
	firstNew := t.Offset
	buf := make([]byte, min(HeadBytes, t.Stamp.Size-firstNew))
	end, err := lastNewline(f, buf, t.Scanned, t.Stamp.Size)
	t.Scanned = t.Stamp.Size
	if err != nil || end < 0 {
		return err
	}
	t.Offset = end + 1
	for end >= firstNew {
		previousEnd, err := lastNewline(f, buf, firstNew, end)
		if err != nil {
			return err
		}
		line, err := lineAt(f, max(previousEnd+1, firstNew), end)
		if err != nil || !r.Line(line) {
			return err
		}
		end = previousEnd
	}
	return nil
}

// seam returns a checksum of the bytes just before offset.
func seam(f *os.File, offset int64) uint32 {
	var buf [seamBytes]byte
	from := max(0, offset-seamBytes)
	n, _ := f.ReadAt(buf[:offset-from], from) // A short read gives another sum, as it should.
	return crc32.ChecksumIEEE(buf[:n])
}

// lineAt reads the line in [from, to), or only its head if it is longer than MaxLine.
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
