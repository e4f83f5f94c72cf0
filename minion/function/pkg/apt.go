package pkg

import (
	"context"
	"maps"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/packages"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state/source"
)

// managedBy returns the test of whether the package manager is apt, or is not.
func managedBy(apt bool) func(context.Context, *job.Env) bool {
	return func(_ context.Context, env *job.Env) bool {
		manager, err := packages.For(env)
		return err == nil && manager.IsApt() == apt
	}
}

func aptOnly() []job.Function {
	return job.Where(managedBy(true),
		job.Query("pkg.show", "Describes each version of some packages that apt knows.", with(show)),
		job.Query("pkg.get_selections", "Lists the packages that dpkg is to install, hold, deinstall or purge (apt).", with(getSelections)),
		job.Define("pkg.set_selections", "Sets what dpkg is to do with packages, and returns what changed (apt).", with(setSelections)),
	)
}

func show(ctx context.Context, m machine, a struct {
	namesArgs
	Filter  args.CommaList `arg:"filter" doc:"The only fields to return."`
	Refresh bool           `arg:"refresh" doc:"Refresh the indexes first."`
}) (value.Value, error) {
	all := &value.Dict{}
	if err := m.refreshIf(ctx, a.Refresh, packages.Options{}); err != nil || len(a.Names) == 0 {
		return all, err
	}
	result, err := process.Command{Argv: append([]string{"apt-cache", "show", "--"}, a.names()...)}.Run(ctx, m.env)
	for stanza := range strings.SplitSeq(result.Stdout, "\n\n") {
		fields, shown := &value.Dict{}, &value.Dict{}
		for line := range strings.Lines(stanza) {
			if key, text, found := strings.Cut(line, ":"); found && line[0] != ' ' {
				fields.Set(key, strings.TrimSpace(text))
			}
		}
		for key, text := range fields.Without("Package", "Version").Named() {
			if a.Filter == nil || slices.ContainsFunc(a.Filter, func(wanted string) bool { return strings.EqualFold(wanted, key) }) {
				shown.Set(key, text)
			}
		}
		if fields.Has("Version") {
			value.MergeInto(all, value.DictOf(fields.Get("Package"), value.DictOf(fields.Get("Version"), shown)), false)
		}
	}
	return all, err
}

func getSelections(ctx context.Context, m machine, a struct {
	Pattern string `arg:"pattern" default:"*" doc:"A glob for the packages."`
	Wish    string `arg:"state" doc:"The only state to list."`
}) (value.Value, error) {
	wishes, err := m.Selections(ctx, a.Pattern)
	names := map[string][]string{}
	for name := range wishes.Named() {
		names[wishes.Text(name)] = append(names[wishes.Text(name)], name)
	}
	if a.Wish != "" {
		names = map[string][]string{a.Wish: names[a.Wish]}
	}
	byWish := &value.Dict{}
	for _, wish := range slices.Sorted(maps.Keys(names)) {
		byWish.Set(wish, value.ListFrom(slices.Sorted(slices.Values(names[wish]))))
	}
	return byWish, err
}

type selectionArgs struct {
	Path      string           `arg:"path" doc:"The source of a file as dpkg --get-selections writes it."`
	Selection *value.Dict      `arg:"selection" doc:"The packages for each of install, hold, deinstall and purge."`
	_         args.Unsupported `arg:"clear"`
	Saltenv   string           `arg:"saltenv" doc:"The environment of a salt:// URL."`
}

func (a selectionArgs) wishes(ctx context.Context, env *job.Env) (*value.Dict, error) {
	var text string
	var err error
	if a.Path != "" {
		text, err = source.ReadText(ctx, source.WithSaltenv(env, a.Saltenv), a.Path, "", nil)
	}
	wishes := packages.ParseSelections(text)
	for wish, names := range a.Selection.Named() {
		for _, name := range value.Strings(names) {
			wishes.Set(name, wish)
		}
	}
	return wishes, err
}

func setSelections(ctx context.Context, m machine, a selectionArgs) (value.Value, error) {
	wishes, err := a.wishes(ctx, m.env)
	if err != nil {
		return nil, err
	}
	current, err := m.Selections(ctx, "*")
	if err != nil {
		return nil, err
	}
	changes := &value.Dict{}
	for name, wish := range wishes.Named() {
		if current.Get(name) != wish {
			changes.Set(name, value.DictOf("old", current.Get(name), "new", wish))
		}
	}
	return changes, m.SetSelections(ctx, wishes)
}
