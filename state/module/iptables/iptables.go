// Package iptables holds the states that manage the packet filter.
package iptables

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"natron/internal/apps/iptables"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

// Functions returns the iptables family.
func Functions() []state.Function {
	rule := func(name, doc, command string) state.Function {
		function := plans.Define(name, doc+" Further arguments are the rule's options.", func(ctx context.Context, env state.Env, a ruleArgs) (state.Plan, error) {
			if a.Rules != nil {
				return a.planAll(ctx, env, command)
			}
			return a.plan(ctx, env, command)
		})
		function.PassesOn = true
		return function
	}
	return []state.Function{
		rule("iptables.append", "Adds a rule at the end of a chain.", "-A"),
		rule("iptables.insert", "Adds a rule at a position in a chain.", "-I"),
		rule("iptables.delete", "Deletes a rule.", "-D"),
		plans.Define("iptables.chain_present", "Ensures that a chain exists.", chainPresent),
		plans.Define("iptables.chain_absent", "Empties and deletes a chain.", chainAbsent),
		plans.Define("iptables.set_policy", "Sets the policy of a built-in chain.", setPolicy),
		plans.Define("iptables.flush", "Deletes every rule of a chain or a table.", flush),
	}
}

type named struct {
	Name string `arg:"name" doc:"A name for the state, or the chain that it manages."`
	iptables.Table
}

// changes has Salt's odd key.
func (n named) changes() *value.Dict { return value.DictOf("locale", n.Name) }

type chainArgs struct {
	named
	Chain  string      `arg:"chain" doc:"The chain."`
	SaveTo value.Value `arg:"save" doc:"True saves all rules for the next boot, and a path saves them there."`
}

// saving makes a plan also save the rules, if that is asked for.
func (a chainArgs) saving(ctx context.Context, env state.Env, plan state.Plan) (state.Plan, error) {
	if !value.Truth(a.SaveTo) {
		return plan, nil
	}
	path, isPath := a.SaveTo.(string)
	if !isPath {
		path = a.SavedPath(env.Env)
	}
	if plan.Apply == nil {
		if saved, err := a.IsSaved(ctx, env.Env, path); saved || err != nil {
			return plan, err
		}
		plan = plans.Change(value.DictOf("saved", path), plans.Steps{}.Run, "%s\nThe rules need to be saved", "%s\nSaved the rules", plan.Preview.Comment)
	}
	return state.Plan{Preview: plan.Preview, Apply: func(ctx context.Context) (state.Result, error) {
		result, err := plan.Apply(ctx)
		if err == nil {
			err = a.Save(ctx, env.Env, path)
		}
		return result, err
	}}, nil
}

type ruleArgs struct {
	chainArgs
	Position *int          `arg:"position" doc:"Where to insert the rule: 1 is first and -1 last."`
	Options  *value.Dict   `arg:",extra"`
	Rules    []*value.Dict `arg:"rules" doc:"Several rules, each a dict of this function's arguments."`
}

func (a ruleArgs) plan(ctx context.Context, env state.Env, command string) (state.Plan, error) {
	rule, err := iptables.Build(a.Options)
	if err != nil || a.Chain == "" || len(rule) == 0 {
		return state.Plan{}, cmp.Or(err, errors.New("A chain and a rule need to be specified"))
	}
	present, err := a.Has(ctx, env.Env, a.Chain, rule)
	if err != nil {
		return state.Plan{}, err
	}
	tool := a.Tool(env.Env).With(command, a.Chain)
	if command == "-I" && a.Position != nil {
		tool = tool.With(a.Table.Position(ctx, env.Env, a.Chain, *a.Position))
	}
	settled, would, done := "iptables rule for %[1]s already set for %[2]s (%[3]s)", "iptables rule for %[1]s needs to be set for %[2]s (%[3]s)", "Set iptables rule for %[1]s to: %[3]s for %[2]s"
	switch command {
	case "-A":
		settled, would = "iptables rule for %[1]s already set (%[3]s) for %[2]s", "iptables rule for %[1]s needs to be set (%[3]s) for %[2]s"
	case "-D":
		settled, would, done = "iptables rule for %s already absent for %s (%s)", "iptables rule for %s needs to be deleted for %s (%s)", "Delete iptables rule for %[1]s %[3]s"
	}
	// Salt leaves a gap where there is no position.
	shown := iptables.Show(tool.Flag("", command != "-I" || a.Position == nil).With(rule...).Argv)
	if present != (command == "-D") {
		return a.saving(ctx, env, state.Unchanged(settled, a.Name, a.Family, shown))
	}
	return a.saving(ctx, env, plans.Change(a.changes(), tool.Step(rule...), would, done, a.Name, a.Family, shown))
}

