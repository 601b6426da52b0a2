package proc

import (
	"strings"

	"muster/internal/text"
)

const maxComplaint = 1 << 10

// Complaint keeps the end of what a program writes to stderr.
type Complaint struct{ tail []byte }

func (c *Complaint) Write(data []byte) (int, error) {
	c.tail = append(c.tail, data...)
	c.tail = c.tail[max(len(c.tail)-maxComplaint, 0):]
	return len(data), nil
}

// String returns it as one harmless line.
func (c *Complaint) String() string {
	var kept []string
	for line := range strings.Lines(string(c.tail)) {
		if text := text.Line(line); text != "" {
			kept = append(kept, text)
		}
	}
	return strings.Join(kept, " ")
}
