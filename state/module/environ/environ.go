// Package environ holds the state that sets environment variables.
package environ

import (
	"context"
	"errors"

	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state"
)

// Functions returns the environ family.
func Functions() []state.Function {
	return []state.Function{state.Define("environ.setenv", "Set environment variables for the commands of this job.", setenv)}
}

type setenvArgs struct {
	Name  string      `arg:"name,required" doc:"The variable, unless the value is a dict."`
	Value value.Value `arg:"value,required" doc:"Its text, False, or a dict of variables."`
	process.Update
}

func setenv(_ context.Context, env state.Env, a setenvArgs) (state.Plan, error) {
	wanted, isDict := a.Value.(*value.Dict)
	if _, isText := a.Value.(string); isText || a.Value == false {
		wanted = value.DictOf(a.Name, a.Value)
	} else if !isDict {
		return state.Plan{}, errors.New("Environ value must be string, dict or False")
	}
	texts, changes := a.Resolve(env.Env, wanted), &value.Dict{}
	for name, v := range texts.Named() {
		if text, set := process.Getenv(env.Env, name); set != (v != nil) || set && v != text {
			changes.Set(name, v)
		}
	}
	if changes.Len() == 0 {
		return state.Settled("Environ values are already set with the correct values", "Environ values were already set with the correct values"), nil
	}
	return state.Change(state.Would(changes, "Environ values will be changed"), state.Done(texts, "Environ values were set"), func(context.Context) error {
		a.Apply(env.Env, texts)
		return nil
	}), nil
}
