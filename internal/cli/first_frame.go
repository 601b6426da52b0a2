package cli

import (
	"io"
	"os"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// eagerScreen is the terminal of a model whose first frame is drawn as soon as there is one. Bubble Tea would wait for
// its first tick, and then draws the same again.
type eagerScreen struct {
	*os.File
	model tea.Model

	lock sync.Mutex
	// begun means that something has been written, and early that only the first frame has.
	begun, early bool
}

func (s *eagerScreen) Write(p []byte) (int, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.begun, s.early = true, false
	return s.File.Write(p)
}

func (s *eagerScreen) WriteString(text string) (int, error) { return s.Write([]byte(text)) }

func (s *eagerScreen) Init() tea.Cmd { return s.model.Init() }

func (s *eagerScreen) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	_, cmd := s.model.Update(msg)
	return s, cmd
}

func (s *eagerScreen) View() tea.View {
	v := s.model.View()
	s.lock.Lock()
	defer s.lock.Unlock()
	if !s.begun && v.Content != "" {
		s.begun, s.early = true, true
		const enter = ansi.SetModeAltScreenSaveCursor + ansi.HideCursor + ansi.EraseEntireScreen + ansi.CursorHomePosition +
			ansi.SetModeBracketedPaste + ansi.SetModeMouseButtonEvent + ansi.SetModeMouseExtSgr
		// The frame comes again with the tick.
		_, _ = io.WriteString(lipgloss.Writer, enter+strings.ReplaceAll(v.Content, "\n", "\r\n"))
	}
	return v
}

// leave restores the terminal if the program has ended before its first tick.
func (s *eagerScreen) leave() {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.early {
		_, _ = s.File.WriteString(ansi.ResetModeMouseExtSgr + ansi.ResetModeMouseButtonEvent + ansi.ResetModeBracketedPaste +
			ansi.ShowCursor + ansi.ResetModeAltScreenSaveCursor)
	}
}
