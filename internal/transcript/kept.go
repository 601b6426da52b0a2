package transcript

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"muster/internal/disk"
	"muster/internal/lenient"
)

// A kept transcript that passes keptLimit is cut back to about keptAfterCut.
const (
	keptLimit    = 1 << 20
	keptAfterCut = 256 << 10
)

// Kept returns the transcript that Append keeps at path.
func Kept(path string) Source {
	return Source{Paths: []string{path}, Format: Format{Entries: keptEntries, MayHold: isKept}}
}

func keptEntries(line []byte) []Entry {
	e, err := lenient.Decode[Entry](line)
	if err != nil {
		return nil
	}
	return []Entry{e}
}

func isKept(line []byte, kind Kind) bool { return bytes.HasPrefix(line, []byte(`{"kind":"`+kind+`"`)) }

// Append adds entries to the transcript at path, which only the user can read.
func Append(path string, entries []Entry) error {
	var lines bytes.Buffer
	for _, e := range entries {
		if err := json.NewEncoder(&lines).Encode(e); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if disk.Stat(path).Size > keptLimit {
		if err := cutBack(path); err != nil {
			return err
		}
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(lines.Bytes())
	return errors.Join(err, f.Close())
}

// cutBack keeps the end of a transcript, and the latest prompt and task list however old they are.
func cutBack(path string) error {
	var lines [][]byte
	var size int
	var prompted, listed bool
	_, err := disk.LastLines(path, disk.MaxLine, func(line []byte) bool {
		prompt, list := isKept(line, Prompted), isKept(line, Listed)
		if size < keptAfterCut || prompt && !prompted || list && !listed {
			lines = append(lines, slices.Concat(line, []byte("\n")))
			size += len(line)
		}
		prompted = prompted || prompt
		listed = listed || list
		return true
	})
	if err != nil {
		return err
	}
	slices.Reverse(lines)
	return renameio.WriteFile(path, slices.Concat(lines...), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
