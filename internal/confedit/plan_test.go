package confedit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"muster/internal/store"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	check(t, os.WriteFile(path, []byte(content), 0o600))
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

// planKey plans to add a key to a new file that holds content.
func planKey(t *testing.T, content string, locked bool) Edit {
	t.Helper()
	f := JSONFile{Path: filepath.Join(t.TempDir(), "settings.json"), Locked: locked}
	write(t, f.Path, content)
	p := Plan{Store: store.Store{Root: t.TempDir()}}
	check(t, p.EditJSON(f, func(e *JSONEdit) error {
		e.Top().Add("added", []byte("true"))
		return nil
	}))
	return p.Edits[0]
}

func TestAFileThatChangedSinceThePlanIsNotOverwritten(t *testing.T) {
	edit := planKey(t, `{"n":1}`, false)
	write(t, edit.Path, `{"n":2}`)
	err := edit.Apply()
	if err == nil || !strings.Contains(err.Error(), "changed just now") || read(t, edit.Path) != `{"n":2}` {
		t.Errorf("error %v, and the file holds %s", err, read(t, edit.Path))
	}
}

func TestALockedFileIsReadAgainUnderItsLock(t *testing.T) {
	edit := planKey(t, `{"n":1}`, true)
	change := edit.change
	edit.change = func(content []byte, r *receipt) ([]byte, error) {
		check(t, os.Chtimes(edit.Path+".lock", time.Now(), time.Now()))
		return change(content, r)
	}
	write(t, edit.Path, `{"n":2}`)
	check(t, edit.Apply())
	_, err := os.Stat(edit.Path + ".lock")
	if err == nil || read(t, edit.Path) != `{"n":2,"added":true}` {
		t.Errorf("lock: %v, and the file holds %s", err, read(t, edit.Path))
	}
}

func TestOnlyAStaleLockIsTakenOver(t *testing.T) {
	for age, taken := range map[time.Duration]bool{-time.Hour: false, 0: false, lockStale + time.Second: true} {
		dir := filepath.Join(t.TempDir(), "settings.json.lock")
		check(t, os.Mkdir(dir, 0o700))
		check(t, os.Chtimes(dir, time.Now(), time.Now().Add(-age)))
		_, err := lock(dir, 0)
		if (err == nil) != taken {
			t.Errorf("a lock of age %s: %v", age, err)
		}
		_, err = os.Stat(dir)
		check(t, err)
	}
}
