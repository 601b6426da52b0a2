package tmux

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestLayoutsAreReadInEachFormatAndWrittenInTheOldOne(t *testing.T) {
	const (
		nested = "160x50,0,0{106x50,0,0,0,53x50,107,0[53x40,107,0,1,53x9,107,41,12]}"
		left   = `{"t":"p","w":106,"h":50,"x":0,"y":0,"l":0,"i":0,"I":"%0"}`
		right  = `{"t":"v","w":53,"h":50,"x":107,"y":0,"c":[{"t":"p","w":53,"h":40,"x":107,"y":0,"a":true,"i":1,"I":"%1"},` +
			`{"t":"p","w":53,"h":9,"x":107,"y":41,"i":2,"I":"%12"}]}`
		floating = `{"t":"p","w":30,"h":9,"x":4,"y":2,"i":3,"z":0,"I":"%7"}`
		root     = `{"V":2,"L":{"t":"h","w":160,"h":50,"x":0,"y":0,"c":[`
	)
	for _, c := range []struct{ name, text, want string }{
		{"one pane", "b25d,80x24,0,0,0", "80x24,0,0,0"},
		{"nested", "0000," + nested, nested},
		{"floating", "0000,160x50,0,0[160x50,0,0,0,30x9,4,2,7]<30x9,4,2,7>", "160x50,0,0,0"},
		{"one pane in JSON", `{"V":2,"L":` + left + `}`, "106x50,0,0,0"},
		{"nested in JSON", root + left + "," + right + "]}}", nested},
		{"floating in JSON", root + left + "," + floating + "," + right + "]}}", nested},
	} {
		if _, got, _ := strings.Cut(parseLayout(c.text).String(), ","); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
	const fromTmux = "b25d,80x24,0,0,0"
	if parseLayout(fromTmux).String() != fromTmux {
		t.Errorf("the checksum of %s is not tmux's", parseLayout(fromTmux))
	}
	for _, text := range []string{"", "3", "zoomed", "{", "{}", "0000,80x24,0,0{", "0000,}]"} {
		if panes := parseLayout(text).panes(); panes != nil {
			t.Errorf("%q has the panes %v", text, panes)
		}
	}
}

// randomLayout splits an area at random, and numbers the panes from next.
func randomLayout(r *rand.Rand, width, height int, next *int) cell {
	switch choice := r.IntN(5); {
	case choice < 2 && width > 30:
		left := 5 + r.IntN(width-10)
		return group(horizontal, []cell{randomLayout(r, left, height, next), randomLayout(r, width-left-1, height, next)})
	case choice == 2 && height > 15:
		top := 3 + r.IntN(height-6)
		return group(vertical, []cell{randomLayout(r, width, top, next), randomLayout(r, width, height-top-1, next)})
	}
	*next++
	return cell{pane: "%" + strconv.Itoa(*next), width: width, height: height}
}

// tiles says whether the parts fill their cells exactly, as tmux demands.
func tiles(c cell) bool {
	return !slices.ContainsFunc(c.parts, func(part cell) bool { return part.length(!c.axis) != c.length(!c.axis) || !tiles(part) })
}

func TestAnyLayoutTakesTheSidebarAndComesBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		home := randomLayout(r, 60+r.IntN(200), 50, new(int))
		s := Sidebar{Pane: "%0", Width: 20 + r.IntN(60), Layout: home.String()}
		width, enough := s.widthIn(home)
		if !enough {
			continue
		}
		shared := home.with(s.Pane, r.IntN(2)*100, width)
		if !tiles(shared) || shared.width != home.width || shared.widthOf(s.Pane) != width {
			t.Fatalf("%s with %d columns is %s", home, width, shared)
		}
		for _, leaf := range home.leaves() {
			if shared.widthOf(leaf.pane) < min(leaf.width, usableWidth) {
				t.Fatalf("%s of %s is squeezed in %s", leaf.pane, home, shared)
			}
		}
		s.learn(shared, shared, time.Now())
		if s.Layout != home.String() {
			t.Fatalf("%s came back as %s", home, s.Layout)
		}
	}
}
