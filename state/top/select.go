package top

import (
	"context"
	"slices"

	"natron/internal/job"
	"natron/internal/value"
)

// Selection is the SLS that a minion gets, by environment and in order.
type Selection []Section

// Section is one environment of a Selection.
type Section struct {
	Env   string
	Items []Item
}

// Named returns the selection of these SLS.
func Named(saltenv string, names []string) Selection {
	section := Section{Env: saltenv}
	for _, name := range names {
		section.Items = append(section.Items, Item{Env: saltenv, SLS: name})
	}
	return Selection{section}
}

// Value returns the selection as state.show_top prints it.
func (s Selection) Value() *value.Dict {
	shown := value.NewDict(len(s))
	for _, section := range s {
		names := value.ListOf()
		for _, item := range section.Items {
			names.Append(item.SLS)
		}
		shown.Set(section.Env, names)
	}
	return shown
}

func (s *Selection) section(saltenv string) *Section {
	i := slices.IndexFunc(*s, func(section Section) bool { return section.Env == saltenv })
	if i < 0 {
		i, *s = len(*s), append(*s, Section{Env: saltenv})
	}
	return &(*s)[i]
}

// Match returns what the rules assign to the job's minion, in one environment or, for "", in all.
func Match(ctx context.Context, env *job.Env, rules []*Rule, only string) (Selection, error) {
	var selection Selection
	for _, rule := range rules {
		if only != "" && rule.Env != only {
			continue
		}
		if err := selection.apply(ctx, env, rule); err != nil {
			return nil, err
		}
	}
	return selection, nil
}

func (s *Selection) apply(ctx context.Context, env *job.Env, rule *Rule) error {
	if matches, err := rule.Matches(ctx, env); !matches {
		return err
	}
	s.section(rule.Env)
	for _, item := range rule.Items {
		if err := s.add(ctx, env, rule, item); err != nil {
			return err
		}
	}
	return nil
}

func (s *Selection) add(ctx context.Context, env *job.Env, rule *Rule, item Item) error {
	if item.Rule != nil {
		return s.apply(ctx, env, item.Rule)
	}
	if item.Env != rule.Env {
		if envs, err := env.Files.Envs(ctx); !slices.Contains(envs, item.Env) {
			return err
		}
	}
	section := s.section(item.Env)
	section.Items = append(section.Items, item)
	return nil
}

// Select returns a highstate's SLS: those of the top files, and those that master_tops adds.
func Select(ctx context.Context, env *job.Env) (Selection, error) {
	rules, err := Rules(ctx, env)
	if err != nil {
		return nil, err
	}
	selection, err := Match(ctx, env, rules, env.Config.Text("saltenv"))
	if err != nil {
		return nil, err
	}
	external, err := env.Site.Tops(ctx)
	for saltenv, names := range external.Named() {
		section := selection.section(saltenv)
		first, second := section.Items, Named(saltenv, value.Strings(names))[0].Items
		if env.Config.Bool("master_tops_first") {
			first, second = second, first
		}
		section.Items = append(first, slices.DeleteFunc(second, func(item Item) bool { return slices.ContainsFunc(first, item.same) })...)
	}
	return selection, err
}
