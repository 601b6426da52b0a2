// Package config reads muster's one optional settings file.
//
// Load returns every setting. ReadLimits returns only the limits on delegation,
// which a mistake elsewhere in the file must neither lift nor block.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"muster/internal/disk"
	"muster/internal/homes"
)

const maxFile = 1 << 20

// Config is every setting. docs/configuration.md describes them.
type Config struct {
	ASCII        bool       `toml:"ascii"`
	Answers      bool       `toml:"answers"`
	PullRequests bool       `toml:"pull_requests"`
	Remotes      []string   `toml:"remotes"`
	Sidebar      Sidebar    `toml:"sidebar"`
	Alerts       Alerts     `toml:"alerts"`
	Delegation   Delegation `toml:"delegation"`
}

// Sidebar places the side pane.
type Sidebar struct {
	Width int    `toml:"width"`
	Side  string `toml:"side"`
}

// Validate checks a sidebar's settings.
func (s Sidebar) Validate() error {
	const narrowest, widest = 20, 500
	switch {
	case s.Width < narrowest || s.Width > widest:
		return fmt.Errorf("sidebar.width must be from %d to %d, not %d", narrowest, widest, s.Width)
	case s.Side != "left" && s.Side != "right":
		return fmt.Errorf(`sidebar.side must be "left" or "right", not %q`, s.Side)
	}
	return nil
}

// Occasion is a kind of news.
type Occasion string

// The occasions for an alert.
const (
	NeedsYou Occasion = "needs-you"
	Failed   Occasion = "failed"
	Finished Occasion = "finished"
)

func occasions() []Occasion { return []Occasion{NeedsYou, Failed, Finished} }

// Alerts says when and how the user is told.
type Alerts struct {
	On      []Occasion `toml:"on"`
	Message bool       `toml:"message"`
	Bell    bool       `toml:"bell"`
	Command []string   `toml:"command"`
}

func (a Alerts) validate() error {
	for _, occasion := range a.On {
		if !slices.Contains(occasions(), occasion) {
			return fmt.Errorf("alerts.on takes %q, %q and %q, not %q", NeedsYou, Failed, Finished, occasion)
		}
	}
	return nil
}

// Default returns the settings that hold with no file.
func Default() Config {
	return Config{
		Answers:      true,
		PullRequests: true,
		Sidebar:      Sidebar{Width: 40, Side: "right"},
		Alerts:       Alerts{On: occasions(), Message: true},
		Delegation:   Delegation{MaxParallel: 4, MaxDepth: 2, Wake: true, CheckRetries: 2, Quiet: Duration{15 * time.Minute}},
	}
}

// Path returns where the file lies.
func Path() string { return filepath.Join(homes.Config(), "muster", "config.toml") }

// Load reads the file, if there is one. After a mistake it returns the defaults.
func Load() (Config, error) {
	c := Default()
	if err := decode(&c); err != nil {
		return Default(), fmt.Errorf("%s: %w", Path(), explain(err))
	}
	if err := errors.Join(c.Delegation.validate(), c.Sidebar.Validate(), c.Alerts.validate()); err != nil {
		return Default(), fmt.Errorf("%s: %w", Path(), err)
	}
	return c, nil
}

// Answers reports whether dashboards may answer requests. While a mistake leaves that in doubt, they may not.
func Answers() bool {
	c, err := Load()
	return err == nil && c.Answers
}

// decode fills in what the file sets. A key that has no place in settings is an error.
func decode[T any](settings *T) error {
	data, err := disk.ReadFile(Path(), maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	const byteOrderMark = "\ufeff"
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	return toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(settings)
}

// explain adds the line and the key to an error of the decoder.
func explain(err error) error {
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := strict.Errors[0].Position()
		return fmt.Errorf("line %d: unknown key %q", line, strings.Join(strict.Errors[0].Key(), "."))
	}
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		message := strings.TrimPrefix(err.Error(), "toml: ")
		if key := strings.Join(fault.Key(), "."); key != "" {
			message = key + ": " + message
		}
		return fmt.Errorf("line %d: %s", line, message)
	}
	return err
}
