// Package command runs a user's command or script with the arguments that the cmd functions and
// the cmd states share.
package command

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/sys/unix"

	"natron/internal/args"
	"natron/internal/charset"
	"natron/internal/clock"
	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
)

// Options say how a command runs. Their order is that of cmd.run's positional arguments.
type Options struct {
	Cwd         string      `arg:"cwd" doc:"The folder to run in; the user's home by default."`
	Stdin       *string     `arg:"stdin" doc:"Text for the command's standard input."`
	RunAs       string      `arg:"runas" doc:"The user to run as, with that user's groups and login environment."`
	Group       string      `arg:"group" doc:"The group to run as."`
	Shell       string      `arg:"shell" doc:"The shell that reads the command."`
	PythonShell *bool       `arg:"python_shell" doc:"Whether a shell reads the command; by default one does, except in a template."`
	Env         *value.Dict `arg:"env" doc:"Environment variables to set."`
	CleanEnv    bool        `arg:"clean_env" doc:"Pass on none of the minion's environment."`
	Template    string      `arg:"template" doc:"The engine that renders the command or script."`
	RStrip      *bool       `arg:"rstrip" doc:"False keeps white space at the end of the output."`
	Umask       *files.Mode `arg:"umask" doc:"The command's umask."`

	PrependPath     string         `arg:"prepend_path,keyword" doc:"Folders to put before the others in PATH."`
	Timeout         value.Value    `arg:"timeout,keyword" doc:"Seconds after which the command and its children are ended."`
	HideOutput      bool           `arg:"hide_output,keyword" doc:"Leave the output out of the result."`
	ResetLocale     *bool          `arg:"reset_system_locale,keyword" doc:"False keeps the minion's locale, in place of C."`
	IgnoreRetcode   bool           `arg:"ignore_retcode,keyword" doc:"Do not fail the job if the command fails."`
	Background      bool           `arg:"bg,keyword" doc:"Start the command and do not wait for it."`
	RawNewlines     bool           `arg:"stdin_raw_newlines,keyword" doc:"Do not turn a backslash and n in stdin into a newline."`
	RedirectStderr  bool           `arg:"redirect_stderr,keyword" doc:"Send standard error to standard output."`
	OutputEncoding  string         `arg:"output_encoding,keyword" doc:"The encoding of the output, if not UTF-8."`
	SuccessRetcodes args.CommaList `arg:"success_retcodes,keyword" doc:"Exit codes that count as 0."`
	SuccessStdout   args.CommaList `arg:"success_stdout,keyword" doc:"Texts whose presence in standard output means success."`
	SuccessStderr   args.CommaList `arg:"success_stderr,keyword" doc:"Texts whose presence in standard error means success."`
	Saltenv         string         `arg:"saltenv,keyword" doc:"The environment of scripts and templates."`
	Root            string         `arg:"root,keyword" doc:"A folder to chroot into."`
	_               args.Ignored   `arg:"output_loglevel|log_callback|use_vt|password|encoded_cmd|windows_codepage|quiet,keyword"`
	Pillarenv       string         `arg:"pillarenv,keyword" doc:"The pillar environment that the command's template sees."`
	PillarOverride  *value.Dict    `arg:"pillar_override,keyword" doc:"Pillar data to lay over that."`
}

// Result is how a command ended, with the success arguments applied.
type Result struct {
	process.Result
	Background bool
}

// Dict returns what cmd.run_all does.
func (r Result) Dict() *value.Dict {
	var code value.Value = r.Code
	if r.Background {
		code = nil
	}
	return value.DictOf("pid", r.PID, "retcode", code, "stdout", r.Stdout, "stderr", r.Stderr)
}

