package codex

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/lenient"
)

func TestRefusalsInATranscript(t *testing.T) {
	const refusal = "touch: cannot touch '/etc/x': Read-only file system"
	output := func(text string) string {
		return fmt.Sprintf(`{"type":"response_item","payload":{"type":"function_call_output","output":%q}}`, text)
	}
	item := func(command string, code int) string {
		const row = `{"type":"event_msg","payload":{"type":"item_completed","item":` +
			`{"command":["bash","-lc",%q],"aggregated_output":%q,"exit_code":%d}}}`
		return fmt.Sprintf(row, command, refusal, code)
	}
	for name, c := range map[string]struct {
		lines []string
		want  string
	}{
		"a command stopped at once": {[]string{output("Process exited with code 1\nOutput:\n" + refusal)}, refusal},
		"a command with an item":    {[]string{item("touch /etc/x", 1), output(refusal)}, refusal},
		"a log that a script read":  {[]string{item("cat build.log", 0), output(refusal)}, ""},
		"a log that a command read": {[]string{output("Process exited with code 0\nOutput:\n" + refusal)}, ""},
		"a patch":                   {[]string{output("patch rejected: writing is blocked")}, "patch rejected: writing is blocked"},
		"a file that tells of one":  {[]string{output("Output:\npatch rejected: writing is blocked")}, ""},
		"an escalation": {
			[]string{output("approval policy is Never; reject command")}, "a command that asked to run outside the sandbox",
		},
	} {
		var r refusals
		var got []string
		for _, line := range c.lines {
			row, _ := lenient.Decode[transcriptRow]([]byte(line))
			got = append(got, r.read(row, []byte(line))...)
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
