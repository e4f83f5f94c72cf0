// Package test is the states that only report: test.*, and stateconf.set, which only holds data.
package test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"natron/internal/value"
	"natron/state"
)

// Functions returns the families test and stateconf.
func Functions() []state.Function {
	holder := passingOn(state.Define("stateconf.set", "Holds settings for the stateconf renderer, and does nothing.", hold))
	return []state.Function{
		passingOn(watchable("test.nop", "Does nothing, whatever its arguments.", nop)),
		watchable("test.succeed_without_changes", "Succeeds, and reports no changes.", succeed),
		watchable("test.succeed_with_changes", "Succeeds, and reports a pretended change.", succeedWithChanges),
		watchable("test.fail_without_changes", "Fails, and reports no changes.", fail),
		watchable("test.fail_with_changes", "Fails, and reports a pretended change.", failWithChanges),
		watchable("test.configurable_test_state", "Reports the result that its arguments describe.", configurable),
		watchable("test.show_notification", "Shows a text in the run's output.", notify),
		watchable("test.check_pillar", "Fails unless pillar keys are present and of the right types.", checkPillar),
		holder, holder.Alias("stateconf.context"),
	}
}

func passingOn(function state.Function) state.Function {
	function.PassesOn = true
	return function
}

func watchable[T any](name, doc string, plan func(context.Context, state.Env, T) (state.Plan, error)) state.Function {
	function := state.Define(name, doc, plan)
	function.Watch = watch
	return function
}

func watch(_ context.Context, env state.Env, keywords *value.Dict) (state.Plan, error) {
	triggers := value.ListOf()
	for _, low := range env.Triggers {
		triggers.Append(low.Text("state") + ": " + low.Text("__id__"))
	}
	changes := cmp.Or(keywords.Dict("changes"), value.DictOf("Requisites with changes", triggers))
	result := state.Done(changes, "%s", cmp.Or(keywords.Text("comment"), "Watch statement fired."))
	if keywords.Get("result") == false {
		result.Status = state.Failed
	}
	return state.Plan{Preview: result}, nil
}

type anyArgs struct {
	Name string      `arg:"name" doc:"Any text."`
	Rest *value.Dict `arg:",extra"`
}

func nop(context.Context, state.Env, anyArgs) (state.Plan, error) {
	return state.Unchanged("Success!"), nil
}

func hold(context.Context, state.Env, anyArgs) (state.Plan, error) { return state.Unchanged(""), nil }

type commentArgs struct {
	anyArgs
	Comment *string `arg:"comment" doc:"The comment to report."`
}

func (a commentArgs) result(status state.Status, changes *value.Dict) state.Result {
	result := state.Result{Status: status, Changes: changes, Comment: "Success!"}
	if a.Comment != nil {
		result.Comment = *a.Comment
	} else if status == state.Failed {
		result.Comment = "Failure!"
	}
	return result
}

func pretendedChange() *value.Dict {
	return value.DictOf("testing", value.DictOf("old", "Unchanged", "new", "Something pretended to change"))
}

func reporting(preview, result state.Result) (state.Plan, error) {
	return state.Change(preview, result, func(context.Context) error { return nil }), nil
}

func succeed(_ context.Context, _ state.Env, a commentArgs) (state.Plan, error) {
	return state.Plan{Preview: a.result(state.Succeeded, nil)}, nil
}

func succeedWithChanges(_ context.Context, _ state.Env, a commentArgs) (state.Plan, error) {
	return reporting(state.Would(pretendedChange(), "If we weren't testing, this would be successful with changes"), a.result(state.Succeeded, pretendedChange()))
}

func fail(_ context.Context, _ state.Env, a commentArgs) (state.Plan, error) {
	return reporting(state.Result{Comment: "If we weren't testing, this would be a failure!"}, a.result(state.Failed, nil))
}

func failWithChanges(_ context.Context, _ state.Env, a commentArgs) (state.Plan, error) {
	return reporting(state.Would(pretendedChange(), "If we weren't testing, this would be failed with changes"), a.result(state.Failed, pretendedChange()))
}

