// Package actor plays an agent without being one, for the demo and the tests.
// What it leaves behind is real: processes, hook payloads and files, which
// muster's own pipeline reads.
//
// Start gives a session a process. A Lead makes and delivers hook payloads, and
// names the files of its runs, which Write and Append fill.
package actor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"muster/internal/proc"
)

// Process stands in for an agent's.
type Process struct {
	proc.Process
	// Input is its standard input. That closes when this program ends, however it ends.
	Input io.Writer
	cmd   *exec.Cmd
}

// Start starts a command that lives until its standard input closes.
func Start(cmd *exec.Cmd) (Process, error) {
	input, err := cmd.StdinPipe()
	if err != nil {
		return Process{}, err
	}
	if err := cmd.Start(); err != nil {
		return Process{}, err
	}
	info, _ := proc.Lookup(cmd.Process.Pid)
	return Process{Process: info.Process, Input: input, cmd: cmd}, nil
}

// Stop ends the process, which may have ended already.
func (p Process) Stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// Write writes a file in place, as agents do, and creates the folders above it.
func Write(path, text string) error { return put(path, text, os.O_TRUNC) }

// Append adds to a file, which need not exist.
func Append(path, text string) error { return put(path, text, os.O_APPEND) }

func put(path, text string, mode int) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}

// JSON fills each %s of a JSON template with a string, quoted.
func JSON(template string, values ...string) string {
	quoted := make([]any, len(values))
	for i, v := range values {
		quoted[i], _ = json.Marshal(v) // A string always encodes.
	}
	return fmt.Sprintf(template, quoted...)
}
