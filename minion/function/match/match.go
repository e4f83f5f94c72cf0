// Package match holds the match functions, which test this minion against a target.
package match

import (
	"context"

	"natron/internal/job"
	"natron/internal/value"
)

// Functions returns the family.
func Functions() []job.Function {
	functions := []job.Function{
		job.Query("match.filter_by", "Returns the value of the first target in a dict that matches.", filterBy),
		job.Query("match.search_by", "Returns the keys of a dict whose lists of targets match.", searchBy),
		job.Query("match.ifelse", "Returns the value after the first condition that holds, or else the last value.", ifElse),
	}
	for _, kind := range []string{"glob", "pcre", "list", "compound", "ipcidr"} {
		functions = append(functions, job.Query("match."+kind, "Says whether the minion matches a "+kind+" target.",
			func(ctx context.Context, env *job.Env, a targetArgs) (value.Value, error) {
				return selector{Kind: kind, MinionID: a.MinionID}.matches(ctx, env, a.Target, ":")
			}))
	}
	for _, kind := range []string{"grain", "grain_pcre", "pillar", "pillar_pcre"} {
		functions = append(functions, job.Query("match."+kind, "Says whether the minion matches a "+kind+" target.",
			func(ctx context.Context, env *job.Env, a dataTargetArgs) (value.Value, error) {
				return selector{Kind: kind}.matches(ctx, env, a.Target, a.Delimiter)
			}))
	}
	return functions
}

type targetArgs struct {
	Target   value.Value `arg:"tgt,required" doc:"The target."`
	MinionID string      `arg:"minion_id" doc:"An id to test instead of this minion's."`
}

type dataTargetArgs struct {
	Target    string `arg:"tgt,required" doc:"The target."`
	Delimiter string `arg:"delimiter" default:":" doc:"What separates its keys."`
}