// coin is True, False or 'Random'.
type coin bool

// UnmarshalArg implements args.Unmarshaler.
func (c *coin) UnmarshalArg(v value.Value) error {
	switch word := strings.ToLower(value.Str(v)); word {
	case "true", "false":
		*c = word == "true"
	case "random":
		*c = rand.N(2) == 0
	default:
		return errors.New("it must be either True, False, or 'Random'")
	}
	return nil
}

type configurableArgs struct {
	Name     string   `arg:"name" doc:"Any text."`
	Changes  coin     `arg:"changes" default:"true" doc:"Whether to report a pretended change: True, False or 'Random'."`
	Result   coin     `arg:"result" default:"true" doc:"Whether to succeed: True, False or 'Random'."`
	Comment  string   `arg:"comment" doc:"The comment to report."`
	Warnings []string `arg:"warnings" doc:"The warnings to report."`
}

func configurable(_ context.Context, _ state.Env, a configurableArgs) (state.Plan, error) {
	result := state.Result{Comment: a.Comment, Warnings: a.Warnings}
	preview := state.Result{Status: state.Succeeded, Comment: cmp.Or(a.Comment, "This is a test"), Warnings: a.Warnings}
	if a.Changes {
		result.Changes, preview.Changes, preview.Status = pretendedChange(), pretendedChange(), state.Pending
	}
	if a.Result {
		result.Status = state.Succeeded
	}
	return reporting(preview, result)
}

type notifyArgs struct {
	anyArgs
	Text value.Value `arg:"text,required" doc:"The text to show, or a list of lines."`
}

func notify(_ context.Context, _ state.Env, a notifyArgs) (state.Plan, error) {
	if !value.Truth(a.Text) {
		return state.Plan{}, errors.New("Missing required argument text.")
	}
	return state.Unchanged("%s", strings.Join(value.Strings(a.Text), "\n")), nil
}

type checkArgs struct {
	Name       string   `arg:"name" doc:"Any text."`
	Present    []string `arg:"present" doc:"Keys that must be there."`
	Boolean    []string `arg:"boolean" doc:"Keys that must be booleans."`
	Integer    []string `arg:"integer" doc:"Keys that must be whole numbers."`
	String     []string `arg:"string" doc:"Keys that must be text."`
	Listing    []string `arg:"listing" doc:"Keys that must be lists."`
	Dictionary []string `arg:"dictionary" doc:"Keys that must be dicts."`
	Verbose    bool     `arg:"verbose" doc:"Whether to list the keys that pass, too."`
}

func checkPillar(ctx context.Context, env state.Env, a checkArgs) (state.Plan, error) {
	pillar, err := env.Pillar(ctx)
	if err != nil {
		return state.Plan{}, err
	}
	var failed, passed string
	types := []string{"", "bool", "int", "str", "list", "dict"}
	for i, keys := range [][]string{a.Present, a.Boolean, a.Integer, a.String, a.Listing, a.Dictionary} {
		for _, key := range keys {
			switch found, _ := value.Traverse(pillar, key, ":"); {
			case found == nil:
				failed += fmt.Sprintf("Pillar key \"%s\" is missing.\n", key)
			case types[i] != "" && value.TypeName(found) != types[i]:
				failed += fmt.Sprintf("Pillar key \"%s\" is not %s.\n", key, pythonType(types[i]))
			default:
				passed += fmt.Sprintf("- %s (%s)\n", key, pythonType(types[i]))
			}
		}
	}
	result := state.Result{Comment: failed}
	switch {
	case failed+passed == "":
		return state.Plan{}, errors.New("No pillar key is named.")
	case failed == "":
		result.Status = state.Succeeded
	}
	if a.Verbose && passed != "" {
		result.Comment += "Those keys passed the check:\n" + passed
	}
	return state.Plan{Preview: result}, nil
}

func pythonType(name string) string {
	switch name {
	case "":
		return "None"
	case "str":
		return "(<class 'str'>,)"
	}
	return "<class '" + name + "'>"
}
