// Package function gathers the execution functions, which live in one folder for each family.
package function

import (
	"context"
	"slices"
	"sync"

	"natron/internal/job"
)

func groups() []func() [][]job.Function {
	return []func() [][]job.Function{coreFamilies, stateFamilies, dataFamilies, fileFamilies, systemFamilies, appFamilies}
}

// Builtin returns every execution function of a minion.
func Builtin() job.Table {
	var families [][]job.Function
	for _, group := range groups() {
		families = append(families, group()...)
	}
	return job.NewTable(families...)
}

// OnDemand is Builtin for a program that may use few functions. It sets a group of families up only
// when the earlier groups lack a name. The caller may bring more families.
func OnDemand(more ...func() []job.Function) job.Functions {
	var tables onDemand
	for _, group := range groups() {
		tables = append(tables, sync.OnceValue(func() job.Table { return job.NewTable(group()...) }))
	}
	for _, family := range more {
		tables = append(tables, sync.OnceValue(func() job.Table { return job.NewTable(family()) }))
	}
	return tables
}

type onDemand []func() job.Table

func (tables onDemand) Lookup(ctx context.Context, env *job.Env, name string) (*job.Function, error) {
	for _, table := range tables {
		if table()[name] != nil {
			return table().Lookup(ctx, env, name)
		}
	}
	return nil, &job.UnavailableError{Name: name}
}

func (tables onDemand) Names(ctx context.Context, env *job.Env) (names []string) {
	for _, table := range tables {
		names = append(names, table().Names(ctx, env)...)
	}
	slices.Sort(names)
	return names
}
