package provider

// Level is how much a finding matters.
type Level int

// The levels. Only something that is installed can be Broken.
const (
	Fine Level = iota
	Absent
	Advice
	// Pending is a sound install that waits for a step that only the user can take.
	Pending
	Broken
)

// Finding is one line of `muster doctor`. A problem comes with its fix.
type Finding struct {
	Level Level
	Text  string
	Fix   string
}

// Finding returns a finding of this level that needs no fix.
func (l Level) Finding(text string) Finding { return Finding{Level: l, Text: text} }

// WithFix returns a finding of this level, and what to do about it.
func (l Level) WithFix(text, fix string) Finding { return Finding{Level: l, Text: text, Fix: fix} }
