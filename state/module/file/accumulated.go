package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"natron/internal/job"
	"natron/internal/value"
	"natron/state"
)

// accumulators holds the texts that file.accumulated has gathered in a job, by file.
type accumulators struct {
	mu     sync.Mutex
	byFile map[string][]*accumulator
}

type accumulator struct {
	name    string
	texts   []value.Value
	readers []string // the states that it is required in
}

func accumulatorsOf(env state.Env) *accumulators { return job.Slot[accumulators](env.Job) }

// charge reports whether any of the texts was new.
func (all *accumulators) charge(file, name string, texts []value.Value, readers []string) (charged bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byFile == nil {
		all.byFile = map[string][]*accumulator{}
	}
	i := slices.IndexFunc(all.byFile[file], func(a *accumulator) bool { return a.name == name })
	if i < 0 {
		i, all.byFile[file] = len(all.byFile[file]), append(all.byFile[file], &accumulator{name: name})
	}
	a := all.byFile[file][i]
	a.readers = append(a.readers, readers...)
	for _, text := range texts {
		if !slices.ContainsFunc(a.texts, func(known value.Value) bool { return value.Equal(known, text) }) {
			a.texts, charged = append(a.texts, text), true
		}
	}
	return charged
}

func (all *accumulators) forTemplate(file string) *value.Dict {
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.byFile[file]) == 0 {
		return nil
	}
	byName := &value.Dict{}
	for _, a := range all.byFile[file] {
		byName.Set(a.name, value.ListOf(a.texts...))
	}
	return byName.Clone()
}

// forBlock returns the texts meant for one state, or all of the file's if none names that state.
func (all *accumulators) forBlock(file, stateID string) []string {
	all.mu.Lock()
	defer all.mu.Unlock()
	var own, every []string
	for _, a := range all.byFile[file] {
		texts := value.Strings(value.Tuple(a.texts))
		if every = append(every, texts...); slices.Contains(a.readers, stateID) {
			own = append(own, texts...)
		}
	}
	if own == nil {
		return every
	}
	return own
}

type accumulatedArgs struct {
	Name     string        `arg:"name,required" doc:"The accumulator."`
	Filename string        `arg:"filename,required" doc:"The file whose template or block gets the text."`
	Text     []value.Value `arg:"text,required" doc:"The text, or a list of texts."`
}

func accumulated(_ context.Context, env state.Env, a accumulatedArgs) (state.Plan, error) {
	if a.Text == nil {
		return state.Plan{}, errors.New("No text supplied for accumulator")
	}
	var readers []string
	for _, requisite := range []string{"require_in", "watch_in"} {
		names, _ := requiredNames(env.Declared.Get(requisite))
		for name, valid := range names {
			if valid {
				readers = append(readers, name)
			}
		}
	}
	if len(readers) == 0 {
		return state.Plan{}, fmt.Errorf("Orphaned accumulator %s in %s:%s", a.Name, env.SLS, env.StateID)
	}
	if !accumulatorsOf(env).charge(a.Filename, a.Name, a.Text, readers) {
		return state.Unchanged(""), nil
	}
	return state.Unchanged("Accumulator %s for file %s was charged by text", a.Name, a.Filename), nil
}
