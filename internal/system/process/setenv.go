package process

import (
	"maps"
	"slices"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
)

// Update holds the arguments that the environ.setenv state and function share.
type Update struct {
	FalseUnsets  bool         `arg:"false_unsets" doc:"False unsets a variable, in place of emptying it."`
	ClearAll     bool         `arg:"clear_all" doc:"Treat every variable that is not named as False."`
	UpdateMinion bool         `arg:"update_minion" doc:"Let the minion's later jobs see the change too."`
	_            args.Ignored `arg:"permanent"`
}

// Resolve returns the text that each variable gets, or nil for one that is unset.
func (u Update) Resolve(env *job.Env, wanted *value.Dict) *value.Dict {
	var cleared value.Value = ""
	if u.FalseUnsets {
		cleared = nil
	}
	texts := &value.Dict{}
	if u.ClearAll {
		for _, name := range slices.Sorted(maps.Keys(Environ(env))) {
			if !wanted.Has(name) {
				texts.Set(name, cleared)
			}
		}
	}
	for name, v := range wanted.Named() {
		if texts.Set(name, value.Str(v)); v == false {
			texts.Set(name, cleared)
		}
	}
	return texts
}

// Apply sets what Resolve returned.
func (u Update) Apply(env *job.Env, texts *value.Dict) {
	for name, v := range texts.Named() {
		if text, ok := v.(string); ok {
			Setenv(env, name, &text, u.UpdateMinion)
		} else {
			Setenv(env, name, nil, u.UpdateMinion)
		}
	}
}
