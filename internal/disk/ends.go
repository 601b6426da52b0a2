package disk

import (
	"bufio"
	"bytes"
	"io"
	"slices"
)

// LastLines gives line the lines at the end of a file, newest first, until it returns false or about
// budget bytes have been read. The last may be half written. cut means that the budget ran out, or that a line passed MaxLine.
func LastLines(path string, budget int64, line func([]byte) bool) (cut bool, err error) {
	f, stamp, err := Open(path)
	if err != nil {
		return false, err
	}
	defer f.Close()
	var buf, rest []byte
	// given counts whole lines, so that one which is longer than the budget is still read.
	for unread, given := stamp.Size, int64(0); unread > 0; {
		if given >= budget || len(rest) > MaxLine {
			return true, nil
		}
		size := int(min(unread, int64(max(maxBuffer, len(rest)))))
		unread -= int64(size)
		buf = slices.Grow(buf[:0], size+len(rest))[:size+len(rest)]
		copy(buf[size:], rest)
		if _, err := f.ReadAt(buf[:size], unread); err != nil {
			return false, err
		}
		lines := bytes.Split(buf, []byte("\n"))
		if unread > 0 {
			rest, lines = lines[0], lines[1:]
		}
		for _, text := range slices.Backward(lines) {
			given += int64(len(text)) + 1
			if len(text) > 0 && !line(text) {
				return false, nil
			}
		}
	}
	return false, nil
}

// LinesFrom gives line the lines that begin at offset or later, in order, until it returns false or about budget bytes have been read.
func LinesFrom(path string, offset, budget int64, line func([]byte) bool) error {
	f, stamp, err := Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	// The byte before offset tells whether a line begins there.
	start := max(offset-1, 0)
	in := bufio.NewScanner(io.NewSectionReader(f, start, stamp.Size-start))
	in.Buffer(nil, MaxLine)
	if offset > 0 {
		in.Scan()
	}
	for budget > 0 && in.Scan() && line(in.Bytes()) {
		budget -= int64(len(in.Bytes())) + 1
	}
	return in.Err()
}
