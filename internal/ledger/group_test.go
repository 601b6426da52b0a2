package ledger_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/ledger"
)

type attempt struct {
	title, key, name string
	phase            board.Phase
	phases           []board.Phase
	status           ledger.TaskStatus
}

func TestGroups(t *testing.T) {
	const running, failed, cancelled = ledger.TaskRunning, ledger.TaskFailed, ledger.TaskCancelled
	build := board.Phase{Index: 1, Title: "Build"}
	for name, test := range map[string]struct {
		tasks  []attempt
		update *ledger.GroupRecord
		want   string
	}{
		"no phase is phase 0": {
			tasks: []attempt{{title: "a"}},
			want:  "g completed/done [{0 Phase 1}] a@Phase 1:done*1",
		},
		"the last name wins": {
			tasks: []attempt{{name: "x"}, {name: "y"}, {}},
			want:  "y completed/done [{0 Phase 1}] gist@Phase 1:done*1 gist@Phase 1:done*1 gist@Phase 1:done*1",
		},
		"phases merge by index": {
			tasks: []attempt{
				{title: "a", phase: build, phases: []board.Phase{{Index: 2, Title: ""}, {Index: 0, Title: "Plan"}}},
				{title: "b", phase: board.Phase{Index: 1}, phases: []board.Phase{{Index: 0, Title: "Design"}}},
			},
			want: "g completed/done [{0 Design} {1 Build} {2 Phase 3}] a@Build:done*1 b@Build:done*1",
		},
		"a retry by key": {
			tasks: []attempt{{title: "a", key: "k", status: failed}, {key: "k", phase: build}},
			want:  "g completed/done [{0 Phase 1} {1 Build}] a@Build:done*2",
		},
		"a retry by title": {
			tasks: []attempt{{title: "a"}, {title: "a", phase: build}, {title: "a", key: "k"}},
			want:  "g completed/done [{0 Phase 1} {1 Build}] a@Phase 1:done*2 a@Build:done*1",
		},
		"two keys are two rows": {
			tasks: []attempt{{title: "a", key: "k"}, {title: "a", key: "l"}},
			want:  "g completed/done [{0 Phase 1}] a@Phase 1:done*1 a@Phase 1:done*1",
		},
		"an earlier attempt runs": {
			tasks: []attempt{{title: "a", status: running}, {title: "a", status: failed}},
			want:  "g running/working [{0 Phase 1}] a@Phase 1:working*1 a@Phase 1:failed*2",
		},
		"a failed row": {
			tasks: []attempt{{title: "a", status: ledger.TaskInterrupted}, {title: "b"}},
			want:  "g failed/failed [{0 Phase 1}] a@Phase 1:failed*1 b@Phase 1:done*1",
		},
		"a cancelled row": {
			tasks: []attempt{{title: "a", status: cancelled}},
			want:  "g failed/stopped [{0 Phase 1}] a@Phase 1:stopped*1",
		},
		"a set status": {
			tasks:  []attempt{{title: "a", name: "x", status: failed}},
			update: &ledger.GroupRecord{After: 1, Name: "y", Status: ledger.GroupWaiting},
			want:   "y waiting/waiting [] a@Phase 1:failed*1",
		},
		"activity beats it": {
			tasks:  []attempt{{title: "a", status: ledger.TaskPending}},
			update: &ledger.GroupRecord{After: 1, Status: ledger.GroupCompleted},
			want:   "g running/working [] a@Phase 1:queued*1",
		},
		"a question stands while tasks run": {
			tasks:  []attempt{{title: "a", status: running}},
			update: &ledger.GroupRecord{After: 1, Status: ledger.GroupWaiting},
			want:   "g running/waiting [] a@Phase 1:working*1",
		},
		"the next task clears it": {
			tasks:  []attempt{{title: "a"}, {title: "b", name: "z"}},
			update: &ledger.GroupRecord{After: 1, Name: "y", Status: ledger.GroupCancelled},
			want:   "z completed/done [{0 Phase 1}] a@Phase 1:done*1 b@Phase 1:done*1",
		},
		"declared, with no agents": {
			update: &ledger.GroupRecord{Phases: []board.Phase{build}},
			want:   "g completed/queued [{1 Build}]",
		},
	} {
		var tasks []*ledger.Task
		for i, a := range test.tasks {
			tasks = append(tasks, &ledger.Task{
				Seq: i + 1, Title: a.title, Gist: "gist", Status: cmp.Or(a.status, ledger.TaskCompleted),
				Workflow: &ledger.Membership{ID: "g", Name: a.name, Phase: a.phase, Phases: a.phases, Key: a.key},
			})
		}
		var records []*ledger.GroupRecord
		if test.update != nil {
			test.update.ID = "g"
			records = append(records, test.update)
		}
		g := ledger.DeriveGroups(records, tasks)[0]
		w := g.Drawn("ledger")
		words := []string{fmt.Sprintf("%s %s/%s %v", w.Name, g.Standing(), w.State, w.Phases)}
		for _, a := range w.Agents {
			words = append(words, fmt.Sprintf("%s@%s:%s*%d", a.Label, a.Phase, a.State, a.Attempt))
		}
		if got := strings.Join(words, " "); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
	}
}
