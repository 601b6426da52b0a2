package proc

import (
	"strings"

	"muster/internal/board"
)

const maxComplaint = 1 << 10

// Complaint keeps the end of what a program writes to stderr.
type Complaint struct{ tail []byte }

func (b *Complaint) Write(data []byte) (int, error) {
	b.tail = append(b.tail, data...)
	b.tail = b.tail[max(len(b.tail)-maxComplaint, 0):]
	return len(data), nil
}

// String returns it as one harmless line.
func (b *Complaint) String() string {
	var kept []string
	for line := range strings.Lines(string(b.tail)) {
		if line = board.Text(line); line != "" {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, " ")
}
