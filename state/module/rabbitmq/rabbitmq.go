// Package rabbitmq holds the states that manage RabbitMQ's users, virtual hosts, plugins and policies.
package rabbitmq

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/apps/rabbitmq"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

// Functions returns the rabbitmq_* families.
func Functions() []state.Function {
	return []state.Function{
		plans.Define("rabbitmq_user.present", "Ensures that a user exists, with a password, tags and permissions.", userPresent),
		plans.Define("rabbitmq_user.absent", "Deletes a user.", userAbsent),
		plans.Define("rabbitmq_vhost.present", "Ensures that a virtual host exists.", hostPresent),
		plans.Define("rabbitmq_vhost.absent", "Deletes a virtual host.", hostAbsent),
		plans.Define("rabbitmq_plugin.enabled", "Enables a plugin.", plugin("enable")),
		plans.Define("rabbitmq_plugin.disabled", "Disables a plugin.", plugin("disable")),
		plans.Define("rabbitmq_policy.present", "Sets a policy.", policyPresent),
		plans.Define("rabbitmq_policy.absent", "Deletes a policy.", policyAbsent),
	}
}

type named struct {
	Name string `arg:"name" doc:"The user, virtual host, plugin or policy."`
	rabbitmq.Control
}

func (n named) find(ctx context.Context, env state.Env, column string, command ...string) (*value.Dict, error) {
	all, err := n.List(ctx, env.Env, column, command...)
	return all.Dict(n.Name), cmp.Or(program.CheckNames(n.Name), err)
}

type userArgs struct {
	named
	Password string        `arg:"password" doc:"The user's password."`
	Force    bool          `arg:"force" doc:"Set the password on every run, or remove it if none is given."`
	Tags     value.Value   `arg:"tags" doc:"The user's tags."`
	Perms    []*value.Dict `arg:"perms" doc:"Dicts of a virtual host and its three patterns: configure, write and read."`
}

// withPassword returns rabbitmqctl with the password on its standard input. A user that is to have
// none gets a random one, which is then cleared.
func (a userArgs) withPassword(env state.Env) program.Tool {
	tool := a.Tool(env.Env)
	tool.Stdin = strings.NewReader(cmp.Or(a.Password, rand.Text()) + "\n")
	return tool
}

func (a userArgs) loginSteps(ctx context.Context, env state.Env, exists bool, changes *value.Dict) (steps plans.Steps) {
	if !exists {
		changes.Set("user", plans.OldNew("", a.Name))
		steps = append(steps, a.withPassword(env).Step("add_user", a.Name))
	} else if a.Password != "" {
		if _, err := a.withPassword(env).Read(ctx, "authenticate_user", a.Name); err != nil || a.Force {
			changes.Set("password", plans.OldNew("", "Set password."))
			steps = append(steps, a.withPassword(env).Step("change_password", a.Name))
		}
	} else if a.Force {
		changes.Set("password", plans.OldNew("Removed password.", ""))
	}
	if a.Password == "" && (!exists || a.Force) {
		steps = append(steps, a.Tool(env.Env).Step("clear_password", a.Name))
	}
	return steps
}

func (a userArgs) permissionSteps(ctx context.Context, env state.Env, exists bool, changes *value.Dict) (steps plans.Steps, err error) {
	var held *value.Dict
	if exists && len(a.Perms) > 0 {
		held, err = a.List(ctx, env.Env, "vhost", "list_user_permissions", a.Name)
	}
	granted := &value.Dict{}
	for _, entry := range a.Perms {
		for host, given := range entry.Named() {
			patterns, current := value.Strings(given), held.Dict(host)
			if len(patterns) != 3 {
				return nil, fmt.Errorf("The permissions for %s must be three patterns: configure, write and read", host)
			} else if current == nil || !slices.Equal(patterns, []string{current.Text("configure"), current.Text("write"), current.Text("read")}) {
				granted.Set(host, value.DictOf("configure", patterns[0], "write", patterns[1], "read", patterns[2]))
				changes.Set("perms", value.DictOf("new", granted))
				steps = append(steps, a.Tool(env.Env).With("set_permissions", "-p", host, a.Name).Step(patterns...))
			}
		}
	}
	return steps, err
}

func userPresent(ctx context.Context, env state.Env, a userArgs) (state.Plan, error) {
	if strings.TrimSpace(a.Password) != a.Password || strings.Contains(a.Password, "\n") {
		return state.Plan{}, errors.New("rabbitmqctl cannot read a password with a line break, or with space at either end")
	}
	current, err := a.find(ctx, env, "user", "list_users")
	if err != nil {
		return state.Plan{}, err
	}
	changes := &value.Dict{}
	steps := a.loginSteps(ctx, env, current != nil, changes)
	tags, held := strings.Fields(strings.Join(value.Strings(a.Tags), " ")), value.Strings(current.Get("tags"))
	if a.Tags != nil && len(plans.Missing(tags, held))+len(plans.Missing(held, tags)) > 0 {
		changes.Set("tags", plans.OldNew(value.ListFrom(held), value.ListFrom(tags)))
		steps = append(steps, a.Tool(env.Env).With("set_user_tags", a.Name).Step(tags...))
	}
	more, err := a.permissionSteps(ctx, env, current != nil, changes)
	if changes.Len() == 0 {
		return state.Unchanged("'%s' is already in the desired state.", a.Name), err
	}
	return plans.Change(changes, append(steps, more...).Run, "Configuration for '%s' will change.", "'%s' was configured.", a.Name), err
}

func userAbsent(ctx context.Context, env state.Env, a named) (state.Plan, error) {
	if current, err := a.find(ctx, env, "user", "list_users"); current == nil || err != nil {
		return state.Unchanged("The user '%s' is not present.", a.Name), err
	}
	return plans.Change(value.DictOf("name", plans.OldNew(a.Name, "")), a.Tool(env.Env).Step("delete_user", a.Name),
		"The user '%s' will be removed.", "The user '%s' was removed.", a.Name), nil
}

func hostPresent(ctx context.Context, env state.Env, a named) (state.Plan, error) {
	if current, err := a.find(ctx, env, "name", "list_vhosts"); current != nil || err != nil {
		return state.Unchanged("Virtual Host '%s' already exists.", a.Name), err
	}
	return plans.Change(plans.OldNew("", a.Name), a.Tool(env.Env).Step("add_vhost", a.Name), "Virtual Host '%s' will be created.", "Virtual Host '%s' was created.", a.Name), nil
}

func hostAbsent(ctx context.Context, env state.Env, a named) (state.Plan, error) {
	if current, err := a.find(ctx, env, "name", "list_vhosts"); current == nil || err != nil {
		return state.Unchanged("Virtual Host '%s' is not present.", a.Name), err
	}
	return plans.Change(plans.OldNew(a.Name, ""), a.Tool(env.Env).Step("delete_vhost", a.Name), "Virtual Host '%s' will be removed.", "Virtual Host '%s' was removed.", a.Name), nil
}
