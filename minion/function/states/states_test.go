package states

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"natron/internal/args"
	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/minion"
	"natron/state"
	"natron/state/module"
)

// newMinion returns a masterless minion whose tree holds site.sls.
func newMinion(tb testing.TB, site string) *minion.Runner {
	root := tb.TempDir()
	if err := os.WriteFile(filepath.Join(root, "site.sls"), []byte(site), 0o600); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(root, "top.sls"), []byte("base: {'*': [site]}\n"), 0o600); err != nil {
		tb.Fatal(err)
	}
	settings := config.New(config.Defaults(config.Minion)).With(value.DictOf("id", "web1", "file_client", "local", "cachedir", tb.TempDir(),
		"file_roots", value.DictOf("base", value.ListOf(root)), "pillar_roots", &value.Dict{}))
	runner, err := minion.NewLocalRunner(tb.Context(), minion.Options{
		Config: settings, Functions: job.NewTable(Functions(state.Table(sync.OnceValue(module.Builtin)))),
		Grains:  func(context.Context, *config.Config) (*value.Dict, error) { return &value.Dict{}, nil },
		Process: &job.Store{}, Log: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		tb.Fatal(err)
	}
	return runner
}

// TestRequisitesHold checks on random graphs that a state runs once, after what it requires, and
// fails exactly when it or something that it requires does.
func TestRequisitesHold(t *testing.T) {
	const size = 30
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		needs, fails, declared := make([][]int, size), make([]bool, size), make([]map[string][]string, size)
		function := make([]string, size)
		for i := range size {
			declared[i], function[i] = map[string][]string{}, "succeed_with_changes"
			if fails[i] = random.IntN(12) == 0; fails[i] {
				function[i] = "fail_with_changes"
			}
			for range min(i, random.IntN(3)) {
				j, kind := random.IntN(i), []string{"require", "watch", "onchanges"}[random.IntN(3)]
				needs[i], fails[i] = append(needs[i], j), fails[i] || fails[j]
				if random.IntN(2) == 0 {
					declared[i][kind] = append(declared[i][kind], fmt.Sprint("test: s", j))
				} else {
					declared[j][kind+"_in"] = append(declared[j][kind+"_in"], fmt.Sprint("s", i))
				}
			}
		}
		var site strings.Builder
		for _, i := range random.Perm(size) {
			fmt.Fprintf(&site, "s%d:\n  test.%s:\n    - comment: ran\n", i, function[i])
			for kind, items := range declared[i] {
				fmt.Fprintf(&site, "    - %s: [%s]\n", kind, strings.Join(items, ", "))
			}
		}
		returned, err := newMinion(t, site.String()).NewEnv("1").Call(t.Context(), "state.apply", args.Of())
		results, _ := returned.(*value.Dict)
		if err != nil || results.Len() != size {
			t.Fatalf("seed %d: %v, %v", seed, value.Repr(returned), err)
		}
		resultOf := func(i int) *value.Dict { return results.Dict(fmt.Sprintf("test_|-s%d_|-s%[1]d_|-%s", i, function[i])) }
		for i := range size {
			if resultOf(i).Get("result") != !fails[i] {
				t.Errorf("seed %d: s%d gave %s", seed, i, value.Repr(resultOf(i)))
			}
			for _, j := range needs[i] {
				if order, _ := value.Compare(resultOf(j).Get("__run_num__"), resultOf(i).Get("__run_num__")); order >= 0 {
					t.Errorf("seed %d: s%d ran before s%d", seed, i, j)
				}
			}
		}
	}
}

