package confedit

import "testing"

func TestRemovingKeepsTheUsersCommentsAndCommas(t *testing.T) {
	for name, c := range map[string]struct{ before, after string }{
		"a comment on the line above": {
			"{\n  \"a\": 1, // why\n  \"ours\": {}\n}", "{\n  \"a\": 1 // why\n}",
		},
		"a setting that is commented out": {
			"{\n  // \"a\": 1,\n  \"ours\": {},\n  \"b\": 2\n}", "{\n  // \"a\": 1,\n  \"b\": 2\n}",
		},
		"a comment on one line":      {`{"a":1, /* why */ "ours":{}}`, `{"a":1 /* why */}`},
		"a comment before a bracket": {"{\"a\":1, // why\n\"ours\":{}}", "{\"a\":1 // why\n}"},
		"a comment inside":           {"{\"ours\":{ // \"b\": 2\n}}", "{\"ours\":{ // \"b\": 2\n}}"},
		"a comment in a list":        {"{\"list\":[1, // why\n\"ours\"\n]}", "{\"list\":[1 // why\n]}"},
		"commas first":               {"{ \"a\": 1\n, \"ours\": {}\n}", "{ \"a\": 1\n}"},
		"commas first in a list":     {`{"list":[1 , "ours"]}`, `{"list":[1]}`},
		"trailing commas":            {`{"list":[1,"ours",],"ours":{},}`, `{"list":[1,],}`},
	} {
		doc, err := ParseDocument([]byte(c.before), true)
		check(t, err)
		if list := doc.At("list"); list.Exists() {
			list.DeleteAt(1)
		}
		(&JSONEdit{Document: doc, receipt: &receipt{}}).Tidy("ours")
		if got := string(doc.bytes()); got != c.after {
			t.Errorf("%s: got %q, want %q", name, got, c.after)
		}
	}
}

func TestAddingAndRemovingKeepsATrailingComma(t *testing.T) {
	const original = `{"list":[1,] ,}`
	doc, err := ParseDocument([]byte(original), true)
	check(t, err)
	doc.At("list").Append([]byte("2"))
	doc.Top().Add("ours", []byte("3"))

	doc, err = ParseDocument(doc.bytes(), true)
	check(t, err)
	doc.At("list").DeleteAt(1)
	doc.Top().Delete("ours")
	if got := string(doc.bytes()); got != original {
		t.Error(got)
	}
}
