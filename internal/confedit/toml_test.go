package confedit

import (
	"strings"
	"testing"
)

func TestTOMLIsEditedInPlace(t *testing.T) {
	remove := func(place ...string) func(TOML) TOML { return func(t TOML) TOML { return t.Remove(place...) } }
	prepend := func(t TOML) TOML { return t.Prepend([]string{"1", "2"}, "a", "list") }
	set := func(t TOML) TOML { return t.SetString("\"\n", "a", "1", "b", "0", "c") }
	for name, test := range map[string]struct {
		edit         func(TOML) TOML
		before, want TOML
	}{
		"lines like headers":     {remove("a"), "[a]\nx = [\n[1],\n]\ns = '''\n[b]\n'''\n# kept\n[b]\n", "# kept\n[b]\n"},
		"a table in two parts":   {remove("a"), "\ufeff[ 'a' ]\r\n[ab]\r\n[a . sub]\r\nx = 1", "\ufeff[ab]"},
		"one element":            {remove("a", "1"), "[[a]]\n[[a.b]]\n[[a]]\n[[a.b]]\n[[a]]\n", "[[a]]\n[[a.b]]\n[[a]]\n"},
		"nothing":                {remove("a"), "b = 1", "b = 1"},
		"an empty array":         {prepend, "a.list=[]", "a.list=[1,2,]"},
		"an array of lines":      {prepend, "[a]\nlist = [\r\n  3, # c\r\n]", "[a]\nlist = [\r\n  1,\r\n  2,\r\n  3, # c\r\n]"},
		"a string under headers": {set, "[[a]]\n[[a]]\n[[a.b]]\nc = 'x' # c\n", "[[a]]\n[[a]]\n[[a.b]]\nc = \"\\\"\\u000A\" # c\n"},
		"a string in a value":    {set, "a=[#c\n{},{b=[{c='x'}]}]", "a=[#c\n{},{b=[{c=\"\\\"\\u000A\"}]}]"},
	} {
		if got := test.edit(test.before); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestWithdrawUndoesAppend(t *testing.T) {
	for _, before := range []TOML{"a = []", "a = [1]", "a = [1, ]", "a = [\n 1 # one,\n]", "a = [\n 1, # one\n] # ]"} {
		after := before.Append("77", "a")
		got, err := ParseTOML[struct{ A []int }](string(after))
		if err != nil || got.A[len(got.A)-1] != 77 || after.Withdraw("77", "a") != before {
			t.Errorf("%q became %q, and then %q: %v", before, after, after.Withdraw("77", "a"), err)
		}
	}
}

func TestAFaultInAnyTableIsNamed(t *testing.T) {
	for content, want := range map[string]string{
		"[b]\nx = [\n1]\n[a]\nn = 'text'\n": "line 5",
		"[b]\nx = \n[a]\nn = 1\n":           "line 2",
		"[b]\n[a]\nn = 1\n[b]\n":            "already exists",
	} {
		if _, err := ParseTOML[struct{ A struct{ N int } }](content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", content, err, want)
		}
	}
}
