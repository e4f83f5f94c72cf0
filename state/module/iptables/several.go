package iptables

import (
	"context"
	"strings"

	"natron/internal/args"
	"natron/internal/value"
	"natron/state"
)

// planAll plans each of several rules. A real run plans each again, after the one before is in place.
func (a ruleArgs) planAll(ctx context.Context, env state.Env, command string) (state.Plan, error) {
	rules := make([]ruleArgs, len(a.Rules))
	for i, given := range a.Rules {
		defaults := value.DictOf("name", a.Name, "table", a.Table.Table, "family", a.Family)
		defaults.Update(given.Without("rules"))
		if _, err := args.SpecOf[ruleArgs]()().Decode(args.Call{Keywords: defaults}, &rules[i]); err != nil {
			return state.Plan{}, err
		}
	}
	gather := func(ctx context.Context, outcome func(state.Plan) (state.Result, error)) (state.Result, error) {
		all, names, comments := state.Done(&value.Dict{}, ""), &value.List{}, []string{}
		for _, rule := range rules {
			plan, err := rule.plan(ctx, env, command)
			var result state.Result
			if err == nil {
				result, err = outcome(plan)
			}
			if err != nil {
				return all, err
			} else if comments = append(comments, result.Comment); result.Changes.Len() > 0 {
				names.Append(rule.Name)
				all.Changes.Set("locale", names)
				all.Status = result.Status
			}
		}
		all.Comment = strings.Join(comments, "\n")
		return all, nil
	}
	preview, err := gather(ctx, func(plan state.Plan) (state.Result, error) { return plan.Preview, nil })
	plan := state.Plan{Preview: preview}
	if err != nil {
		return state.Plan{}, err
	} else if preview.Status == state.Pending {
		plan.Apply = func(ctx context.Context) (state.Result, error) {
			return gather(ctx, func(plan state.Plan) (state.Result, error) { return plan.Run(ctx) })
		}
	}
	return a.saving(ctx, env, plan)
}
