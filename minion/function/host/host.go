// Package host has the functions for host names and mail aliases.
package host

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/system/hosts"
	"natron/internal/value"
)

// Functions returns the hosts and aliases functions.
func Functions() []job.Function {
	return []job.Function{
		job.Query("hosts.list_hosts", "Returns the hosts file's addresses and names.", readHosts(listHosts)),
		job.Query("hosts.get_ip", "Returns a name's first address, or ''.", readHosts(addressOf)),
		job.Query("hosts.get_alias", "Returns an address's names.", readHosts(func(t hosts.Table, a addressArgs) value.Value {
			return value.ListFrom(t.Entry(a.Address).Names)
		})),
		job.Query("hosts.has_pair", "Reports whether an address has a name.", readHosts(hasPair)),
		editHosts("add_host", "Gives an address another name.", func(t hosts.Table, a pairArgs) error { return t.Add(a.Address, a.Name) }),
		editHosts("rm_host", "Takes a name from an address.", func(t hosts.Table, a pairArgs) error { return t.Remove(a.Address, a.Name) }),
		editHosts("set_host", "Sets all the names of an address.", func(t hosts.Table, a pairArgs) error {
			return t.Put(hosts.Entry{Address: a.Address, Names: strings.Fields(a.Name), Comment: cmp.Or(a.Comment, t.Entry(a.Address).Comment)})
		}),
		job.Define("hosts.set_comment", "Sets the comment of an address, and reports whether the file has it.", setComment),
		job.Query("aliases.list_aliases", "Returns the mail aliases.", readAliases(func(targets *value.Dict, _ job.NoArgs) value.Value { return targets })),
		job.Query("aliases.get_target", "Returns an alias's target, or ''.", readAliases(func(targets *value.Dict, a aliasArgs) value.Value {
			return targets.Text(a.Alias)
		})),
		job.Query("aliases.has_target", "Reports whether an alias has a target.", readAliases(func(targets *value.Dict, a targetArgs) value.Value {
			return targets.Text(a.Alias) == strings.Join(a.Targets, ", ")
		})),
		job.Define("aliases.set_target", "Sets a mail alias.", setAlias),
		job.Define("aliases.rm_alias", "Removes a mail alias.", func(ctx context.Context, env *job.Env, a aliasArgs) (value.Value, error) {
			return setAlias(ctx, env, targetArgs{aliasArgs: a})
		}),
	}
}

type addressArgs struct {
	Address string `arg:"ip,required" doc:"The address."`
}

type pairArgs struct {
	addressArgs
	Name    string `arg:"alias,required" doc:"The host name."`
	Comment string `arg:"comment" doc:"A comment for the line, for hosts.set_host."`
}

func readHosts[T any](read func(hosts.Table, T) value.Value) func(context.Context, *job.Env, T) (value.Value, error) {
	return func(_ context.Context, env *job.Env, a T) (value.Value, error) {
		table, err := hosts.Load(env)
		if err != nil {
			return nil, err
		}
		return read(table, a), nil
	}
}

func editHosts(name, doc string, edit func(hosts.Table, pairArgs) error) job.Function {
	return job.Define("hosts."+name, doc, func(_ context.Context, env *job.Env, a pairArgs) (value.Value, error) {
		table, err := hosts.Load(env)
		if err == nil {
			err = edit(table, a)
		}
		if err != nil {
			return nil, err
		}
		return true, table.Save(env)
	})
}

func listHosts(table hosts.Table, _ job.NoArgs) value.Value {
	all := value.NewDict(0)
	for _, entry := range table.Entries() {
		if all.Set(entry.Address, value.DictOf("aliases", value.ListFrom(entry.Names))); entry.Comment != "" {
			all.Dict(entry.Address).Set("comment", entry.Comment)
		}
	}
	return all
}

func hasPair(table hosts.Table, a struct {
	addressArgs
	Names []string `arg:"alias,required" doc:"The host name, or a list that it must have all of."`
}) value.Value {
	return !slices.ContainsFunc(a.Names, func(name string) bool { return !table.Has(a.Address, name) })
}

func addressOf(table hosts.Table, a struct {
	Name string `arg:"host,required" doc:"The host name."`
}) value.Value {
	return append(table.AddressesOf(a.Name), "")[0]
}

func setComment(_ context.Context, env *job.Env, a struct {
	addressArgs
	Comment string `arg:"comment,required" doc:"The comment."`
}) (value.Value, error) {
	table, err := hosts.Load(env)
	if err != nil {
		return nil, err
	}
	entry := table.Entry(a.Address)
	entry.Comment = a.Comment
	if len(entry.Names) == 0 {
		return false, nil
	} else if err := table.Put(entry); err != nil {
		return nil, err
	}
	return true, table.Save(env)
}

type aliasArgs struct {
	Alias string `arg:"alias,required" doc:"The alias."`
}

type targetArgs struct {
	aliasArgs
	Targets []string `arg:"target,required" doc:"Where its mail goes."`
}

func readAliases[T any](read func(*value.Dict, T) value.Value) func(context.Context, *job.Env, T) (value.Value, error) {
	return func(_ context.Context, env *job.Env, a T) (value.Value, error) {
		aliases, err := hosts.LoadAliases(env)
		if err != nil {
			return nil, err
		}
		return read(aliases.Targets(), a), nil
	}
}

func setAlias(ctx context.Context, env *job.Env, a targetArgs) (value.Value, error) {
	aliases, err := hosts.LoadAliases(env)
	if err == nil {
		err = aliases.Set(a.Alias, strings.Join(a.Targets, ", "))
	}
	if err != nil {
		return nil, err
	}
	return true, aliases.Commit(ctx, env)
}
