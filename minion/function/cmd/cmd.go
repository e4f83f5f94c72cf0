// Package cmd holds the functions that run commands.
package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state/command"
	"natron/state/source"
)

// Functions returns the cmd family.
func Functions() []job.Function {
	return []job.Function{
		job.Define("cmd.run", "Run a command, and return its output and error output together.", running(merged, stdout)),
		job.Define("cmd.shell", "Run a command in a shell, and return its output and error output together.", running(inShell, stdout)),
		job.Define("cmd.run_stdout", "Run a command, and return its output.", running(nil, stdout)),
		job.Define("cmd.run_stderr", "Run a command, and return its error output.", running(nil, func(r command.Result) value.Value { return r.Stderr })),
		job.Define("cmd.run_all", "Run a command, and return its process id, exit code, output and error output.", running(nil, all)),
		job.Define("cmd.retcode", "Run a command, and return its exit code.", running(merged, func(r command.Result) value.Value { return r.Code })),
		job.Define("cmd.run_bg", "Start a command, and return its process id.", running(inBackground, func(r command.Result) value.Value { return value.DictOf("pid", r.PID) })).
			Ordered("cmd", "cwd", "runas", "group", "shell", "python_shell", "env"),
		job.Define("cmd.run_chroot", "Run a command with another folder as its root, and return what cmd.run_all does.", runChroot),
		job.Define("cmd.script", "Fetch a script and run it, and return what cmd.run_all does.", script),
		job.Define("cmd.script_retcode", "Fetch a script and run it, and return its exit code.", scriptRetcode),
		job.Define("cmd.exec_code", "Run code with an interpreter, and return its output.", executing(stdout)),
		job.Define("cmd.exec_code_all", "Run code with an interpreter, and return what cmd.run_all does.", executing(all)),
		job.Query("cmd.which", "Return the path of a program, or None.", which),
		job.Query("cmd.which_bin", "Return the path of the first of several programs that exists, or None.", which),
		job.Query("cmd.has_exec", "Return whether a program exists.", hasExec),
		job.Query("cmd.shells", "List the shells in /etc/shells.", shells),
	}
}

type runArgs struct {
	Cmd value.Value `arg:"cmd,required" doc:"The command line, or a list of words."`
	command.Options
	RaiseErr bool `arg:"raise_err,keyword" doc:"Make a failed command an error."`
}

func stdout(r command.Result) value.Value { return r.Stdout }
func all(r command.Result) value.Value    { return r.Dict() }

func merged(o *command.Options)       { o.RedirectStderr = true }
func inBackground(o *command.Options) { o.Background = true }

func inShell(o *command.Options) {
	if merged(o); o.PythonShell == nil {
		o.PythonShell = new(true)
	}
}

// defaultShell keeps a template's text away from the shell unless the template asks for one.
func defaultShell(ctx context.Context, env *job.Env, o *command.Options) {
	unsafe := env.Config.Get("cmd_safe") == false
	if o.PythonShell == nil {
		o.PythonShell = new(unsafe || !job.Nested(ctx))
	}
}

func exit(o command.Options, v value.Value, code int) job.Exit {
	if o.IgnoreRetcode {
		code = 0
	}
	return job.Exit{Value: v, Code: code}
}

func running(adjust func(*command.Options), pick func(command.Result) value.Value) func(context.Context, *job.Env, runArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a runArgs) (value.Value, error) {
		if adjust != nil {
			adjust(&a.Options)
		}
		defaultShell(ctx, env, &a.Options)
		line, err := a.Render(ctx, env, a.Cmd)
		if err == nil {
			err = checkPermitted(ctx, env, line)
		}
		if err != nil {
			return nil, err
		}
		result, err := a.Run(ctx, env, line)
		if err == nil && a.RaiseErr && result.Code != 0 && !a.IgnoreRetcode {
			err = errors.New(result.Stdout)
		}
		return exit(a.Options, pick(result), result.Code), err
	}
}

// checkPermitted applies cmd_blacklist_glob and cmd_whitelist_glob to a job's own command.
func checkPermitted(ctx context.Context, env *job.Env, line value.Value) error {
	text := strings.Join(value.Strings(line), " ")
	matches := func(pattern string) bool { return glob.Match(pattern, text) }
	allowed := env.Config.Strings("cmd_whitelist_glob")
	if !job.Nested(ctx) && (slices.ContainsFunc(env.Config.Strings("cmd_blacklist_glob"), matches) || len(allowed) > 0 && !slices.ContainsFunc(allowed, matches)) {
		return fmt.Errorf(`The shell command "%s" is not permitted`, text)
	}
	return nil
}

type scriptArgs struct {
	Source string      `arg:"source,required" doc:"The script's URL or path."`
	Args   value.Value `arg:"args" doc:"The script's arguments."`
	command.Options
	source.Variables
}

func script(ctx context.Context, env *job.Env, a scriptArgs) (value.Value, error) {
	defaultShell(ctx, env, &a.Options)
	if err := checkPermitted(ctx, env, a.Source); err != nil {
		return nil, err
	}
	result, err := a.Script(ctx, env, a.Source, a.Args, a.Over(nil))
	code, _ := result.Get("retcode").(int)
	return exit(a.Options, result, code), err
}

func scriptRetcode(ctx context.Context, env *job.Env, a scriptArgs) (value.Value, error) {
	a.Template = cmp.Or(a.Template, "jinja")
	result, err := script(ctx, env, a)
	outcome, _ := result.(job.Exit)
	details, _ := outcome.Value.(*value.Dict)
	outcome.Value = details.Get("retcode")
	return outcome, err
}

type codeArgs struct {
	Lang string `arg:"lang,required" doc:"The interpreter."`
	Code string `arg:"code,required" doc:"The code to run."`
	command.Options
	Args []value.Value `arg:"args,keyword" doc:"Arguments for the code."`
}

func executing(pick func(command.Result) value.Value) func(context.Context, *job.Env, codeArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a codeArgs) (value.Value, error) {
		path, err := a.Stage(ctx, env, source.Text(a.Code), "")
		if err != nil {
			return nil, err
		}
		defer os.Remove(path)
		return running(nil, pick)(ctx, env, runArgs{Cmd: value.ListOf(append([]value.Value{a.Lang, path}, a.Args...)...), Options: a.Options})
	}
}

type whichArgs struct {
	Names []string `arg:"cmd|cmds,required" doc:"The program, or the programs in order of preference."`
}

func which(_ context.Context, env *job.Env, a whichArgs) (value.Value, error) {
	for _, name := range a.Names {
		if path := process.Which(env, name); path != "" {
			return path, nil
		}
	}
	return nil, nil
}

func hasExec(ctx context.Context, env *job.Env, a whichArgs) (value.Value, error) {
	path, err := which(ctx, env, a)
	return path != nil, err
}

func shells(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
	list := value.ListOf()
	text, _ := os.ReadFile("/etc/shells")
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			list.Append(line)
		}
	}
	return list, nil
}
