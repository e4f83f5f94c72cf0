package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"natron/internal/args"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state"
	"natron/state/command"
	"natron/state/source"
)

type patchArgs struct {
	Name   string      `arg:"name,required" doc:"The file or folder to patch."`
	Source value.Value `arg:"source,required" doc:"The URL or path of the patch."`
	source.Options
	Template source.Engine `arg:"template" doc:"The engine that renders the patch."`
	source.Variables
	PatchOptions string       `arg:"options" doc:"More options for the patch command."`
	RejectFile   string       `arg:"reject_file" doc:"Where to keep the parts that do not apply."`
	Strip        *int         `arg:"strip" doc:"How many leading folders to drop from the patch's paths."`
	Saltenv      string       `arg:"saltenv" doc:"The environment of the source."`
	_            args.Ignored `arg:"hash|dry_run_first"`
}

func patch(ctx context.Context, env state.Env, a patchArgs) (state.Plan, error) {
	run, err := a.patcher(ctx, env)
	if err != nil {
		return state.Plan{}, err
	}
	trial, err := run(ctx, "--dry-run", "--forward")
	if err != nil {
		return state.Plan{}, err
	}
	if trial.Code == 0 {
		return state.Plan{Preview: state.Would(trial.Dict(), "The patch would be applied"), Apply: func(ctx context.Context) (state.Result, error) {
			result, err := run(ctx, "--forward")
			if err == nil && result.Code != 0 {
				err = errors.New("Failed to apply patch")
			}
			return state.Done(result.Dict(), "Patch successfully applied"), err
		}}, nil
	}
	if reverse, err := run(ctx, "--dry-run", "--reverse", "--force"); err != nil || reverse.Code == 0 {
		return state.Unchanged("Patch was already applied"), err
	}
	refusal := state.Result{Comment: "Patch would not apply cleanly, no changes made. Results of dry-run are below.\n\n" + strings.TrimSpace(trial.Stdout+"\n"+trial.Stderr)}
	return state.Plan{Preview: refusal, Apply: func(ctx context.Context) (_ state.Result, err error) {
		if a.RejectFile != "" {
			_, err = run(ctx, "--forward", "--output=-", "--reject-file="+a.RejectFile)
		}
		return refusal, err
	}}, nil
}

// patcher returns a function that runs the patch command with some more options.
func (a *patchArgs) patcher(ctx context.Context, env state.Env) (func(context.Context, ...string) (command.Result, error), error) {
	words, err := a.commandLine(ctx, env)
	if err != nil {
		return nil, err
	}
	content, err := source.Find(ctx, source.WithSaltenv(env.Env, a.Saltenv), a.Source, a.Options, "")
	if err == nil {
		content, err = content.Render(ctx, env.Env, string(a.Template), a.Over(nil))
	}
	if err != nil {
		return nil, err
	}
	text, err := content.Read(ctx)
	return func(ctx context.Context, options ...string) (command.Result, error) {
		return command.Options{Stdin: &text, RawNewlines: true}.Run(ctx, env.Env, value.ListFrom(slices.Concat(words, options)))
	}, err
}

func (a *patchArgs) commandLine(ctx context.Context, env state.Env) ([]string, error) {
	path, err := absolute(ctx, env, a.Name)
	if err != nil {
		return nil, err
	}
	options, err := process.Split(a.PatchOptions)
	for _, option := range options {
		if slices.ContainsFunc([]string{"-N", "--forward", "-r", "--reject-file", "-o", "--output"}, func(own string) bool { return strings.HasPrefix(option, own) }) {
			return nil, fmt.Errorf("The following CLI options are not allowed: %s", option)
		}
	}
	words := append([]string{"patch"}, options...)
	switch {
	case !files.Exists(path):
		return nil, fmt.Errorf("%s does not exist", path)
	case !files.IsDir(path):
		return append(words, path), err
	case a.Strip != nil:
		words = append(words, "-p"+strconv.Itoa(*a.Strip))
	}
	return append(words, "--directory="+path), err
}
