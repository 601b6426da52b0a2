package hookrecv

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// ReadPayload reads a hook's input. One JSON value is enough, whether or not stdin closes.
func ReadPayload(stdin *os.File, deadline time.Time) (json.RawMessage, error) {
	var payload json.RawMessage
	err := json.NewDecoder(io.LimitReader(deadlineReader{stdin, deadline}, maxPayload)).Decode(&payload)
	return payload, err
}

// deadlineReader waits for input only until a deadline. What is there already is
// read however late the hook gets to run. An inherited stdin takes no SetDeadline.
type deadlineReader struct {
	file     *os.File
	deadline time.Time
}

func (r deadlineReader) Read(buf []byte) (int, error) {
	for {
		left := max(time.Until(r.deadline), 0)
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(r.file.Fd()), Events: unix.POLLIN}}, int(left.Milliseconds()))
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, err
		case ready == 0:
			return 0, errors.New("no whole JSON value came in time")
		default:
			return r.file.Read(buf)
		}
	}
}
