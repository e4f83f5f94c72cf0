package top

import (
	"cmp"
	"context"
	"slices"

	"natron/internal/job"
)

// Rules returns the rules of the state tree's top files, merged by top_file_merging_strategy.
func Rules(ctx context.Context, env *job.Env) ([]*Rule, error) {
	envs, err := searched(ctx, env)
	if err != nil {
		return nil, err
	}
	files := map[string][]*Rule{}
	for _, saltenv := range envs {
		if files[saltenv], err = Read(ctx, env, saltenv); err != nil {
			return nil, err
		}
	}
	strategy := env.Config.Text("top_file_merging_strategy")
	var rules []*Rule
	if strategy != "same" && strategy != "merge_all" {
		rules = slices.Clone(files["base"])
	}
	for _, saltenv := range envs {
		switch own := files[saltenv]; {
		case strategy == "merge_all":
			rules = append(rules, own...)
		case strategy == "same" && len(own) == 0:
			rules = append(rules, section(files[cmp.Or(env.Config.Text("default_top"), "base")], saltenv)...)
		case len(section(rules, saltenv)) == 0:
			rules = append(rules, section(own, saltenv)...)
		}
	}
	return Combine(rules, strategy == "merge_all"), nil
}

// searched returns the environments whose top files count.
func searched(ctx context.Context, env *job.Env) ([]string, error) {
	if only := cmp.Or(env.Config.Text("saltenv"), env.Config.Text("state_top_saltenv")); only != "" {
		return []string{only}, nil
	}
	served, err := env.Files.Envs(ctx)
	if order := env.Config.Strings("env_order"); len(order) > 0 {
		return slices.DeleteFunc(order, func(name string) bool { return !slices.Contains(served, name) }), err
	}
	return BaseFirst(served), err
}

// BaseFirst returns the environments in the order in which their top files are read.
func BaseFirst(envs []string) []string {
	return append([]string{"base"}, slices.DeleteFunc(slices.Clone(envs), func(name string) bool { return name == "base" })...)
}

func section(rules []*Rule, saltenv string) []*Rule {
	return slices.DeleteFunc(slices.Clone(rules), func(rule *Rule) bool { return rule.Env != saltenv })
}

// Combine groups rules by environment. A later rule for the same target takes the place of the
// earlier one, or with join is added to it.
func Combine(rules []*Rule, join bool) []*Rule {
	places, rank := map[[2]string]int{}, map[string]int{}
	var combined []*Rule
	for _, rule := range rules {
		if _, known := rank[rule.Env]; !known {
			rank[rule.Env] = len(rank)
		}
		key := [2]string{rule.Env, rule.Target}
		switch i, known := places[key]; {
		case !known:
			places[key] = len(combined)
			combined = append(combined, rule)
		case join:
			combined[i].join(rule)
		default:
			combined[i] = rule
		}
	}
	slices.SortStableFunc(combined, func(a, b *Rule) int { return rank[a.Env] - rank[b.Env] })
	return combined
}

func (r *Rule) join(other *Rule) {
	r.Kind = cmp.Or(other.Kind, r.Kind)
	for _, item := range other.Items {
		if item.Rule != nil || !slices.ContainsFunc(r.Items, item.same) {
			r.Items = append(r.Items, item)
		}
	}
}

func (i Item) same(other Item) bool { return i.Env == other.Env && i.SLS == other.SLS }