func TestRunsTakeTurnsInOrder(t *testing.T) {
	runner := newMinion(t, "a: test.nop\n")
	release, err := takeTurn(t.Context(), runner.NewEnv("first"), "state.sls", 0)
	if err != nil {
		t.Fatal(err)
	}
	exit, err := runner.NewEnv("second").CallForExit(t.Context(), "state.apply", args.Of("site"))
	if err != nil || exit.Code != exitCompile || !strings.Contains(value.Repr(exit.Value), "with jid first") {
		t.Fatalf("a second run gave %s, %v", value.Repr(exit.Value), err)
	}
	turns, err := openTurns(runner.NewEnv("watcher"))
	if err != nil {
		t.Fatal(err)
	}
	defer turns.Close()
	const waiters = 4
	order := make(chan int, waiters)
	for i := range waiters {
		go func() {
			release, err := takeTurn(t.Context(), runner.NewEnv("waiter"), "state.sls", 100)
			if order <- i; err == nil {
				release()
			}
		}()
		for held := 0; held < i+2; time.Sleep(time.Millisecond) {
			if held, err = files.CountLocks(turns, 0, time.Now().UnixNano()); err != nil {
				t.Fatal(err)
			}
		}
	}
	if _, err := takeTurn(t.Context(), runner.NewEnv("impatient"), "state.sls", waiters); err == nil {
		t.Error("a run joined a queue that was too long")
	}
	release()
	for want := range waiters {
		if got := <-order; got != want {
			t.Errorf("run %d had turn %d", got, want)
		}
	}
}

func chained(size int) string {
	var site strings.Builder
	for i := range size {
		fmt.Fprintf(&site, "state-%d:\n  test.nop:\n    - name: /srv/file-%[1]d\n", i)
		if i >= 4 && i < size-7 {
			fmt.Fprintf(&site, "    - require:\n      - test: state-%d\n      - state-%d\n      - test: /srv/file-%d\n      - id: state-%d\n", i-1, i-2, i-3, i-4)
			fmt.Fprintf(&site, "    - require_in:\n      - test: state-%d\n", i+7)
		}
	}
	return site.String()
}

// BenchmarkSize shows how compiling and running grow with the number of states.
func BenchmarkSize(b *testing.B) {
	for _, function := range []string{"state.show_lowstate", "state.apply"} {
		for _, size := range []int{5000, 50_000} {
			b.Run(fmt.Sprint(function, "/", size), func(b *testing.B) {
				runner := newMinion(b, chained(size))
				for b.Loop() {
					if exit, err := runner.NewEnv("1").CallForExit(b.Context(), function, args.Of()); err != nil || exit.Code != 0 {
						b.Fatal(exit.Code, err)
					}
				}
			})
		}
	}
}

func TestPauseAndSoftKill(t *testing.T) {
	runner := newMinion(t, "a: test.succeed_with_changes\nb: test.nop\nc: test.nop\nd: {test.nop: [listen: [test: a]]}\n")
	const jid = "20300101000000000001"
	call := func(ownJID, function string, arguments ...value.Value) job.Outcome {
		return runner.Run(t.Context(), job.Request{JID: ownJID, Steps: []job.Step{{Function: function, Call: args.Of(arguments...)}}})
	}
	call("1", "state.pause", jid, "b")
	call("2", "state.pause", jid, "a", 0.01)
	ended := make(chan job.Outcome)
	go func() { ended <- call(jid, "state.apply") }()
	select {
	case outcome := <-ended:
		t.Fatalf("the run did not wait: %s", value.Repr(outcome.Value))
	case <-time.After(400 * time.Millisecond):
	}
	call("3", "state.soft_kill", jid, "c")
	if listed := value.Repr(call("4", "state.get_pauses").Value); !strings.Contains(listed, "'b': {}") || !strings.Contains(listed, "'c': {'kill': True}") {
		t.Errorf("the pauses are %s", listed)
	}
	call("5", "state.resume", jid, "b")
	outcome := <-ended
	results, _ := outcome.Value.(*value.Dict)
	var ran []string
	for tag := range results.Named() {
		ran = append(ran, results.Dict(tag).Text("__id__"))
	}
	if strings.Join(ran, " ") != "a b listener_d interrupted" || outcome.Status != job.Failed {
		t.Errorf("the run ended %s after %q", outcome.Status, ran)
	}
	if left := call("6", "state.get_pauses").Value; value.Truth(left) {
		t.Errorf("%s is left", value.Repr(left))
	}
}
