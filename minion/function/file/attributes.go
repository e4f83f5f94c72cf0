package file

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"natron/internal/apps/program"
	"natron/internal/argv"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
)

// attributes returns the functions for what a file has beside its owner and mode.
func attributes() []job.Function {
	return []job.Function{
		job.Query("file.lsattr", "Return the attribute letters of a file, or of each file in a folder.", lsattr),
		job.Define("file.chattr", "Add attribute letters to files, or remove them.", chattr),
		query("file.get_selinux_context", "Return a path's SELinux label.", label),
		action("file.set_selinux_context", "Set parts of a path's SELinux label, and return it.", setLabel),
		action("file.restorecon", "Give a path the SELinux label that the policy has for it.", restoreLabel),
	}
}

func lsattr(ctx context.Context, env *job.Env, a pathArgs) (value.Value, error) {
	listing, err := process.Output(ctx, env, "lsattr", "--", a.expanded(ctx, env))
	byPath := &value.Dict{}
	for line := range strings.Lines(listing) {
		letters, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		byPath.Set(path, value.ListFrom(strings.Split(strings.ReplaceAll(letters, "-", ""), "")))
	}
	return byPath, err
}

func chattr(ctx context.Context, env *job.Env, a struct {
	Paths    []string `arg:",rest"`
	Operator string   `arg:"operator,required" doc:"add or remove."`
	Letters  string   `arg:"attributes,required" doc:"The letters, such as i for immutable."`
	Flags    string   `arg:"flags" doc:"Option letters of chattr, such as R."`
	Version  string   `arg:"version" doc:"The files' generation number."`
}) (value.Value, error) {
	sign := map[string]string{"add": "+", "remove": "-"}[a.Operator]
	if sign == "" {
		return nil, errors.New("Need an operator: 'add' or 'remove' to modify attributes.")
	}
	words := []string{"chattr", sign + a.Letters}
	if a.Flags != "" {
		words = append(words, "-"+a.Flags)
	}
	if a.Version != "" {
		words = append(words, "-v", a.Version)
	}
	_, err := process.Output(ctx, env, slices.Concat(words, []string{"--"}, a.Paths)...)
	return true, err
}

func label(path string, _ pathArgs) (value.Value, error) {
	text, err := files.Label(path)
	if errors.Is(err, unix.ENODATA) || errors.Is(err, unix.ENOTSUP) {
		return "No selinux context information is available for " + path, nil
	}
	return text, err
}

func setLabel(ctx context.Context, env *job.Env, path string, a struct {
	pathArgs
	User    string `arg:"user" doc:"The label's user."`
	Role    string `arg:"role" doc:"The label's role."`
	Type    string `arg:"type" doc:"The label's type."`
	Range   string `arg:"range" doc:"The label's range."`
	Persist bool   `arg:"persist" doc:"Also add the type, user and range to the policy, so that relabelling keeps them."`
}) (value.Value, error) {
	words := []string{"chcon"}
	for _, option := range []string{"--user=" + a.User, "--role=" + a.Role, "--type=" + a.Type, "--range=" + a.Range} {
		if !strings.HasSuffix(option, "=") {
			words = append(words, option)
		}
	}
	if len(words) == 1 {
		return false, nil
	}
	if a.Persist {
		options := slices.Concat(argv.When(a.Type != "", "--type", a.Type), argv.When(a.User != "", "--seuser", a.User), argv.When(a.Range != "", "--range", a.Range))
		if err := addToPolicy(ctx, env, path, options); err != nil {
			return nil, err
		}
	}
	if _, err := process.Output(ctx, env, append(words, path)...); err != nil {
		return nil, err
	}
	return files.Label(path)
}

// addToPolicy changes the path's rule if it has one, for which an older semanage refuses --add.
func addToPolicy(ctx context.Context, env *job.Env, path string, options []string) error {
	semanage := program.New(env, "semanage", "fcontext").With(options...)
	err := semanage.Do(ctx, "--add", path)
	if err != nil && semanage.Do(ctx, "--modify", path) == nil {
		return nil
	}
	return err
}

func restoreLabel(ctx context.Context, env *job.Env, path string, a struct {
	pathArgs
	Recursive bool `arg:"recursive" doc:"Also label all that is below it."`
}) (value.Value, error) {
	options := "-F"
	if a.Recursive {
		options = "-FR"
	}
	_, err := process.Output(ctx, env, "restorecon", options, path)
	return true, err
}
