package board_test

import (
	"testing"

	"muster/internal/board"
)

func TestWhichAnswersFitAQuestion(t *testing.T) {
	options := []board.Option{{Label: "a"}, {Label: "b"}}
	one := board.Question{Options: options}
	several := board.Question{Options: options, Multiple: true}
	for name, c := range map[string]struct {
		question board.Question
		replies  []board.Reply
		fits     bool
	}{
		"an option":             {one, []board.Reply{{Picked: []int{1}}}, true},
		"own words":             {one, []board.Reply{{Text: "c"}}, true},
		"several and own words": {several, []board.Reply{{Picked: []int{0, 1}, Text: "c"}}, true},
		"a bare allow":          {one, nil, false},
		"blank words":           {one, []board.Reply{{Text: " "}}, false},
		"two for one":           {one, []board.Reply{{Picked: []int{0}, Text: "c"}}, false},
		"the same twice":        {several, []board.Reply{{Picked: []int{0, 0}}}, false},
		"past the last":         {one, []board.Reply{{Picked: []int{2}}}, false},
		"before the first":      {one, []board.Reply{{Picked: []int{-1}}}, false},
		"words not taken":       {board.Question{Options: options, OptionsOnly: true}, []board.Reply{{Text: "c"}}, false},
	} {
		err := board.Answer{Allow: true, Replies: c.replies}.Fits(board.OpenRequest{Questions: []board.Question{c.question}})
		if (err == nil) != c.fits {
			t.Errorf("%s: %v", name, err)
		}
	}
}
