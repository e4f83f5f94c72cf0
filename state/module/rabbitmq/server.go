package rabbitmq

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

func plugin(verb string) func(context.Context, state.Env, named) (state.Plan, error) {
	return func(ctx context.Context, env state.Env, a named) (state.Plan, error) {
		tool := program.New(env.Env, "rabbitmq-plugins", "-q").As(a.RunAs)
		listing, err := tool.Ask(ctx, "list", "--minimal", "--implicitly-enabled")
		if err = cmp.Or(program.CheckNames(a.Name), err); err != nil || slices.Contains(strings.Fields(listing), a.Name) == (verb == "enable") {
			return state.Unchanged("Plugin '%s' is already %sd.", a.Name, verb), err
		}
		changes := plans.OldNew("", a.Name)
		if verb == "disable" {
			changes = plans.OldNew(a.Name, "")
		}
		return plans.Change(changes, tool.Step(verb, a.Name), "Plugin '%s' is set to be %sd.", "Plugin '%s' was %sd.", a.Name, verb), nil
	}
}

type policyName struct {
	named
	Host string `arg:"vhost" default:"/" doc:"The virtual host."`
}

func (a policyName) current(ctx context.Context, env state.Env) (*value.Dict, error) {
	return a.find(ctx, env, "name", "list_policies", "-p", a.Host)
}

// asData reads JSON text, and passes anything else through.
func asData(definition value.Value) (value.Value, error) {
	if text, ok := definition.(string); ok {
		return value.ParseJSON([]byte(text))
	}
	return definition, nil
}

func policyPresent(ctx context.Context, env state.Env, a struct {
	policyName
	Pattern    string      `arg:"pattern,required" doc:"A regular expression for the names that it covers."`
	Definition value.Value `arg:"definition,required" doc:"Its settings, as JSON or a dict."`
	Priority   int         `arg:"priority" doc:"Its priority."`
	ApplyTo    string      `arg:"apply_to" doc:"queues, exchanges or all."`
}) (state.Plan, error) {
	definition, err := asData(a.Definition)
	text, unwritable := value.JSON(definition, value.JSONOptions{})
	if err = cmp.Or(err, unwritable); err != nil {
		return state.Plan{}, fmt.Errorf("The definition is not JSON: %w", err)
	}
	current, err := a.current(ctx, env)
	held, _ := asData(current.Get("definition"))
	changes, verb, scope := plans.OldNew(&value.Dict{}, a.Name), "created", cmp.Or(a.ApplyTo, current.Text("apply-to"))
	if current != nil {
		if current.Text("pattern") == a.Pattern && value.Equal(held, definition) && current.Text("priority") == strconv.Itoa(a.Priority) && current.Text("apply-to") == scope {
			return state.Unchanged("Policy %s %s is already present", a.Host, a.Name), err
		}
		changes, verb = plans.OldNew(current, value.DictOf("pattern", a.Pattern, "definition", definition, "priority", a.Priority)), "updated"
	}
	tool := a.Tool(env.Env).With("set_policy", "-p", a.Host, "--priority="+strconv.Itoa(a.Priority)).Option("--apply-to", scope)
	return plans.Change(changes, tool.Step("--", a.Name, a.Pattern, text), "Policy %s %s is set to be %s", "Policy %s %s was %s", a.Host, a.Name, verb), err
}

func policyAbsent(ctx context.Context, env state.Env, a policyName) (state.Plan, error) {
	if current, err := a.current(ctx, env); current == nil || err != nil {
		return state.Unchanged("Policy '%s %s' is not present.", a.Host, a.Name), err
	}
	return plans.Change(plans.OldNew(a.Name, ""), a.Tool(env.Env).Step("clear_policy", "-p", a.Host, a.Name), "Policy '%s %s' will be removed.", "Deleted", a.Host, a.Name), nil
}
