package opencode

import (
	"reflect"
	"testing"

	"muster/internal/board"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
)

func hold(t *testing.T, payload string) *provider.Held {
	t.Helper()
	held, err := Provider{}.Hold([]byte(payload), session.Origin{})
	if err != nil || held == nil {
		t.Fatalf("got %v, %v", held, err)
	}
	return held
}

// permissionAsked is the plugin's payload for a request with more members, and a call or "null".
func permissionAsked(members, call string) string {
	return `{"type":"permission.asked","lead":"ses_1","call":` + call + `,"data":{"id":"per_1","sessionID":"ses_1",` + members + `}}`
}

func TestPermissionShowsAllThatItAllows(t *testing.T) {
	for name, c := range map[string]struct {
		members, call, text string
		partial             bool
	}{
		"a command, with what its pieces leave out": {
			members: `"action":"shell","resources":["touch a","cat"],"source":{"id":"c"}`,
			call:    `{"name":"shell","input":{"command":"touch a | cat > ~/.profile","workdir":"/etc"}}`,
			text:    "touch a | cat > ~/.profile\n\nworkdir: /etc",
		},
		"pieces of a command whose call was not seen": {
			members: `"action":"shell","resources":["touch a"],"source":{"id":"c"}`, call: "null",
			text: "touch a", partial: true,
		},
		"a command that the request holds itself": {
			members: `"permission":"bash","patterns":["ls"],"metadata":{"command":"ls > a"},"tool":{"callID":"c"}`, call: "null",
			text: "ls > a",
		},
		"a command that another plugin rewrote": {
			members: `"permission":"bash","patterns":["rm a"],"metadata":{"command":"rm a > b"}`,
			call:    `{"name":"bash","input":{"command":"ls"}}`,
			text:    "ls\nrm a > b",
		},
		"a folder outside the project": {
			members: `"permission":"external_directory","patterns":["/etc/*"],"metadata":{"parentDir":"/etc"}`,
			call:    `{"name":"read","input":{"filePath":"/etc/hosts"}}`,
			text:    "/etc/hosts\n/etc/*",
		},
		"an edit of 1.x that moves its file": {
			members: `"permission":"edit","patterns":["a"],"metadata":{"diff":"-1\n+2\n",
				"files":[{"patch":"-1\n+2\n","filePath":"/a","movePath":"/b"}]}`,
			call: "null",
			text: "a\nmoves /a to /b\n\n-1\n+2",
		},
		"an edit of one file": {
			members: `"permission":"edit","patterns":["etc/a"],
				"metadata":{"diff":"Index: /etc/a\n====\n--- /etc/a\n+++ /etc/a\n@@ -1 +1 @@\n--- x\n+++ x\n"}`,
			call: "null",
			text: "/etc/a\n\n@@ -1 +1 @@\n--- x\n+++ x",
		},
		"an edit of 2.x": {
			members: `"action":"edit","resources":["a","b"],"metadata":{"files":[{"patch":"Index: a\n=====\n+++ a\n+1\n"},
				{"patch":"-2\n","file":"b","status":"deleted"}]},"source":{"id":"c"}`,
			call: "null",
			text: "a\nb\ndeletes b\n\n+++ a\n+1\n-2",
		},
		"a server's tool": {
			members: `"permission":"db_drop","patterns":["*"],"metadata":{}`,
			call:    `{"name":"db_drop","input":{"table":"users","output":"none"}}`,
			text:    "output: none\ntable: users",
		},
		"a server's tool whose argument is named like a question tool's": {
			members: `"permission":"poll_send","patterns":["*"]`,
			call:    `{"name":"poll_send","input":{"questions":[{"question":"Q"}]}}`,
			text:    text.Indented([]byte(`{"questions":[{"question":"Q"}]}`)),
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := hold(t, permissionAsked(c.members, c.call)).Request
			if got.Text != c.text || got.Partial != c.partial || got.State != session.Blocked {
				t.Errorf("got %+v, want %q, partial %v", got, c.text, c.partial)
			}
		})
	}
}

