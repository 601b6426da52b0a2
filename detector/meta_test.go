package detector_test

import (
	"strings"
	"testing"

	"muster/detector"
)

func metaCases() map[string]struct{ script, want string } {
	return map[string]struct{ script, want string }{
		"usual":                  {"export const meta = {\n  name: 'a-b',\n  phases: [{ title: 'One', detail: 'x' }, { title: 'Two' },],\n}\nphase('One')", "a-b: One|Two"},
		"one line":               {`export const meta={name:"n",phases:[{title:"One"}]};`, "n: One"},
		"quoted keys":            {"export const meta = {\r\n\"name\":\r\n \"n\", \"phases\": [{\"title\": \"One\"}]}", "n: One"},
		"no phases":              {"export const meta = {name: `n`, description: 'phases: [1]'}", "n: "},
		"escapes":                {`export const meta = {name: 'it\'s \u00e9\x21\u{1F50E}\ud83d\udd0e\n!'}`, "it's é!🔎🔎 !: "},
		"mentioned first":        {"#!/usr/bin/env node\n// export const meta = {name: 'no'}\nconst s = \"export const meta = {name: 'no'}\", r = /'/\nexport const meta = {name: 'yes'}", "yes: "},
		"comments inside":        {"export const meta = { /* name: 'no', */ name: 'n', // }\n phases: ['One', 'T' + 'wo']}", "n: One|Two"},
		"not literal":            {"export const meta = {name: `run-${x({a: 1})}`, phases: [...more, {title: t}, {title: 'One' + x}, {[k]: 1, title: 'Two'}]}", ": Two"},
		"nested names":           {`export const meta = {args: {name: 'no'}, name: 'n', phases: [{title: 'A'}, {title: 'A'}]}`, "n: A"},
		"cut short":              {`export const meta = {name: 'n', phases: [{title: 'One'}, {title: 'Tw`, "n: One"},
		"deep":                   {"export const meta = {name: 'n', x: " + strings.Repeat("[", 100_000), "n: "},
		"a stray last character": {"export const meta = {name: 'n', #", "n: "},
		"none":                   {"return 1", ": "},
	}
}

func TestParseMeta(t *testing.T) {
	for name, test := range metaCases() {
		meta := detector.ParseMeta(test.script)
		if got := meta.Name + ": " + strings.Join(meta.Phases, "|"); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
