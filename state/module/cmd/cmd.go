// Package cmd holds the states that run commands.
package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"natron/internal/args"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state"
	"natron/state/command"
	"natron/state/source"
)

// Functions returns the cmd family.
func Functions() []state.Function {
	wait := state.Watching("cmd.wait", "Run a command only when a watched state changes.", idle[runArgs], run)
	return []state.Function{
		state.Watching("cmd.run", "Run a command.", run, run),
		state.Watching("cmd.script", "Fetch a script and run it.", script, script),
		state.Watching("cmd.wait_script", "Fetch a script and run it only when a watched state changes.", idle[scriptArgs], script),
		wait, wait.Alias("cmd.watch"),
	}
}

type runArgs struct {
	Name string `arg:"name,required" doc:"The command line."`
	command.Options
	Stateful      value.Value  `arg:"stateful" doc:"The command's output says what changed; [{test_name: command}] names a command for dry runs."`
	IgnoreTimeout bool         `arg:"ignore_timeout" doc:"Count a time-out as success."`
	User          string       `arg:"user" doc:"Has no effect, as in Salt; use runas."`
	_             args.Ignored `arg:"retcode"`
}

type scriptArgs struct {
	runArgs
	Source string      `arg:"source" doc:"The script's URL or path; the name by default."`
	Args   value.Value `arg:"args" doc:"The script's arguments; by default what follows the name's first word."`
	source.Variables
}

func idle[T any](context.Context, state.Env, T) (state.Plan, error) { return state.Unchanged(""), nil }

func run(_ context.Context, env state.Env, a runArgs) (state.Plan, error) {
	return a.plan(`Command "%s"`, func(ctx context.Context, name string) (*value.Dict, error) {
		line, err := a.Render(ctx, env.Env, name)
		if err != nil {
			return nil, err
		}
		result, err := a.Run(ctx, env.Env, line)
		if result.TimedOut && a.IgnoreTimeout {
			result.Code = 0
		}
		return result.Dict(), err
	}), nil
}

func script(_ context.Context, env state.Env, a scriptArgs) (state.Plan, error) {
	return a.plan(`Command '%s'`, func(ctx context.Context, name string) (*value.Dict, error) {
		first, rest, hasArguments := strings.Cut(name, " ")
		arguments, url := a.Args, cmp.Or(a.Source, first)
		if !value.Truth(arguments) && hasArguments {
			arguments = rest
		}
		return a.Script(ctx, env.Env, url, arguments, a.Over(env.Undeclared(scriptSpec())))
	}), nil
}

var scriptSpec = args.SpecOf[scriptArgs]()

// plan has the command run by execute, and called by label in comments.
func (a runArgs) plan(label string, execute func(ctx context.Context, name string) (*value.Dict, error)) state.Plan {
	report := func(ctx context.Context, name string) (state.Result, error) {
		if a.Cwd != "" && a.Template == "" && !files.IsDir(a.Root+a.Cwd) {
			return state.Result{}, fmt.Errorf(`Desired working directory "%s" is not available`, a.Cwd)
		}
		outcome, err := execute(ctx, name)
		if err != nil {
			return state.Result{}, err
		}
		result := state.Done(outcome, label+" run", name)
		if value.Truth(outcome.Get("retcode")) {
			result.Status = state.Failed
		}
		if outcome.Has("cache_error") {
			return result, fmt.Errorf("Unable to cache the script of '%s'", name)
		}
		if value.Truth(a.Stateful) {
			return reinterpret(result)
		}
		return result, nil
	}
	plan := state.Plan{
		Preview: state.Would(value.DictOf("cmd", a.Name), label+" would have been executed", a.Name),
		Apply:   func(ctx context.Context) (state.Result, error) { return report(ctx, a.Name) },
	}
	if testName, ok := value.Step(a.Stateful, "test_name"); ok {
		plan.DryRun = func(ctx context.Context) (state.Result, error) {
			result, err := report(ctx, value.Str(testName))
			if result.Status == state.Succeeded && result.Changes.Len() > 0 {
				result.Status = state.Pending
			}
			return result, err
		}
	}
	return plan
}

// reinterpret takes the changes and comment from a stateful command's output.
func reinterpret(ran state.Result) (state.Result, error) {
	result := state.Result{Status: ran.Status}
	output := ran.Changes.Text("stdout")
	if output == "" {
		result.Comment = ran.Changes.Text("stderr")
		return result, nil
	}
	report, rest, err := parseReport(output)
	if err != nil {
		return ran, err
	}
	var changed bool
	if err := args.Convert(report.Get("changed"), &changed); err != nil {
		return ran, fmt.Errorf("Failed parsing boolean value: %s", report.Text("changed"))
	}
	result.Comment = report.Text("comment")
	report.Delete("comment")
	if changed {
		for key, v := range ran.Changes.Named() {
			if !report.Has(key) {
				report.Set(key, v)
			}
		}
		report.Set("stdout", rest)
		result.Changes = report
	}
	return result, nil
}

// parseReport reads output that is a JSON object, or whose last line is name=value pairs.
func parseReport(output string) (report *value.Dict, rest string, err error) {
	if parsed, err := value.ParseJSON([]byte(output)); err == nil {
		if report, ok := parsed.(*value.Dict); ok {
			return report, "", nil
		}
		return nil, "", errors.New("script JSON output must be a JSON object (e.g., {})!")
	}
	cut := strings.LastIndexByte(output, '\n')
	pairs, err := process.Split(output[cut+1:])
	report, wellFormed := &value.Dict{}, err == nil
	for _, pair := range pairs {
		key, text, ok := strings.Cut(pair, "=")
		wellFormed = wellFormed && ok
		report.Set(key, text)
	}
	if !wellFormed {
		return nil, "", errors.New("Failed parsing script output! Stdout must be JSON or a line of name=value pairs.")
	}
	return report, output[:max(cut, 0)], nil
}
