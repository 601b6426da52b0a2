package text

import (
	"strings"
	"sync"
	"time"
)

// LastLine is a writer that tells, now and then, the last line that it was given.
type LastLine struct {
	mutex sync.Mutex
	end   string
	stop  chan struct{}
	done  chan struct{}
}

// FollowLastLine calls tell at once, then at most every so often when the line has changed, and last when it is closed.
// The line is harmless to print. No write waits for tell.
func FollowLastLine(every time.Duration, tell func(line string, open bool)) *LastLine {
	l := &LastLine{stop: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(l.done)
		told := ""
		tell(told, true)
		for {
			select {
			case <-l.stop:
				tell(l.line(), false)
				return
			case <-time.After(every):
			}
			if line := l.line(); line != told {
				told = line
				tell(line, true)
			}
		}
	}()
	return l
}

func (l *LastLine) Write(p []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.end += string(p[max(len(p)-endBytes, 0):])
	l.end = l.end[max(len(l.end)-endBytes, 0):]
	return len(p), nil
}

func (l *LastLine) line() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	end := strings.TrimSpace(Lines(LineFeeds(l.end)))
	return Line(end[strings.LastIndexByte(end, '\n')+1:])
}

// Close returns once tell has been called for the last time.
func (l *LastLine) Close() {
	close(l.stop)
	<-l.done
}

// Labelled returns "LABEL: LINE", or the label alone.
func Labelled(label, line string) string { return Line(strings.TrimSuffix(label+": "+line, ": ")) }