// Run runs a command line, or a list of words. The line goes to a shell unless PythonShell is false.
func (o Options) Run(ctx context.Context, env *job.Env, line value.Value) (Result, error) {
	cmd, err := o.command(ctx, env, line)
	if err != nil {
		return Result{}, err
	}
	if o.Background {
		pid, err := cmd.Start(ctx, env)
		return Result{Result: process.Result{PID: pid}, Background: true}, err
	}
	result, err := cmd.Run(ctx, env)
	if err != nil {
		return Result{}, err
	}
	if result.TimedOut {
		result.Code, result.Stderr = 1, ""
		result.Stdout = fmt.Sprintf("%s : Timed out after %s seconds", value.Str(line), value.Str(o.Timeout))
	} else if err = o.tidy(&result); o.succeeded(result) {
		result.Code = 0
	}
	if o.HideOutput {
		result.Stdout, result.Stderr = "", ""
	}
	return Result{Result: result}, err
}

func (o Options) tidy(result *process.Result) (err error) {
	for _, stream := range []*string{&result.Stdout, &result.Stderr} {
		if *stream, err = charset.Decode(*stream, o.OutputEncoding); err != nil {
			return err
		}
		if o.RStrip == nil || *o.RStrip {
			*stream = strings.TrimRightFunc(*stream, unicode.IsSpace)
		}
	}
	return nil
}

func (o Options) succeeded(result process.Result) bool {
	in := func(output string) func(string) bool {
		return func(text string) bool { return strings.Contains(output, text) }
	}
	return slices.Contains(o.SuccessRetcodes, strconv.Itoa(result.Code)) ||
		slices.ContainsFunc(o.SuccessStdout, in(result.Stdout)) ||
		slices.ContainsFunc(o.SuccessStderr, in(result.Stderr))
}

func (o Options) command(ctx context.Context, env *job.Env, line value.Value) (cmd process.Command, err error) {
	cmd = process.Command{
		Root: o.Root, CleanEnv: o.CleanEnv, PrependPath: o.PrependPath, MergeOutput: o.RedirectStderr,
		KeepLocale: o.ResetLocale != nil && !*o.ResetLocale,
		User:       cmp.Or(o.RunAs, env.RunAs), Group: o.Group, Umask: env.Umask,
		LoginShell: cmp.Or(o.Shell, env.Grains.Text("shell"), "/bin/sh"),
	}
	if o.Umask != nil {
		cmd.Umask = new(fs.FileMode(*o.Umask))
	}
	for name, v := range o.Env.Named() {
		if v == nil {
			v = ""
		}
		cmd.Env = append(cmd.Env, name+"="+value.Str(v))
	}
	if o.Stdin != nil && o.RawNewlines {
		cmd.Stdin = strings.NewReader(*o.Stdin)
	} else if o.Stdin != nil {
		cmd.Stdin = strings.NewReader(strings.ReplaceAll(*o.Stdin, `\n`, "\n"))
	}
	var seconds float64
	if err := args.Convert(o.Timeout, &seconds); err != nil {
		return cmd, fmt.Errorf("argument 'timeout': %w", err)
	}
	cmd.Timeout = clock.Seconds(seconds)
	if cmd.Dir, err = o.folder(ctx, env, cmd.User); err != nil {
		return cmd, err
	}
	cmd.Argv, err = o.words(line, cmd.LoginShell)
	return cmd, err
}

func (o Options) folder(ctx context.Context, env *job.Env, user string) (string, error) {
	if o.Cwd == "" {
		home := accounts.Of(env).ExpandHome(ctx, "~"+user)
		if o.Root != "" || !files.IsDir(home) || unix.Access(home, unix.R_OK) != nil {
			return "/", nil
		}
		return home, nil
	}
	if !filepath.IsAbs(o.Cwd) || !files.IsDir(o.Root+o.Cwd) {
		return "", fmt.Errorf("Specified cwd '%s' either not absolute or does not exist", o.Cwd)
	}
	return o.Cwd, nil
}

func (o Options) words(line value.Value, shell string) ([]string, error) {
	if _, isList := value.Items(line); isList {
		return value.Strings(line), nil
	}
	if o.PythonShell != nil && !*o.PythonShell {
		return process.Split(value.Str(line))
	}
	if _, err := os.Stat(o.Root + shell); err != nil {
		if o.Shell != "" {
			return nil, fmt.Errorf("The shell %s is not available", shell)
		}
		shell = "/bin/sh"
	}
	return []string{shell, "-c", value.Str(line)}, nil
}
