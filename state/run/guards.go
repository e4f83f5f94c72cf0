package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/state"
)

// guardVerdict is what onlyif, unless and creates say together.
type guardVerdict struct {
	skip     bool
	comment  string
	warnings []string
	err      error
}

func (v *guardVerdict) add(skip bool, comment string) {
	v.skip, v.comment = v.skip || skip, strings.TrimPrefix(v.comment+"\n"+comment, "\n")
}

func (c *call) guards(ctx context.Context) (verdict guardVerdict) {
	for _, key := range [...]string{"onlyif", "unless"} {
		conditions := value.Listed(c.Low.Get(key))
		if len(conditions) == 0 {
			continue
		}
		if i := slices.IndexFunc(conditions, isMalformed); i >= 0 {
			verdict.warnings = append(verdict.warnings, fmt.Sprintf("%s is ignored: %s is neither a command nor a dict with 'fun'", key, value.Repr(conditions[i])))
			continue
		}
		holds, err := c.allHold(ctx, key, conditions)
		if err != nil {
			return guardVerdict{err: fmt.Errorf("%s: %w", key, err)}
		}
		verdict.add(holds == (key == "unless"), fmt.Sprintf("%s condition is %t", key, holds))
	}
	if paths := c.global("creates"); paths != nil {
		verdict.add(creates(paths))
	}
	return verdict
}

func isMalformed(condition value.Value) bool {
	switch condition := condition.(type) {
	case string, bool:
		return false
	case *value.Dict:
		return !condition.Has("fun")
	}
	return true
}

func (c *call) allHold(ctx context.Context, key string, conditions []value.Value) (holds bool, err error) {
	for _, condition := range conditions {
		switch condition := condition.(type) {
		case bool:
			holds = condition
		case *value.Dict:
			holds, err = c.functionHolds(ctx, condition.Clone())
		case string:
			holds, err = c.commandSucceeds(ctx, condition, c.commandOptions())
			if err != nil && ctx.Err() == nil && !isMisuse(err) {
				// As in Salt, a command whose folder or user is not there yet holds its state back.
				c.env.Log.Warn("a condition could not be run, so its state is skipped", "id", c.ID, "error", err)
				holds, err = key == "unless", nil
			}
		}
		if !holds || err != nil {
			return false, err
		}
	}
	return true, nil
}

func isMisuse(err error) bool {
	_, unavailable := errors.AsType[*job.UnavailableError](err)
	_, arguments := errors.AsType[*job.ArgumentError](err)
	return unavailable || arguments
}

func (c *call) functionHolds(ctx context.Context, keywords *value.Dict) (bool, error) {
	if err := fillSlots(ctx, c.env.Env, keywords); err != nil {
		return false, err
	}
	name, _ := keywords.Delete("fun")
	positional, _ := keywords.Delete("args")
	path, _ := keywords.Delete("get_return")
	exit, err := c.env.CallForExit(ctx, value.Str(name), args.Call{Positional: value.Listed(positional), Keywords: keywords})
	if value.Truth(path) {
		exit.Value, _ = value.Traverse(exit.Value, value.Str(path), ":")
	}
	return exit.Code == 0 && value.Truth(exit.Value), err
}

// commandOptions returns the state's arguments that also apply to its conditions.
func (c *call) commandOptions() *value.Dict {
	options := &value.Dict{}
	excluded := value.Strings(c.Low.Get("cmd_opts_exclude"))
	if c.Module == "user" {
		excluded = append(excluded, "shell") // the account's, which may refuse every command
	}
	for _, key := range [...]string{"cwd", "root", "runas", "env", "prepend_path", "timeout", "success_retcodes", "shell"} {
		if v := c.Low.Get(key); v != nil && !slices.Contains(excluded, key) {
			options.Set(key, value.Clone(v))
		}
	}
	return options
}

func (c *call) commandSucceeds(ctx context.Context, command string, options *value.Dict) (bool, error) {
	call := args.Call{Positional: []value.Value{command}, Keywords: options}
	code, err := c.env.Call(ctx, "cmd.retcode", call.With("python_shell", true, "ignore_retcode", true))
	return code == 0, err
}

func creates(given value.Value) (exist bool, comment string) {
	paths := value.Strings(given)
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return false, "Creates files not found"
		}
	}
	if path, ok := given.(string); ok {
		return true, path + " exists"
	}
	return len(paths) > 0, "All files in creates exist"
}

// checkCmd lets commands decide the result. They cannot judge a change that is still to come.
func (c *call) checkCmd(ctx context.Context, result state.Result) state.Result {
	commands := value.Strings(c.global("check_cmd"))
	if len(commands) == 0 || result.Status == state.Pending {
		return result
	}
	for _, command := range commands {
		if passed, err := c.commandSucceeds(ctx, command, nil); err != nil {
			return failure(result, fmt.Errorf("check_cmd: %w", err))
		} else if !passed {
			return failure(result, errors.New("check_cmd determined the state failed"))
		}
	}
	result.Status, result.Comment = state.Succeeded, "check_cmd determined the state succeeded"
	return result
}
