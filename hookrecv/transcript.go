package hookrecv

import (
	"cmp"
	"errors"
	"time"

	"muster/internal/session"
	"muster/internal/transcript"
)

// Transcribe adds a payload to the transcripts that are kept for an agent with none of its own.
// It comes before the record changes, so that whoever sees a request there finds it whole here.
func (r Recorder) Transcribe(name session.Provider, payload []byte, at time.Time) error {
	reportOf := r.Providers.Get(name).Report
	if reportOf == nil {
		return nil
	}
	var faults error
	for thread, entries := range reportOf(payload) {
		for i := range entries {
			entries[i].At = cmp.Or(entries[i].At, at)
		}
		faults = errors.Join(faults, transcript.Append(r.Store.Transcript(thread), entries))
	}
	return faults
}
