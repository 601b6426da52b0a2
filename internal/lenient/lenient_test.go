package lenient

import "testing"

func TestALaterFieldKeepsWhatMakesSense(t *testing.T) {
	type result struct{ ID, Name string }
	for text, want := range map[string]result{
		`{"result":{"id":"a","name":"b"}}`: {"a", "b"},
		`{"result":{"id":7,"name":"b"}}`:   {Name: "b"},
		`{"result":"text"}`:                {},
		`{"result":null}`:                  {},
		`{}`:                               {},
	} {
		decoded, err := Decode[struct{ Result Later[result] }]([]byte(text))
		if got := decoded.Result.Value(); err != nil || got != want {
			t.Errorf("%s gives %v and %v, want %v", text, got, err, want)
		}
	}
}