const (
	questionsV1 = `{"type":"question.asked","lead":"ses_1","properties":{"id":"que_1","sessionID":"ses_2","questions":[
		{"question":"Colour?","custom":false,"options":[{"label":"Red"},{"label":"Blue"}]},
		{"question":"Sizes?","multiple":true,"options":[{"label":"S"},{"label":"L"}]}]}}`
	questionsV2 = `{"type":"form.created","lead":"ses_1","data":{"form":{"id":"que_1","sessionID":"ses_2",
		"metadata":{"kind":"question"},"fields":[
		{"key":"q0","description":"Colour?","type":"string","options":[{"value":"r","label":"Red"},{"value":"b","label":"Blue"}]},
		{"key":"q1","description":"Sizes?","type":"multiselect","custom":true,
			"options":[{"value":"s","label":"S"},{"value":"l","label":"L"}]}]}}}`
)

func TestASubagentsQuestionsReadAlikeOnBothLines(t *testing.T) {
	want := provider.Asked{ID: "que_1", Agent: "ses_2", Request: board.OpenRequest{State: session.Waiting, Questions: []board.Question{
		{Text: "Colour?", OptionsOnly: true, Options: []board.Option{{Label: "Red"}, {Label: "Blue"}}},
		{Text: "Sizes?", Multiple: true, Options: []board.Option{{Label: "S"}, {Label: "L"}}},
	}}}
	for _, payload := range []string{questionsV1, questionsV2} {
		want.NoReason = payload == questionsV1
		if held := hold(t, payload); held.Thread != "ses_1" || !reflect.DeepEqual(held.Asked, want) {
			t.Errorf("got %+v", held)
		}
	}
}

func TestDecisions(t *testing.T) {
	permission := permissionAsked(`"action":"read","resources":["a"]`, "null")
	replies := board.Answer{Allow: true, Replies: []board.Reply{{Picked: []int{1}}, {Picked: []int{0, 1}, Text: "XL"}}}
	for _, c := range []struct {
		payload string
		answer  board.Answer
		want    string
	}{
		{permission, board.Answer{Allow: true}, `{"reply":"once"}`},
		{permission, board.Answer{}, `{"reply":"reject"}`},
		{permission, board.Answer{Reason: "no"}, `{"reply":"reject","message":"no"}`},
		{questionsV1, replies, `{"answers":[["Blue"],["S","L","XL"]]}`},
		{questionsV1, board.Answer{}, `{"reject":true}`},
		{questionsV2, replies, `{"answer":{"q0":"b","q1":["s","l","XL"]}}`},
		{questionsV2, board.Answer{Reason: "no"}, `{"reject":true,"message":"no"}`},
	} {
		if got, err := hold(t, c.payload).Decision(c.answer); string(got) != c.want || err != nil {
			t.Errorf("got %s, %v; want %s", got, err, c.want)
		}
	}
}

func TestOtherFormsAreLeftToThePane(t *testing.T) {
	for _, members := range []string{
		`"fields":[{"key":"token","type":"string"}]`,
		`"metadata":{"kind":"question"},"fields":[{"key":"n","type":"number"}]`,
		`"metadata":{"kind":"question"},"fields":[]`,
	} {
		if hold(t, `{"type":"form.created","data":{"form":{"id":"f","sessionID":"s",`+members+`}}}`).Why == "" {
			t.Errorf("%s can be answered", members)
		}
	}
}

func TestWhatIsNoRequestIsNotHeld(t *testing.T) {
	for _, payload := range []string{
		`[]`, `{}`, `{"type":"permission.asked","data":{"id":"../x","sessionID":"s"}}`,
		`{"type":"session.idle","data":{"id":"x","sessionID":"s"}}`,
	} {
		if held, err := (Provider{}).Hold([]byte(payload), session.Origin{}); held != nil || err == nil {
			t.Errorf("%s: got %v, %v", payload, held, err)
		}
	}
}
