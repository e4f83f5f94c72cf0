// Package debconf has the functions for the answers to Debian packages' questions.
package debconf

import (
	"context"
	"strings"

	"natron/internal/job"
	"natron/internal/system/debconf"
	"natron/internal/system/process"
	"natron/internal/textedit"
	"natron/internal/value"
)

// Functions returns the debconf functions.
func Functions() []job.Function {
	return []job.Function{
		job.Query("debconf.get_selections", "Returns every package's answers; it needs debconf-utils.", func(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
			return selections(ctx, env)
		}),
		job.Query("debconf.show", "Returns a package's answers; it needs debconf-utils.", func(ctx context.Context, env *job.Env, a struct {
			Name string `arg:"name,required" doc:"The package."`
		}) (value.Value, error) {
			all, err := selections(ctx, env)
			return all.Get(a.Name), err
		}),
		job.Define("debconf.set", "Presets an answer.", set),
	}
}

func selections(ctx context.Context, env *job.Env) (*value.Dict, error) {
	text, err := process.Output(ctx, env, "debconf-get-selections")
	all := value.NewDict(0)
	for _, a := range debconf.ParseSelections(text) {
		value.MergeInto(all, value.DictOf(a.Package, value.ListOf(value.ListOf(a.Question, a.Type, a.Value))), true)
	}
	return all, err
}

func set(ctx context.Context, env *job.Env, a struct {
	Package  string `arg:"package,required" doc:"The package."`
	Question string `arg:"question,required" doc:"The question."`
	Type     string `arg:"type,required" doc:"The question's type."`
	Value    string `arg:"value,required" doc:"The answer."`
}) (value.Value, error) {
	if err := textedit.OneLine(a.Package, a.Question, a.Type, a.Value); err != nil {
		return nil, err
	}
	if a.Type == "boolean" {
		a.Value = strings.ToLower(a.Value)
	}
	return true, debconf.Set(ctx, env, []debconf.Answer{debconf.Answer(a)})
}
