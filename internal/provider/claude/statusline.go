package claude

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"muster/internal/confedit"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/provider/commandhook"
	"muster/internal/session"
	"muster/internal/text"
)

// The wrapper gives the same input first to muster and then to the user's own command, which stays
// in the setting as it was written. Only that command's output and exit code count, so it works without muster.
const (
	sendInput   = `printf %s "${muster_input%.}" | `
	wrapperHead = `muster_input=$(cat; echo .); ` + sendInput
	// The line end before the bracket ends a comment in the user's command.
	wrapperMiddle = " " + provider.StatusLineCommand + " " + string(Name) + " >/dev/null 2>&1; " + sendInput + "( "
	wrapperTail   = "\n)"
	// noStatusLine stands in the wrapper for a user who had none.
	noStatusLine = ": no status line of your own"
)

// wrapper is a status line command that muster has wrapped.
type wrapper struct {
	program provider.Mention
	own     string
}

func (w wrapper) head() string { return wrapperHead + w.program.Spelling + wrapperMiddle }

func parseWrapper(command string) (wrapper, bool) {
	rest, begins := strings.CutPrefix(command, wrapperHead)
	rest, ends := strings.CutSuffix(rest, wrapperTail)
	spelling, own, found := strings.Cut(rest, wrapperMiddle)
	return wrapper{program: commandhook.ReadMention(spelling), own: own}, begins && ends && found
}

func (p Provider) settingsFile() confedit.JSONFile {
	return confedit.JSONFile{Path: p.hookFile("").Path}
}

// WrapStatusLine implements provider.StatusLiner.
func (p Provider) WrapStatusLine(plan *provider.InstallPlan) error {
	return plan.EditJSON(p.settingsFile(), func(edit *confedit.JSONEdit) error {
		if !edit.At("statusLine").Exists() {
			if _, err := edit.Open("{}", "statusLine"); err != nil {
				return err
			}
			edit.At("statusLine").Add("type", json.RawMessage(`"command"`))
			edit.At("statusLine").Add("command", json.RawMessage(`"`+noStatusLine+`"`))
		}
		command := edit.At("statusLine", "command")
		old, wrapped := parseWrapper(command.Text())
		switch {
		case wrapped && plan.Muster.IsSelf(old.program):
			return nil
		case wrapped:
			command.Unwrap(old.head(), wrapperTail)
		case strings.Contains(command.Text(), wrapperHead):
			return errEditedWrapper
		case edit.At("statusLine", "type").Text() != "command" || strings.TrimSpace(command.Text()) == "":
			return errors.New("statusLine holds no command to wrap; correct or remove that setting")
		}
		fresh := wrapper{program: provider.Mention{Spelling: shellquote.Join(string(plan.Muster))}}
		command.Wrap(fresh.head(), wrapperTail)
		return nil
	})
}

var errEditedWrapper = errors.New("muster's part of statusLine has been edited; put your own command back by hand")

// UnwrapStatusLine implements provider.StatusLiner.
func (p Provider) UnwrapStatusLine(plan *provider.InstallPlan) error {
	return plan.EditJSON(p.settingsFile(), func(edit *confedit.JSONEdit) error {
		command := edit.At("statusLine", "command")
		w, wrapped := parseWrapper(command.Text())
		switch {
		case wrapped && w.own == noStatusLine:
			edit.Top().Delete("statusLine")
		case wrapped:
			command.Unwrap(w.head(), wrapperTail)
		case strings.Contains(command.Text(), wrapperHead):
			return errEditedWrapper
		}
		return nil
	})
}

// StatusLineBinary implements provider.StatusLiner.
func (p Provider) StatusLineBinary() string {
	doc, err := confedit.ReadDocument(p.settingsFile().Path, false)
	if err != nil {
		// The check of the hooks names the fault.
		return ""
	}
	if w, wrapped := parseWrapper(doc.At("statusLine", "command").Text()); wrapped {
		return w.program.Path
	}
	return ""
}

// contextWindow is the same in the input of hooks and of the status line.
type contextWindow struct {
	Size int `json:"context_window_size"`
}

type statusLineInput struct {
	Thread string        `json:"session_id"`
	Window contextWindow `json:"context_window"`
	Cost   struct {
		USD float64 `json:"total_cost_usd"`
	} `json:"cost"`
	Limits struct {
		FiveHour *statedLimit `json:"five_hour"`
		SevenDay *statedLimit `json:"seven_day"`
	} `json:"rate_limits"`
}

type statedLimit struct {
	Used float64 `json:"used_percentage"`
	// ResetsAt is in seconds.
	ResetsAt int64 `json:"resets_at"`
}

// ReadStatusLine implements provider.StatusLiner.
func (Provider) ReadStatusLine(data []byte) (thread string, figures session.Figures, err error) {
	input, err := lenient.Decode[statusLineInput](data)
	if err != nil {
		return "", figures, err
	}
	if !text.SafeID(input.Thread) {
		return "", figures, errors.New("no usable session_id")
	}
	figures.Context.Window = max(input.Window.Size, 0)
	figures.Usage = figures.Usage.Plus(session.Usage{CostUSD: max(input.Cost.USD, 0)})
	if limit := input.Limits.FiveHour; limit != nil {
		figures.RateLimits = append(figures.RateLimits, session.NewRateLimit(5*time.Hour, limit.Used, limit.ResetsAt))
	}
	if limit := input.Limits.SevenDay; limit != nil {
		figures.RateLimits = append(figures.RateLimits, session.NewRateLimit(7*24*time.Hour, limit.Used, limit.ResetsAt))
	}
	return input.Thread, figures, nil
}
