// Package iptables holds the execution functions for the packet filter, which exist only where iptables does.
package iptables

import (
	"cmp"
	"context"
	"errors"

	"natron/internal/apps/iptables"
	"natron/internal/apps/program"
	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
)

// Functions returns the iptables family.
func Functions() []job.Function {
	return job.Where(program.Installed("iptables"),
		job.Query("iptables.check", "Reports whether a chain has a rule.", check),
		job.Query("iptables.check_chain", "Reports whether a chain exists.", checkChain),
		job.Query("iptables.get_policy", "Returns a chain's policy.", getPolicy),
		job.Define("iptables.append", "Adds a rule at the end of a chain.", change("-A")),
		job.Define("iptables.set_policy", "Sets a chain's policy.", change("-P")),
		job.Define("iptables.new_chain", "Creates a chain.", change("-N")),
		job.Define("iptables.delete_chain", "Deletes an empty chain.", change("-X")),
		job.Define("iptables.flush", "Deletes every rule of a chain or a table.", change("-F")),
		job.Define("iptables.save", "Saves the rules for the next boot.", save),
	)
}

type ruleArgs struct {
	iptables.Table
	Chain string `arg:"chain" doc:"The chain."`
	Rule  string `arg:"rule|policy" doc:"The rule as on a command line, or the policy."`
}

func check(ctx context.Context, env *job.Env, a ruleArgs) (value.Value, error) {
	rule, err := process.Split(a.Rule)
	if err != nil {
		return nil, err
	}
	return a.Has(ctx, env, a.Chain, rule)
}

func checkChain(ctx context.Context, env *job.Env, a ruleArgs) (value.Value, error) {
	chains, err := a.Chains(ctx, env)
	return chains[a.Chain] != nil, err
}

func getPolicy(ctx context.Context, env *job.Env, a ruleArgs) (value.Value, error) {
	chains, err := a.Chains(ctx, env)
	if chains[a.Chain] == nil {
		return nil, err
	}
	return chains[a.Chain].Policy, nil
}

func change(command string) func(context.Context, *job.Env, ruleArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a ruleArgs) (value.Value, error) {
		rule, err := process.Split(a.Rule)
		if err != nil {
			return nil, err
		} else if a.Chain == "" && command != "-F" {
			return nil, errors.New("Chain needs to be specified")
		}
		return true, a.Tool(env).With(command).Flag(a.Chain, a.Chain != "").Do(ctx, rule...)
	}
}

type saveArgs struct {
	Path string `arg:"filename" doc:"The file, if not the system's."`
	iptables.Table
}

func save(ctx context.Context, env *job.Env, a saveArgs) (value.Value, error) {
	return true, a.Save(ctx, env, cmp.Or(a.Path, a.SavedPath(env)))
}
