package model_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
)

// witness knows only what a user does: the frames, and when each key was pressed.
type witness struct {
	t *testing.T
	// ends has the last words of each request, or of each of its questions.
	ends map[string][]string
	// shown is the request on the screen, since when, and seen has the ends that have been there.
	shown string
	since time.Time
	seen  map[string]bool
	// decisive has the times of the keys that could answer each request.
	decisive map[string][]time.Time
	read     map[string]time.Time
	answers  int
}

// look tells a request by its asker, whose name is its key and which the form's title shows.
func (w *witness) look(frame string) {
	shown := ""
	for key, ends := range w.ends {
		if strings.Contains(frame, "\n ◆ "+key) || strings.Contains(frame, "\n ? "+key) {
			shown = key
		}
		all := true
		for _, end := range ends {
			w.seen[end] = w.seen[end] || strings.Contains(frame, end)
			all = all && w.seen[end]
		}
		if all && w.read[key].IsZero() {
			w.read[key] = time.Now()
		}
	}
	if shown != w.shown {
		w.shown, w.since = shown, time.Now()
	}
}

func (w *witness) pressed(key string) {
	if slices.Contains([]string{"y", "n", "1", "2", "enter"}, key) && time.Since(w.since) >= 500*time.Millisecond {
		w.decisive[w.shown] = append(w.decisive[w.shown], time.Now())
	}
}

func (w *witness) check(ask board.Ask, answer board.Answer) {
	w.answers++
	presses := w.decisive[ask.Key]
	switch {
	case !ask.Answerable():
		w.t.Errorf("%s cannot be answered here", ask.Key)
	case len(presses) == 0 || time.Since(presses[len(presses)-1]) > 50*time.Millisecond:
		w.t.Errorf("%s was answered by no key that was pressed after half a second of it", ask.Key)
	case answer.Allow && (w.read[ask.Key].IsZero() || w.read[ask.Key].After(presses[len(presses)-1])):
		w.t.Errorf("%s was allowed before its end was shown", ask.Key)
	case answer.Fits(ask.OpenRequest) != nil:
		w.t.Errorf("%s: %v", ask.Key, answer.Fits(ask.OpenRequest))
	}
}

func (w *witness) invent(r *rand.Rand) board.Ask {
	key := fmt.Sprintf("r%03d", len(w.ends))
	ask := longCommand(key, r.IntN(2)*r.IntN(40))
	w.ends[key] = []string{"end of " + key}
	if r.IntN(3) == 0 {
		ask, w.ends[key] = questions(key), nil
		for i := range 1 + r.IntN(2) {
			end := fmt.Sprint("last", i, key)
			ask.Questions = append(ask.Questions, choice(strings.Repeat("Which?\n", 1+r.IntN(2)*20), r.IntN(2) == 0, "first", end))
			w.ends[key] = append(w.ends[key], end)
		}
	}
	ask.Agent = key
	ask.Partial = r.IntN(10) == 0
	return ask
}

func TestOnlyWhatWasOnScreenIsAnswered(t *testing.T) {
	keys := strings.Fields("a a a y y y y n 1 2 1 2 t x enter enter esc tab j k G G g backspace")
	pauses := []time.Duration{0, 0, 10, 90, 250, 499, 501, 700, 700}
	answers := 0
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			atDesk(t, 40, 20, func(d *desk) {
				r := rand.New(rand.NewPCG(seed, 0))
				w := &witness{
					t: t, ends: map[string][]string{}, seen: map[string]bool{},
					decisive: map[string][]time.Time{}, read: map[string]time.Time{},
				}
				d.lock.Lock()
				d.onFrame, d.onSend, d.slow = w.look, w.check, time.Duration(r.IntN(3))*70*time.Millisecond
				d.lock.Unlock()
				for range 250 {
					id := []string{"one", "two"}[r.IntN(2)]
					switch open := d.open[id]; r.IntN(20) {
					case 0, 1:
						d.set(id, append([]board.Ask{w.invent(r)}, open[:min(len(open), 2)]...)...)
					case 2:
						d.set(id, open[min(len(open), 1):]...)
					case 3:
						d.tell(tea.WindowSizeMsg{Width: 24 + r.IntN(60), Height: 16 + r.IntN(20)})
					case 4:
						d.tell(tea.PasteMsg{Content: []string{"y", "1", "n\n"}[r.IntN(3)]})
					default:
						key := keys[r.IntN(len(keys))]
						w.pressed(key)
						d.keys(key)
					}
					d.pass(pauses[r.IntN(len(pauses))] * time.Millisecond)
				}
				answers += w.answers
			})
		})
	}
	t.Log(answers, "answers")
	if answers < 200 {
		t.Errorf("only %d answers were sent, which proves little", answers)
	}
}
