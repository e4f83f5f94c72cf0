// Package host has the states for host names and mail aliases.
package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"natron/internal/system/hosts"
	"natron/internal/value"
	"natron/state"
)

// Functions returns the host and alias states.
func Functions() []state.Function {
	return []state.Function{
		state.Define("host.present", "Gives addresses a name in the hosts file.", present),
		state.Define("host.absent", "Takes a name from addresses in the hosts file.", absent),
		state.Define("host.only", "Sets all the names of an address.", only),
		state.Define("alias.present", "Sets a mail alias.", aliasPresent),
		state.Define("alias.absent", "Removes a mail alias.", aliasAbsent),
	}
}

type pairArgs struct {
	Name      string   `arg:"name" doc:"The host name."`
	Addresses []string `arg:"ip,required" doc:"The addresses."`
}

// edit gathers the changes to the hosts file, and how a dry run and a real one word them.
type edit struct {
	hosts.Table
	changes               *value.Dict
	would, done, warnings []string
	err                   error
}

func newEdit(env state.Env) (*edit, error) {
	table, err := hosts.Load(env.Env)
	return &edit{Table: table, changes: value.NewDict(0)}, err
}

func (e *edit) say(would, done string, a ...any) {
	e.would, e.done = append(e.would, fmt.Sprintf(would, a...)), append(e.done, fmt.Sprintf(done, a...))
}

func (e *edit) record(kind, address, text string, err error) {
	value.MergeInto(e.changes, value.DictOf(kind, value.DictOf(address, value.ListOf(text))), true)
	e.err = errors.Join(e.err, err)
}

func (e *edit) plan(env state.Env) (state.Plan, error) {
	preview, done := state.Would(e.changes, "%s", strings.Join(e.would, "\n")), state.Done(e.changes, "%s", strings.Join(e.done, "\n"))
	preview.Warnings, done.Warnings = e.warnings, e.warnings
	if e.changes.Len() == 0 {
		return state.Plan{Preview: done}, e.err
	}
	return state.Change(preview, done, func(context.Context) error { return e.Save(env.Env) }), e.err
}

func present(_ context.Context, env state.Env, a struct {
	pairArgs
	Comment string `arg:"comment" doc:"A comment for the addresses' lines."`
	Clean   bool   `arg:"clean" doc:"Take the name from every other address."`
}) (state.Plan, error) {
	e, err := newEdit(env)
	if err != nil {
		return state.Plan{}, err
	}
	for _, address := range a.Addresses {
		e.addName(address, a.Name, a.Comment)
	}
	for _, other := range e.AddressesOf(a.Name) {
		switch {
		case slices.Contains(a.Addresses, other):
		case a.Clean:
			e.record("removed", other, a.Name, e.Remove(other, a.Name))
			e.say("Host %s (%s) would be removed", "Removed host %s (%s)", a.Name, other)
		default:
			e.warnings = append(e.warnings, fmt.Sprintf("Host %s present for IP address %s. To get rid of this warning, either run this state "+
				"with 'clean' set to True to remove %[1]s from %[2]s, or add %[2]s to the 'ip' argument.", a.Name, other))
		}
	}
	return e.plan(env)
}

func (e *edit) addName(address, name, comment string) {
	comment = strings.TrimSpace(comment)
	newComment := comment != "" && e.Entry(address).Comment != comment
	if !e.Has(address, name) {
		e.record("added", address, name, e.Add(address, name))
		e.say("Host %s (%s) would be added", "Added host %s (%s)", name, address)
	} else if !newComment {
		e.say("Host %s (%s) already present", "Host %s (%s) already present", name, address)
	}
	if newComment {
		e.record("comment_added", address, comment, e.Put(hosts.Entry{Address: address, Names: e.Entry(address).Names, Comment: comment}))
		e.say("Comment for %s (%s) would be added", "Set comment for host %s (%s)", address, comment)
	}
}

func absent(_ context.Context, env state.Env, a pairArgs) (state.Plan, error) {
	e, err := newEdit(env)
	if err != nil {
		return state.Plan{}, err
	}
	for _, address := range a.Addresses {
		if !e.Has(address, a.Name) {
			e.say("Host %s (%s) already absent", "Host %s (%s) already absent", a.Name, address)
			continue
		}
		e.changes.Set("host", a.Name)
		e.err = errors.Join(e.err, e.Remove(address, a.Name))
		e.say("Host %s (%s) needs to be removed", "Removed host %s (%s)", a.Name, address)
	}
	return e.plan(env)
}

func only(_ context.Context, env state.Env, a struct {
	Address string   `arg:"name" doc:"The address."`
	Names   []string `arg:"hostnames,required" doc:"All of its names."`
}) (state.Plan, error) {
	e, err := newEdit(env)
	if err != nil {
		return state.Plan{}, err
	}
	entry := e.Entry(a.Address)
	before := strings.Join(entry.Names, " ")
	entry.Names = strings.Fields(strings.Join(a.Names, " "))
	after := strings.Join(entry.Names, " ")
	if before == after {
		return state.Unchanged(`IP address %s already set to "%s"`, a.Address, after), nil
	}
	e.changes.Set(a.Address, value.DictOf("old", before, "new", after))
	e.err = e.Put(entry)
	e.say(`Would change %s from "%s" to "%s"`, `successfully changed %s from "%s" to "%s"`, a.Address, before, after)
	return e.plan(env)
}

func aliasPresent(_ context.Context, env state.Env, a struct {
	Name    string   `arg:"name" doc:"The alias."`
	Targets []string `arg:"target,required" doc:"Where its mail goes."`
}) (state.Plan, error) {
	aliases, err := hosts.LoadAliases(env.Env)
	if err != nil {
		return state.Plan{}, err
	}
	target := strings.Join(a.Targets, ", ")
	if current, _ := aliases.Target(a.Name); current == target {
		return state.Unchanged("Alias %s already present", a.Name), nil
	}
	changes := value.DictOf("alias", a.Name)
	return state.Change(state.Would(changes, "Alias %s -> %s is set to be added", a.Name, target), state.Done(changes, "Set email alias %s -> %s", a.Name, target),
		func(ctx context.Context) error { return aliases.Commit(ctx, env.Env) }), aliases.Set(a.Name, target)
}

func aliasAbsent(_ context.Context, env state.Env, a struct {
	Name string `arg:"name" doc:"The alias."`
}) (state.Plan, error) {
	aliases, err := hosts.LoadAliases(env.Env)
	if err != nil {
		return state.Plan{}, err
	}
	if _, exists := aliases.Target(a.Name); !exists {
		return state.Unchanged("Alias %s already absent", a.Name), nil
	}
	changes := value.DictOf("alias", a.Name)
	return state.Change(state.Would(changes, "Alias %s is set to be removed", a.Name), state.Done(changes, "Removed alias %s", a.Name),
		func(ctx context.Context) error { return aliases.Commit(ctx, env.Env) }), aliases.Set(a.Name, "")
}
