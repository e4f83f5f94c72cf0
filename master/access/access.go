// Package access reads Salt's permission rules, which peer, publisher_acl and external_auth share.
package access

import (
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/pyre"
	"natron/internal/value"
)

// Rules is a list whose items are each one of:
//
//	test\..*                                  a function, on any minion
//	{web*: [functions]}                       functions, on the minions of a compound target
//	{function: {args: [..], kwargs: {..}}}    (among functions) one with limits on its arguments
//	'@runner', '@wheel', '@jobs'              all runners, the key functions, or one family of runners
//	{'@runner': [functions]}                  some of those
//
// Patterns are regular expressions, and must match the whole text.
type Rules []value.Value

// For returns the rules of every key of a setting that applies.
func For(setting *value.Dict, applies func(key string) bool) Rules {
	var rules Rules
	for key, list := range setting.Named() {
		if items, _ := value.Items(list); applies(key) {
			rules = append(rules, items...)
		}
	}
	return rules
}

// AllowJob reports whether a step may run on every one of the minions. Select returns the sorted
// minions of a rule's target.
func (r Rules) AllowJob(step job.Step, minions []string, selectMinions func(compound string) []string) bool {
	uncovered := slices.Clone(minions)
	allowed := false
	for _, rule := range r {
		if pattern, ok := rule.(string); ok && !strings.HasPrefix(pattern, "@") && pyre.Matches(pattern, step.Function) {
			return true
		}
		byTarget, _ := rule.(*value.Dict)
		for target, functions := range byTarget.Named() {
			if !strings.HasPrefix(target, "@") && allowsStep(functions, step) {
				covered := selectMinions(target)
				allowed = true
				uncovered = slices.DeleteFunc(uncovered, func(id string) bool {
					_, found := slices.BinarySearch(covered, id)
					return found
				})
			}
		}
	}
	return allowed && len(uncovered) == 0
}

// AllowRunner reports whether a runner function may be called. The key functions are Salt's wheel.
func (r Rules) AllowRunner(step job.Step) bool {
	family, short, _ := strings.Cut(step.Function, ".")
	kinds := []string{"@runner", "@runners"}
	if family == "key" {
		kinds = []string{"@wheel", "@wheels"}
	}
	return slices.ContainsFunc(r, func(rule value.Value) bool {
		if name, ok := rule.(string); ok {
			return name == "@"+family || slices.Contains(kinds, name)
		}
		byKind, _ := rule.(*value.Dict)
		return allowsStep(byKind.Get(kinds[0]), step) || allowsStep(byKind.Get(kinds[1]), step) ||
			allowsStep(byKind.Get("@"+family), job.Step{Function: short, Call: step.Call})
	})
}

// AllowFunction reports whether a plain list of functions, as in peer_run, holds a step.
func (r Rules) AllowFunction(step job.Step) bool { return allowsStep(value.ListOf(r...), step) }

func allowsStep(functions value.Value, step job.Step) bool {
	items := value.Listed(functions)
	return slices.ContainsFunc(items, func(item value.Value) bool {
		limited, ok := item.(*value.Dict)
		if !ok {
			return pyre.Matches(value.Str(item), step.Function)
		}
		for pattern, limits := range limited.Named() {
			if limits, ok := limits.(*value.Dict); ok && pyre.Matches(pattern, step.Function) && withinLimits(limits, step) {
				return true
			}
		}
		return false
	})
}

// withinLimits wants each limited argument given, in the limited form, and matching.
func withinLimits(limits *value.Dict, step job.Step) bool {
	patterns, _ := value.Items(limits.Get("args"))
	for i, pattern := range patterns {
		if i >= len(step.Call.Positional) || pattern != nil && !pyre.Matches(value.Str(pattern), value.Str(step.Call.Positional[i])) {
			return false
		}
	}
	for name, pattern := range limits.Dict("kwargs").Named() {
		if given, ok := step.Call.Keywords.Find(name); !ok || pattern != nil && !pyre.Matches(value.Str(pattern), value.Str(given)) {
			return false
		}
	}
	return true
}
