// Package iptables holds the execution functions for the packet filter, which exist only where iptables does.
package iptables

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"natron/internal/apps/iptables"
	"natron/internal/apps/program"
	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
)

// Functions returns the iptables family.
func Functions() []job.Function {
	return job.Where(program.Installed("iptables"),
		job.Query("iptables.check", "Reports whether a chain has a rule.", check).Ordered("table", "chain", "rule", "family"),
		job.Query("iptables.check_chain", "Reports whether a chain exists.", checkChain).Ordered("table", "chain", "family"),
		job.Query("iptables.get_policy", "Returns a chain's policy.", getPolicy).Ordered("table", "chain", "family"),
		job.Query("iptables.get_rules", "Describes the chains and rules of every table.", getRules),
		job.Query("iptables.get_saved_rules", "Describes the chains and rules that are saved for the next boot.", getSavedRules),
		job.Query("iptables.get_saved_policy", "Returns a chain's saved policy.", getSavedPolicy),
		job.Query("iptables.version", "Returns the version of iptables.", version),
		job.Query("iptables.build_rule", "Returns the options of a rule, or its whole command line, from keywords as the states take them.", build).Ordered("table", "chain", "command", "position", "full", "family"),
		job.Define("iptables.append", "Adds a rule at the end of a chain, or returns False if it is there.", add).Ordered("table", "chain", "rule", "family"),
		job.Define("iptables.insert", "Adds a rule at a position, or returns False if it is there.", insert).Ordered("table", "chain", "position", "rule", "family"),
		job.Define("iptables.delete", "Deletes a rule, or the one at a position.", remove).Ordered("table", "chain", "position", "rule", "family"),
		job.Define("iptables.set_policy", "Sets a chain's policy.", change("-P", "")).Ordered("table", "chain", "policy", "family"),
		job.Define("iptables.new_chain", "Creates a chain.", change("-N", true)).Ordered("table", "chain", "family"),
		job.Define("iptables.delete_chain", "Deletes an empty chain.", change("-X", true)).Ordered("table", "chain", "family"),
		job.Define("iptables.flush", "Deletes every rule of a chain or a table.", change("-F", "")).Ordered("table", "chain", "family"),
		job.Define("iptables.save", "Saves the rules for the next boot.", save).Ordered("filename", "family"),
	)
}

type ruleArgs struct {
	iptables.Table
	Chain string `arg:"chain" doc:"The chain."`
	Rule  string `arg:"rule|policy" doc:"The rule as on a command line, or the policy."`
}

func check(ctx context.Context, env *job.Env, a ruleArgs) (value.Value, error) {
	rule, err := process.Split(a.Rule)
	if err != nil || len(rule) == 0 {
		return nil, cmp.Or(err, errors.New("Rule needs to be specified"))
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

func (a ruleArgs) run(ctx context.Context, env *job.Env, command string, position ...string) error {
	rule, err := process.Split(a.Rule)
	if err != nil {
		return err
	} else if a.Chain == "" && command != "-F" {
		return errors.New("Chain needs to be specified")
	}
	return a.Tool(env).With(command).Flag(a.Chain, a.Chain != "").With(position...).Do(ctx, rule...)
}

// change returns a function that runs a command, and then returns what Salt's does.
func change(command string, success value.Value) func(context.Context, *job.Env, ruleArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a ruleArgs) (value.Value, error) {
		return success, a.run(ctx, env, command)
	}
}

func add(ctx context.Context, env *job.Env, a ruleArgs) (value.Value, error) {
	if present, err := check(ctx, env, a); err != nil || present == true {
		return false, err
	}
	return true, a.run(ctx, env, "-A")
}

type positionArgs struct {
	iptables.Table
	Chain    string `arg:"chain" doc:"The chain."`
	Position int    `arg:"position" doc:"The rule's number: 1 is first."`
	Rule     string `arg:"rule" doc:"The rule as on a command line."`
}

func insert(ctx context.Context, env *job.Env, a positionArgs) (value.Value, error) {
	rule := ruleArgs{a.Table, a.Chain, a.Rule}
	if present, err := check(ctx, env, rule); err != nil || present == true {
		return false, err
	} else if a.Position == 0 {
		return nil, errors.New("Position needs to be specified or use append (-A)")
	}
	return "", rule.run(ctx, env, "-I", a.Table.Position(ctx, env, a.Chain, a.Position))
}

func remove(ctx context.Context, env *job.Env, a positionArgs) (value.Value, error) {
	if (a.Position == 0) == (a.Rule == "") {
		return nil, errors.New("Specify a position or a rule, not both")
	}
	return "", ruleArgs{a.Table, a.Chain, cmp.Or(a.Rule, strconv.Itoa(a.Position))}.run(ctx, env, "-D")
}

func version(ctx context.Context, env *job.Env, a familyArgs) (value.Value, error) {
	line, err := a.table().Tool(env).Read(ctx, "--version")
	return append(strings.Fields(line), "", "")[1], err
}

func build(_ context.Context, env *job.Env, a struct {
	iptables.Table
	Chain    string      `arg:"chain" doc:"The chain."`
	Command  string      `arg:"command" doc:"Such as A or insert."`
	Position string      `arg:"position" doc:"The rule's number."`
	Full     bool        `arg:"full" doc:"Return the whole command line."`
	Options  *value.Dict `arg:",extra"`
}) (value.Value, error) {
	rule, err := iptables.Build(a.Options)
	if err != nil || !a.Full {
		return iptables.Show(rule), err
	} else if a.Chain == "" || a.Command == "" {
		return nil, errors.New("A chain and a command need to be specified")
	}
	return iptables.Show(a.Tool(env).With("--"[:min(2, len(a.Command))]+a.Command, a.Chain, a.Position).With(rule...).Argv), nil
}

type saveArgs struct {
	Path string `arg:"filename" doc:"The file, if not the system's."`
	iptables.Table
}

func save(ctx context.Context, env *job.Env, a saveArgs) (value.Value, error) {
	path := cmp.Or(a.Path, a.SavedPath(env))
	return `Wrote 1 lines to "` + path + `"`, a.Save(ctx, env, path)
}
