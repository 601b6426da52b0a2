package claude_test

import (
	"strings"
	"testing"

	"muster/detector/claude"
	"muster/test/stage"
)

// metaCase is a script, and its meta written as "NAME: PHASE|PHASE".
type metaCase struct{ name, script, want string }

func metaCases() []metaCase {
	const meta = "export const meta = "
	return []metaCase{
		{
			"usual",
			meta + "{\n  name: 'a-b',\n  phases: [{ title: 'One', detail: 'x' }, { title: 'Two' },],\n}\nphase('One')",
			"a-b: One|Two",
		},
		{"one line", `export const meta={name:"n",phases:[{title:"One"}]};`, "n: One"},
		{"quoted keys", meta + "{\r\n\"name\":\r\n \"n\", \"phases\": [{\"title\": \"One\"}]}", "n: One"},
		{"no phases", meta + "{name: `n`, description: 'phases: [1]'}", "n: "},
		{"escapes", meta + `{name: 'it\'s \u00e9\x21\u{1F50E}\ud83d\udd0e\n!'}`, "it's é!🔎🔎 !: "},
		{
			"mentioned first",
			"#!/usr/bin/env node\n// " + meta + "{name: 'no'}\nconst s = \"" + meta + "{name: 'no'}\", r = /'/\n" + meta + "{name: 'yes'}",
			"yes: ",
		},
		{"comments inside", meta + "{ /* name: 'no', */ name: 'n', // }\n phases: ['One', 'T' + 'wo']}", "n: One|Two"},
		{
			"not literal",
			meta + "{name: `run-${x({a: 1})}`, phases: [...more, {title: t}, {title: 'One' + x}, {[k]: 1, title: 'Two'}]}",
			": Two",
		},
		{"nested names", meta + `{args: {name: 'no'}, name: 'n', phases: [{title: 'A'}, {title: 'A'}]}`, "n: A|A"},
		{"cut short", meta + `{name: 'n', phases: [{title: 'One'}, {title: 'Tw`, "n: One"},
		{"deep", meta + "{name: 'n', x: " + strings.Repeat("[", 100_000), "n: "},
		{"a stray last character", meta + "{name: 'n', #", "n: "},
		{"none", "return 1", ": "},
	}
}

func TestParseMeta(t *testing.T) {
	for _, test := range metaCases() {
		meta := claude.ParseMeta(test.script)
		if got := meta.Name + ": " + strings.Join(meta.Phases, "|"); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func FuzzMeta(f *testing.F) {
	for _, test := range metaCases() {
		f.Add(test.script[:min(len(test.script), 500)])
	}
	f.Fuzz(func(t *testing.T, script string) {
		meta := claude.ParseMeta(script)
		stage.Harmless(t, append(meta.Phases, meta.Name)...)
	})
}
