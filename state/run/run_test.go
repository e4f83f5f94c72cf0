package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
	"natron/state"
	"natron/state/compile"
)

// script is one random state: what it does, and its requisites on states with lower numbers.
type script struct {
	fails, changes bool
	requisites     map[string]int
}

// machine notes each state that is applied, and each that reacts.
type machine struct {
	job.Host
	applied, reacted []string
}

func (*machine) Progress(string, string) {}

type actArgs struct {
	Name    string `arg:"name"`
	Fails   bool   `arg:"fails"`
	Changes bool   `arg:"changes"`
}

func (m *machine) act(_ context.Context, _ state.Env, a actArgs) (state.Plan, error) {
	if !a.Fails && !a.Changes {
		return state.Unchanged(""), nil
	}
	changes := value.DictOf("new", a.Name)
	return state.Change(state.Would(changes, ""), state.Done(changes, ""), func(context.Context) error {
		if m.applied = append(m.applied, a.Name); a.Fails {
			return errors.New("it fails")
		}
		return nil
	}), nil
}

func (m *machine) react(_ context.Context, _ state.Env, a actArgs) (state.Plan, error) {
	return state.Change(state.Would(nil, ""), state.Done(nil, ""), func(context.Context) error {
		if m.reacted = append(m.reacted, a.Name); a.Fails {
			return errors.New("it fails") // As in Salt, a reaction's result replaces the state's.
		}
		return nil
	}), nil
}

func drawScripts(t *rapid.T, kinds ...string) []script {
	scripts := make([]script, rapid.IntRange(1, 10).Draw(t, "size"))
	for i := range scripts {
		scripts[i] = script{fails: rapid.IntRange(0, 5).Draw(t, "fails") == 5, changes: rapid.Bool().Draw(t, "changes")}
		if i > 0 {
			scripts[i].requisites = rapid.MapOfN(rapid.SampledFrom(kinds), rapid.IntRange(0, i-1), 0, 2).Draw(t, "requisites")
		}
	}
	return scripts
}

// play runs the states, which are declared in a random order, and returns each one's result by ID.
func play(t *rapid.T, scripts []script, dry, failhard bool) (*machine, map[string]*value.Dict) {
	data := &value.Dict{}
	numbers := make([]int, len(scripts))
	for i := range numbers {
		numbers[i] = i
	}
	for _, i := range rapid.Permutation(numbers).Draw(t, "places") {
		items := value.ListOf(value.DictOf("fails", scripts[i].fails), value.DictOf("changes", scripts[i].changes))
		for _, kind := range slices.Sorted(maps.Keys(scripts[i].requisites)) {
			items.Append(value.DictOf(kind, value.ListOf(id(scripts[i].requisites[kind]))))
		}
		data.Set(id(i), value.DictOf("trial.act", items))
	}
	m := &machine{}
	function := state.Watching("trial.act", "", m.act, m.react)
	env := &job.Env{Config: config.New(value.DictOf("failhard", failhard)), Host: m, Job: &job.Store{}}
	compiler := compile.New(env)
	compiler.LoadData(data)
	graph, err := compiler.Graph()
	if err != nil {
		t.Fatal(err)
	}
	report, err := Run(t.Context(), env, graph, Options{Test: dry, States: state.Table(func() map[string]*state.Function {
		return map[string]*state.Function{function.Name: &function}
	})})
	if err != nil {
		t.Fatal(err)
	}
	byID := map[string]*value.Dict{}
	for tag := range report.Results.Named() {
		byID[report.Results.Dict(tag).Text("__id__")] = report.Results.Dict(tag)
	}
	return m, byID
}

func id(number int) string { return fmt.Sprint("s", number) }

func TestADryRunAppliesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scripts := drawScripts(t, "require", "watch", "onchanges", "onfail", "listen", "prereq", "require_any", "watch_any", "onfail_all")
		if m, results := play(t, scripts, true, true); len(m.applied)+len(m.reacted) > 0 || len(results) < len(scripts) {
			t.Fatalf("it applied %v, %v reacted, and %d states have results", m.applied, m.reacted, len(results))
		}
	})
}

func TestEachRequisiteMeansWhatItSays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scripts := drawScripts(t, "require", "onchanges", "listen")
		m, results := play(t, scripts, false, false)
		failed, changed := make([]bool, len(scripts)), make([]bool, len(scripts))
		for i, s := range scripts {
			required, requires := s.requisites["require"]
			trigger, waits := s.requisites["onchanges"]
			blocked := requires && failed[required] || waits && failed[trigger]
			acts := !blocked && (!waits || changed[trigger]) && (s.fails || s.changes)
			failed[i], changed[i] = blocked || acts && s.fails, acts && !s.fails
			heard, listens := s.requisites["listen"]
			if slices.Contains(m.applied, id(i)) != acts || results[id(i)].Get("result") != !failed[i] || slices.Contains(m.reacted, id(i)) != (listens && changed[heard]) {
				t.Fatalf("%s gave %s; applied %v, reacted %v", id(i), value.Repr(results[id(i)]), m.applied, m.reacted)
			}
		}
	})
}

func TestNothingIsAppliedTwiceOrAfterAHardFailure(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scripts := drawScripts(t, "require", "watch", "onchanges", "onfail", "prereq")
		m, _ := play(t, scripts, false, true)
		for place, applied := range m.applied {
			number, _ := strconv.Atoi(applied[1:])
			if slices.Index(m.applied, applied) != place || scripts[number].fails && place != len(m.applied)-1 {
				t.Fatalf("it applied %v", m.applied)
			}
		}
	})
}
