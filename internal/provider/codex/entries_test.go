package codex

import "testing"

func TestOnlyAScriptOfOneLiteralCallIsUnwrapped(t *testing.T) {
	for script, want := range map[string]string{
		`text(await tools.exec_command({"cmd": "ls"}))`:                      `{"command":"ls"}`,
		`const r = await tools.exec_command({cmd: "a: \"b: c\""}); text(r);`: `{"command":"a: \"b: c\""}`,
		`let r = await tools.exec_command({cmd: "f()"})
while (r.id) await tools.write_stdin({id: r.id})`: `{"command":"f()"}`,
		`text(await tools.exec_command({cmd: "ls" + more}))`:                  "",
		`await tools.exec_command({cmd: "ls"}); await tools.other({id: "x"})`: "",
	} {
		got := rowPayload{Name: "exec", Input: script}.customCall("")
		if want == "" && got.Tool != "exec" || want != "" && (got.Tool != "Bash" || string(got.Args) != want) {
			t.Errorf("%s gave %s %s", script, got.Tool, got.Args)
		}
	}
}