func chainPresent(ctx context.Context, env state.Env, a named) (state.Plan, error) {
	if chains, err := a.Chains(ctx, env.Env); err != nil || chains[a.Name] != nil {
		return state.Unchanged("iptables %s chain is already exist in %s table for %s", a.Name, a.Table.Table, a.Family), err
	}
	return plans.Change(a.changes(), a.Tool(env.Env).Step("-N", a.Name),
		"iptables %s chain in %s table needs to be set for %s", "iptables %s chain in %s table create success for %s", a.Name, a.Table.Table, a.Family), nil
}

func chainAbsent(ctx context.Context, env state.Env, a named) (state.Plan, error) {
	chains, err := a.Chains(ctx, env.Env)
	if chains[a.Name] == nil {
		return state.Unchanged("iptables %s chain is already absent in %s table for %s", a.Name, a.Table.Table, a.Family), err
	} else if chains[a.Name].Policy != "" {
		return state.Plan{}, fmt.Errorf("The chain %s is built in, and cannot be deleted", a.Name)
	}
	tool := a.Tool(env.Env)
	return plans.Change(a.changes(), plans.Steps{tool.Step("-F", a.Name), tool.Step("-X", a.Name)}.Run,
		"iptables %s chain in %s table needs to be removed %s", "iptables %s chain in %s table delete success for %s", a.Name, a.Table.Table, a.Family), nil
}

type policyArgs struct {
	chainArgs
	Policy string `arg:"policy,required" doc:"ACCEPT or DROP."`
}

func setPolicy(ctx context.Context, env state.Env, a policyArgs) (state.Plan, error) {
	chains, err := a.Chains(ctx, env.Env)
	if chains[a.Chain] == nil {
		return state.Plan{}, cmp.Or(err, fmt.Errorf("The table %s has no chain '%s'", a.Table.Table, a.Chain))
	}
	subject := fmt.Sprintf("iptables default policy for chain %s on table %s for %s", a.Chain, a.Table.Table, a.Family)
	if chains[a.Chain].Policy == a.Policy {
		return a.saving(ctx, env, state.Unchanged("%s already set to %s", subject, a.Policy))
	}
	return a.saving(ctx, env, plans.Change(a.changes(), a.Tool(env.Env).Step("-P", a.Chain, a.Policy),
		"%[1]s needs to be set to %[2]s", "Set default policy for %[3]s to %[2]s family %[4]s", subject, a.Policy, a.Chain, a.Family))
}

func flush(ctx context.Context, env state.Env, a chainArgs) (state.Plan, error) {
	chains, err := a.Chains(ctx, env.Env)
	subject := fmt.Sprintf("iptables rules in %s table %s chain %s family", a.Table.Table, a.Chain, a.Family)
	for name, chain := range chains {
		if chain.Rules > 0 && (a.Chain == "" || a.Chain == name) {
			step := a.Tool(env.Env).With("-F").Flag(a.Chain, a.Chain != "").Step()
			return a.saving(ctx, env, plans.Change(a.changes(), step, "%s needs to be flushed", "Flush %s", subject))
		}
	}
	return state.Unchanged("There are no %s", subject), err
}
