package config

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Delegation limits what agents can start.
type Delegation struct {
	MaxParallel int `toml:"max_parallel"`
	MaxDepth    int `toml:"max_depth"`
	// Wake has a parent told when its tasks end.
	Wake bool `toml:"wake"`
	// CheckRetries is how often a failed check goes back to the child.
	CheckRetries int `toml:"check_retries"`
	// Quiet is how long a task may be silent before its parent is woken. Zero is for ever.
	Quiet Duration `toml:"quiet"`
}

// Duration is written as "90s" or "15m".
type Duration struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	if d.Duration, err = time.ParseDuration(string(text)); err != nil || d.Duration < 0 {
		return fmt.Errorf(`%q is not a time such as "90s" or "15m"`, text)
	}
	return nil
}

func (d Delegation) validate() error {
	switch {
	case d.MaxParallel < 1:
		return errors.New("delegation.max_parallel must be at least 1")
	case d.MaxDepth < 1:
		return errors.New("delegation.max_depth must be at least 1")
	case d.CheckRetries < 0:
		return errors.New("delegation.check_retries must be at least 0")
	}
	return nil
}

// Limits keeps the limits on delegation as a process found them when it began.
type Limits struct{ found *Delegation }

// ReadLimits reads the limits now, so that a later mistake in the file changes nothing.
func ReadLimits() Limits {
	d, err := readDelegation()
	if err != nil {
		return Limits{}
	}
	return Limits{&d}
}

// Get returns the limits. If a mistake had left them in doubt, it reads the file again: the defaults could lift one.
func (l Limits) Get() (Delegation, error) {
	if l.found != nil {
		return *l.found, nil
	}
	return readDelegation()
}

// Wakes reports whether parents are to be woken. While a mistake leaves that in doubt, they are not.
func Wakes() bool {
	d, err := readDelegation()
	return err == nil && d.Wake
}

// readDelegation overlooks the mistakes that cannot be a limit: those inside the other settings.
func readDelegation() (Delegation, error) {
	file := struct {
		ASCII      any            `toml:"ascii"`
		Answers    any            `toml:"answers"`
		Remotes    any            `toml:"remotes"`
		Sidebar    map[string]any `toml:"sidebar"`
		Alerts     map[string]any `toml:"alerts"`
		Delegation Delegation     `toml:"delegation"`
	}{Delegation: Default().Delegation}
	err := decode(&file)
	if err == nil {
		err = errors.Join(file.Delegation.validate(), misplacedLimit(file.Sidebar), misplacedLimit(file.Alerts))
	}
	if err != nil {
		return Delegation{}, fmt.Errorf("%s: %w", Path(), explain(err))
	}
	return file.Delegation, nil
}

func misplacedLimit(table map[string]any) error {
	for key := range table {
		key = strings.ToLower(key)
		if strings.HasPrefix(key, "max") || key == "delegation" {
			return fmt.Errorf("%q belongs under [delegation]", key)
		}
	}
	return nil
}
