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
	"natron/state/source"
)

// Functions returns the debconf functions.
func Functions() []job.Function {
	return []job.Function{
		job.Query("debconf.get_selections", "Returns every package's answers; it needs debconf-utils.", func(ctx context.Context, env *job.Env, a struct {
			FetchEmpty bool `arg:"fetchempty" default:"true" doc:"False leaves out empty answers."`
		}) (value.Value, error) {
			return selections(ctx, env, a.FetchEmpty)
		}),
		job.Query("debconf.show", "Returns a package's answers; it needs debconf-utils.", func(ctx context.Context, env *job.Env, a struct {
			Name string `arg:"name,required" doc:"The package."`
		}) (value.Value, error) {
			all, err := selections(ctx, env, true)
			return all.Get(a.Name), err
		}),
		job.Define("debconf.set", "Presets an answer.", set),
		job.Define("debconf.set_file", "Presets the answers in a file of selections.", setFile).Ordered("path", "saltenv"),
		job.Define("debconf.set_template", "Presets the answers in a template of selections.", setFile).Ordered("path", "template", "context", "defaults", "saltenv"),
	}
}

func selections(ctx context.Context, env *job.Env, withEmpty bool) (*value.Dict, error) {
	text, err := process.Output(ctx, env, "debconf-get-selections")
	all := value.NewDict(0)
	for _, a := range debconf.ParseSelections(text) {
		if a.Value != "" || withEmpty {
			answers, _ := value.Items(all.Get(a.Package))
			all.Set(a.Package, value.ListOf(append(answers, value.ListOf(a.Question, a.Type, a.Value))...))
		}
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

func setFile(ctx context.Context, env *job.Env, a struct {
	Path     string `arg:"path,required" doc:"The file's URL or path."`
	Template string `arg:"template" doc:"The engine to render it with."`
	source.Variables
	Saltenv string `arg:"saltenv" doc:"The environment of a salt:// URL."`
}) (value.Value, error) {
	text, err := source.ReadText(ctx, source.WithSaltenv(env, a.Saltenv), a.Path, a.Template, a.Over(nil))
	if err != nil {
		return nil, err
	}
	return true, debconf.Set(ctx, env, debconf.ParseSelections(text))
}
