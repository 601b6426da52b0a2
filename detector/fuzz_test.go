package detector_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/stage"
)

func FuzzMeta(f *testing.F) {
	for _, test := range metaCases() {
		f.Add(test.script[:min(len(test.script), 500)])
	}
	f.Fuzz(func(t *testing.T, script string) {
		meta := detector.ParseMeta(script)
		stage.Harmless(t, append(meta.Phases, meta.Name)...)
	})
}

func FuzzStream(f *testing.F) {
	paths, _ := filepath.Glob("../testdata/headless/*-exec-[dpt]*.ndjson")
	for _, path := range paths {
		output, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(output)
	}
	f.Fuzz(func(t *testing.T, output []byte) {
		for _, provider := range board.Providers() {
			s := detector.Stream{Provider: provider}
			for line := range bytes.Lines(output) {
				s.Read(line)
			}
			if stage.Harmless(t, append(s.Denied, s.Model, s.Preview, s.Failure)...); s.Thread != "" && !board.SafeID(s.Thread) {
				t.Fatalf("thread %q", s.Thread)
			}
		}
	})
}
