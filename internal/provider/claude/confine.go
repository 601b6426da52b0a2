package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"muster/internal/disk"
)

// confineCommand is the argument that makes muster check a child's edit.
const confineCommand = "confine"

// confine reads a PreToolUse payload, and returns an error unless its file lies under dir.
func confine(dir string, payload io.Reader) error {
	var call struct {
		Dir   string `json:"cwd"`
		Input struct {
			File     string `json:"file_path"`
			Notebook string `json:"notebook_path"`
		} `json:"tool_input"`
	}
	if err := json.NewDecoder(payload).Decode(&call); err != nil {
		return err
	}
	path := cmp.Or(call.Input.File, call.Input.Notebook)
	if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") {
		path = filepath.Join(call.Dir, path)
	}
	below, err := filepath.Rel(disk.Resolve(dir), disk.Resolve(filepath.Clean(path)))
	if err != nil || !filepath.IsLocal(below) {
		return fmt.Errorf("this task may edit only under %s", dir)
	}
	return nil
}
