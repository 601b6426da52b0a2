// Package config reads muster's one optional settings file.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"muster/internal/disk"
	"muster/internal/homes"
)

const maxFile = 1 << 20

// Config is every setting. docs/configuration.md describes them.
type Config struct {
	ASCII      bool       `toml:"ascii"`
	Remotes    []string   `toml:"remotes"`
	Sidebar    Sidebar    `toml:"sidebar"`
	Alerts     Alerts     `toml:"alerts"`
	Delegation Delegation `toml:"delegation"`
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

// Alerts says how the user is told.
type Alerts struct {
	Message bool     `toml:"message"`
	Bell    bool     `toml:"bell"`
	Command []string `toml:"command"`
}

// Delegation limits what agents can start.
type Delegation struct {
	MaxParallel int `toml:"max_parallel"`
	MaxDepth    int `toml:"max_depth"`
}

// Default returns the settings that hold with no file.
func Default() Config {
	return Config{Sidebar: Sidebar{Width: 40, Side: "right"}, Alerts: Alerts{Message: true}, Delegation: Delegation{MaxParallel: 4, MaxDepth: 2}}
}

// Path returns where the file lies.
func Path() string { return filepath.Join(homes.Config(), "muster", "config.toml") }

// Load reads the file, if there is one.
func Load() (Config, error) {
	c := Default()
	data, err := disk.ReadFile(Path(), maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return Default(), err
	}
	err = toml.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff")))).DisallowUnknownFields().Decode(&c)
	if err == nil {
		err = c.validate()
	}
	if err != nil {
		return Default(), fmt.Errorf("%s: %w", Path(), explain(err))
	}
	return c, nil
}

func explain(err error) error {
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := strict.Errors[0].Position()
		return fmt.Errorf("line %d: unknown key %q", line, strings.Join(strict.Errors[0].Key(), "."))
	}
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(strings.Join(fault.Key(), ".")+": "+strings.TrimPrefix(err.Error(), "toml: "), ": "))
	}
	return err
}

func (c Config) validate() error {
	switch {
	case c.Delegation.MaxParallel < 1:
		return errors.New("delegation.max_parallel must be at least 1")
	case c.Delegation.MaxDepth < 1:
		return errors.New("delegation.max_depth must be at least 1")
	}
	return c.Sidebar.Validate()
}
