package claude

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/lenient"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/tmux"
)

// titleLag is how long after a viewer opens a conversation its pane's title may still be the last one's.
const titleLag = 5 * time.Second

// viewer is a terminal process that shows background jobs.
type viewer struct {
	process proc.Process
	// job is the one that it handed over or was told to attach to. It may since have opened another.
	job string
	// opening names its entry in the attach journal. It is empty while the viewer only lists the jobs.
	opening string
}

// viewerFinder gives each background job the pane of its viewer. It asks tmux only around a change of viewers.
type viewerFinder struct {
	viewers   []viewer
	changedAt time.Time
	places    map[proc.Process]viewerPlace
}

type viewerPlace struct {
	pane tmux.Pane
	root proc.Process
}

// NewPaneFinder implements Spec.NewPaneFinder.
func (Provider) NewPaneFinder() provider.PaneFinder { return &viewerFinder{} }

func (f *viewerFinder) FindPanes(sessions []provider.BoundSession, survey provider.Survey, check bool) {
	var jobs []provider.BoundSession
	for _, s := range sessions {
		if s.Detached() && !jobOf(s.Observed).Spare {
			*s.Binding = provider.Binding{}
			jobs = append(jobs, s)
		}
	}
	if len(jobs) == 0 {
		return
	}
	viewers := findViewers(sessions, jobs)
	changed := !slices.Equal(viewers, f.viewers)
	if changed {
		f.viewers = viewers
		f.changedAt = time.Now()
	}
	if changed || check && time.Since(f.changedAt) < titleLag {
		f.locate(survey)
	}
	for _, v := range viewers {
		place, inTmux := f.places[v.process]
		if !inTmux {
			continue
		}
		if job := v.shown(jobs, place.pane.Title); job != nil && job.Pane.ID == "" {
			*job = provider.Binding{Pane: place.pane.Pane, Root: place.root}
		}
	}
}

// locate finds each viewer's pane, on the server that its own environment names.
func (f *viewerFinder) locate(survey provider.Survey) {
	f.places = map[proc.Process]viewerPlace{}
	for _, v := range f.viewers {
		origin := session.Origin{Socket: tmux.ServerIn(proc.Environment(v.process.PID)).Socket}
		panes, err := survey.Panes(&join.Observed{Record: &session.Record{Origin: origin}})
		if err != nil {
			// The next check asks again.
			f.changedAt = time.Now()
		}
		if pane, root, found := survey.PaneAbove(panes, v.process); found {
			f.places[v.process] = viewerPlace{pane, root}
		}
	}
}

// shown returns the binding of the job that the viewer shows, or nil if that cannot be told.
func (v viewer) shown(jobs []provider.BoundSession, title string) *provider.Binding {
	var own, watched, named []*provider.Binding
	for _, job := range jobs {
		if v.job != "" && (jobOf(job.Observed).Job == v.job || job.Thread == v.job) {
			own = append(own, job.Binding)
		}
		if v.opening == "" || jobOf(job.Observed).Unwatched {
			continue
		}
		watched = append(watched, job.Binding)
		if titleNames(title, job.Status.Title) {
			named = append(named, job.Binding)
		}
	}
	ownIsWatched := len(own) == 1 && slices.Contains(watched, own[0])
	switch {
	case len(named) == 1:
		return named[0]
	case len(watched) == 1 && !ownIsWatched:
		return watched[0]
	case len(own) == 1:
		return own[0]
	}
	return nil
}

// titleNames allows for the mark of activity that Claude may put before the name.
func titleNames(title, name string) bool {
	mark, rest, _ := strings.Cut(title, " ")
	return name != "" && (title == name || rest == name && len([]rune(mark)) == 1)
}

// findViewers lists those that have a conversation open first, since they have the better claim to it.
func findViewers(sessions, jobs []provider.BoundSession) []viewer {
	var viewers []viewer
	var homes []string
	for _, job := range jobs {
		if !slices.Contains(homes, job.Home) {
			homes = append(homes, job.Home)
			viewers = append(viewers, attachedViewers(job.Home)...)
		}
	}
	for _, s := range sessions {
		handedTo := jobOf(s.Observed).HandedTo
		if handedTo == "" {
			continue
		}
		if i := slices.IndexFunc(viewers, func(v viewer) bool { return v.process == s.Process }); i >= 0 {
			viewers[i].job = handedTo
		} else {
			viewers = append(viewers, viewer{process: s.Process, job: handedTo})
		}
	}
	return viewers
}

// attachedViewers reads the attach journal. The daemon's other files hold keys, and are never opened.
func attachedViewers(home string) []viewer {
	type entry struct {
		PID       int    `json:"pid"`
		ProcStart string `json:"procStart"`
	}
	dir := filepath.Join(home, "daemon", "attach-journal")
	var viewers []viewer
	for _, name := range store.Names(dir) {
		data, _ := disk.ReadFile(filepath.Join(dir, name+".json"), maxSessionFile)
		opened, _ := lenient.Decode[entry](data) // One that cannot be read names no process.
		info, alive := proc.Lookup(opened.PID)
		if alive && (sessionFile{ProcStart: opened.ProcStart}).describes(info.Process) {
			viewers = append(viewers, viewer{process: info.Process, job: attachTarget(proc.Args(info.PID)), opening: name})
		}
	}
	return viewers
}

// attachTarget returns the JOB of `claude attach JOB`.
func attachTarget(args []string) string {
	i := slices.Index(args, "attach")
	if i < 0 || i == len(args)-1 {
		return ""
	}
	return args[i+1]
}
