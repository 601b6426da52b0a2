package store

import "os"

// SaveLaunchFile writes a file under Launches. A child that is starting never reads half of it.
func (s Store) SaveLaunchFile(path, text string) error {
	return s.replace(path, []byte(text), os.Rename)
}
