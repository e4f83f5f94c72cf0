// Package debconf has the states that preset the answers to Debian packages' questions.
package debconf

import (
	"context"
	"fmt"
	"strings"

	"natron/internal/system/debconf"
	"natron/internal/value"
	"natron/state"
	"natron/state/source"
)

// Functions returns the debconf states.
func Functions() []state.Function {
	return []state.Function{
		state.Define("debconf.set", "Presets a package's answers.", set),
		state.Define("debconf.set_file", "Presets the answers in a file of selections.", setFile),
	}
}

func set(ctx context.Context, env state.Env, a struct {
	Name string      `arg:"name" doc:"The package."`
	Data *value.Dict `arg:"data,required" doc:"For each question, its type and value."`
}) (state.Plan, error) {
	var answers []debconf.Answer
	for question := range a.Data.Named() {
		details := a.Data.Dict(question)
		answer := debconf.Answer{Package: a.Name, Question: question, Type: details.Text("type"), Value: details.Text("value")}
		if answer.Type == "" {
			return state.Plan{}, fmt.Errorf("The answer to %s needs a type and a value", question)
		}
		if answer.Type == "boolean" {
			answer.Value = fmt.Sprint(value.Truth(details.Get("value")) && !strings.EqualFold(answer.Value, "false"))
		}
		answers = append(answers, answer)
	}
	return plan(ctx, env, answers)
}

func setFile(ctx context.Context, env state.Env, a struct {
	Name     string `arg:"name" doc:"Not used."`
	Source   string `arg:"source,required" doc:"The file of selections."`
	Template string `arg:"template" doc:"The engine to render it with."`
	source.Variables
}) (state.Plan, error) {
	text, err := source.ReadText(ctx, env.Env, a.Source, a.Template, a.Over(nil))
	if err != nil {
		return state.Plan{}, err
	}
	return plan(ctx, env, debconf.ParseSelections(text))
}

func questionsOfRun(env state.Env) (questions []string) {
	for _, chunk := range env.Chunks {
		if chunk.Text("state") == "debconf" {
			questions = append(questions, value.Strings(value.Tuple(chunk.Dict("data").Keys()))...)
		}
	}
	return questions
}

func plan(ctx context.Context, env state.Env, answers []debconf.Answer) (state.Plan, error) {
	differing, err := debconf.Differing(ctx, env.Env, answers, questionsOfRun(env))
	if len(differing) == 0 {
		return state.Unchanged("All specified answers are already set"), err
	}
	expected, changes := value.NewDict(0), value.NewDict(0)
	for _, answer := range differing {
		if answer.Type == "password" {
			answer.Value = "(password hidden)"
		}
		expected.Set(answer.Question, "New value: "+answer.Value)
		changes.Set(answer.Question, answer.Value)
	}
	comment := ""
	for _, answer := range answers {
		if !changes.Has(answer.Question) {
			comment += answer.Question + " "
		}
	}
	if comment != "" {
		comment = "Unchanged answers: " + comment
	}
	return state.Change(state.Would(expected, "%s", comment), state.Done(changes, "%s", comment),
		func(ctx context.Context) error { return debconf.Set(ctx, env.Env, differing) }), err
}
