package selinux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/apps/selinux"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

type contextArgs struct {
	Name     string `arg:"name" doc:"A regular expression for the files' paths."`
	Type     string `arg:"sel_type" doc:"The type."`
	FileType string `arg:"filetype" default:"a" doc:"The kind of file: a for all, or one of f, d, c, b, s, l and p."`
	User     string `arg:"sel_user" doc:"The SELinux user."`
	Level    string `arg:"sel_level" doc:"The MLS range."`
}

func (a contextArgs) kind() string {
	return map[string]string{"a": "all files", "f": "regular file", "d": "directory", "c": "character device", "b": "block device",
		"s": "socket", "l": "symbolic link", "p": "named pipe"}[a.FileType]
}

// label returns the user, role, type and level that the policy, or with -C its local part, gives the files.
func (a contextArgs) label(ctx context.Context, env state.Env, flags ...string) (label []string, err error) {
	if a.kind() == "" {
		return nil, fmt.Errorf("Invalid filetype given: %s", a.FileType)
	}
	listing, err := program.New(env.Env, "semanage", "fcontext", "-l", "-n").Ask(ctx, flags...)
	for line := range strings.Lines(listing) {
		if rest, found := strings.CutPrefix(line, a.Name+" "); found {
			if text, found := strings.CutPrefix(strings.TrimSpace(rest), a.kind()); found {
				label = append(strings.SplitN(strings.TrimSpace(text), ":", 4), "", "", "")
			}
		}
	}
	return label, err
}

const policyWould, policyDone = `SELinux policy for "%s" is set to be changed`, `SELinux policy for "%s" has been changed`

func contextPresent(ctx context.Context, env state.Env, a contextArgs) (state.Plan, error) {
	if a.Type == "" {
		return state.Plan{}, errors.New("sel_type is required")
	}
	label, err := a.label(ctx, env)
	verb, old := "-a", &value.Dict{}
	if label != nil {
		if label[2] == a.Type && label[0] == cmp.Or(a.User, label[0]) && label[3] == cmp.Or(a.Level, label[3]) {
			return state.Unchanged(`SELinux policy for "%s" already present with specified filetype "%s" and sel_type "%s".`, a.Name, a.kind(), a.Type), nil
		}
		verb, old = "-m", value.DictOf(a.Name, value.DictOf("sel_type", label[2]))
	}
	step := program.New(env.Env, "semanage", "fcontext", verb, "-f", a.FileType, "-t", a.Type).Option("-s", a.User).Option("-r", a.Level).Step("--", a.Name)
	return plans.Change(plans.OldNew(old, value.DictOf(a.Name, value.DictOf("filetype", a.kind(), "sel_type", a.Type))), step, policyWould, policyDone, a.Name), err
}

func contextAbsent(ctx context.Context, env state.Env, a contextArgs) (state.Plan, error) {
	label, err := a.label(ctx, env, "-C")
	if label == nil || label[2] != cmp.Or(a.Type, label[2]) {
		return state.Unchanged(`SELinux policy for "%s" already absent with specified filetype "%s" and sel_type "%s".`, a.Name, a.FileType, cmp.Or(a.Type, "None")), err
	}
	return plans.Change(plans.OldNew(value.DictOf(a.Name, value.DictOf("sel_type", label[2])), &value.Dict{}),
		program.New(env.Env, "semanage").Step("fcontext", "-d", "-f", a.FileType, "--", a.Name), policyWould, policyDone, a.Name), nil
}

type appliedArgs struct {
	Name      string `arg:"name" doc:"The file or folder."`
	Recursive bool   `arg:"recursive" doc:"Also label what is in the folder."`
}

func contextApplied(ctx context.Context, env state.Env, a appliedArgs) (state.Plan, error) {
	tool := program.New(env.Env, "restorecon", "-F").Flag("-R", a.Recursive)
	listing, err := tool.Ask(ctx, "-n", "-v", "--", a.Name)
	if strings.TrimSpace(listing) == "" {
		return state.Unchanged(`SElinux policies are already applied for filespec "%s"`, a.Name), err
	}
	return plans.Change(value.DictOf(a.Name, strings.ReplaceAll(strings.TrimSpace(listing), "Would relabel ", "")), tool.Step("--", a.Name),
		`SELinux policies are set to be applied to "%s"`, `SELinux policies have been applied to "%s"`, a.Name), nil
}

type portArgs struct {
	Name     string `arg:"name" doc:"The protocol and the port, such as tcp/8080."`
	Type     string `arg:"sel_type" doc:"The type."`
	Protocol string `arg:"protocol" doc:"The protocol, in place of the name's."`
	Port     string `arg:"port" doc:"The port or range, in place of the name's."`
	Range    string `arg:"sel_range" doc:"The MLS range of a new rule."`
}

// types completes the arguments, and returns the types that the policy, or with -C its local part, gives the port.
func (a *portArgs) types(ctx context.Context, env state.Env, flags ...string) (types []string, err error) {
	if a.Protocol == "" || a.Port == "" {
		a.Protocol, a.Port, _ = strings.Cut(a.Name, "/")
	}
	if a.Port == "" {
		return nil, fmt.Errorf("'%s' is not protocol/port", a.Name)
	}
	all, err := selinux.Rows(ctx, env.Env, append([]string{"semanage", "port", "-l", "-n"}, flags...)...)
	for _, row := range all {
		if row[1] == a.Protocol && slices.Contains(row[2:], a.Port) {
			types = append(types, row[0])
		}
	}
	return types, err
}

func portPresent(ctx context.Context, env state.Env, a portArgs) (state.Plan, error) {
	if a.Type == "" {
		return state.Plan{}, errors.New("sel_type is required")
	}
	types, err := a.types(ctx, env)
	verb := "-a"
	if slices.Contains(types, a.Type) {
		return state.Unchanged(`SELinux policy for "%s" already present with specified sel_type "%s", protocol "%s" and port "%s".`, a.Name, a.Type, a.Protocol, a.Port), nil
	} else if len(types) > 0 {
		verb = "-m"
	}
	step := program.New(env.Env, "semanage", "port", verb, "-t", a.Type, "-p", a.Protocol).Option("-r", a.Range).Step("--", a.Port)
	return plans.Change(plans.OldNew(value.ListFrom(types), a.Type), step, policyWould, policyDone, a.Name), err
}

func portAbsent(ctx context.Context, env state.Env, a portArgs) (state.Plan, error) {
	types, err := a.types(ctx, env, "-C")
	if len(types) == 0 || a.Type != "" && !slices.Contains(types, a.Type) {
		return state.Unchanged(`SELinux policy for "%s" already absent with specified sel_type "%s", protocol "%s" and port "%s".`, a.Name, cmp.Or(a.Type, "None"), a.Protocol, a.Port), err
	}
	return plans.Change(plans.OldNew(value.ListFrom(types), nil), program.New(env.Env, "semanage").Step("port", "-d", "-p", a.Protocol, "--", a.Port), policyWould, policyDone, a.Name), nil
}
