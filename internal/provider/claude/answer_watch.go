package claude

import (
	"slices"
	"time"

	"muster/internal/disk"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/toolcall"
	"muster/internal/transcript"
)

// dialogWatch tells when a request has been answered in the pane, of which Claude does not tell its hook.
type dialogWatch struct {
	store      store.Store
	from       session.Origin
	asked      session.Event
	began      time.Time
	transcript string

	file sessionFileReader
	// waited means that the session file has said "waiting", and recorded that the record has listed the request.
	waited, recorded bool
	// listed and unanswered are what the record and the transcript said when they had these stamps.
	listed, unanswered           bool
	recordStamp, transcriptStamp disk.Stamp
}

func (w *dialogWatch) open() bool { return w.sessionWaits() && !w.askerMovedOn() }

func (w *dialogWatch) sessionWaits() bool {
	w.file.read(w.from.Home, w.from.Process)
	waits := w.file.status != nil && w.file.last.State == "waiting"
	w.waited = w.waited || waits
	return waits || !w.waited && time.Since(w.began) < requestLead
}

// askerMovedOn is needed while other dialogs keep the session waiting. Any event of the asker
// takes a request off the record, though it be another call's, so the transcript has the last word.
func (w *dialogWatch) askerMovedOn() bool {
	s := w.from.SessionOf(w.asked.Thread)
	if w.recordStamp.Changed(w.store.Path(store.Sessions, s)) {
		w.listed = slices.ContainsFunc(provider.SessionRecord(w.store, s).Requests, w.isRequest)
		w.recorded = w.recorded || w.listed
	}
	if w.listed || !w.recorded {
		return false
	}
	if w.transcriptStamp.Changed(w.transcript) {
		source := Provider{}.Transcript(provider.Conversation{Record: &session.Record{Transcripts: []string{w.transcript}}})
		story := transcript.Read(source, transcript.Question{Task: w.asked.Agent != ""})
		w.unanswered = slices.ContainsFunc(story.Open, w.isCall)
	}
	return !w.unanswered
}

func (w *dialogWatch) isRequest(r session.Request) bool {
	return r.Agent == w.asked.Agent && r.Text == w.asked.Text && r.At.Before(w.began.Add(requestLead))
}

func (w *dialogWatch) isCall(call transcript.Entry) bool {
	return call.At.Before(w.began) && toolcall.Summarises(w.asked.Text, call.Tool, call.Args, call.Dir)
}
