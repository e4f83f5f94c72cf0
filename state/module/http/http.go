// Package http holds the states that check the answer to an HTTP request.
package http

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/pyre"
	"natron/internal/value"
	"natron/internal/web"
	"natron/state"
	"natron/state/source"
)

// Functions returns the http family.
func Functions() []state.Function {
	return []state.Function{
		state.Define("http.query", "Make an HTTP request, and check its status or its text.", query),
		state.Define("http.wait_for_successful_query", "Repeat http.query until it succeeds, for 300 seconds by default.", wait),
	}
}

type queryArgs struct {
	Name       string      `arg:"name,required" doc:"The URL."`
	Match      *string     `arg:"match" doc:"Text that the body must hold."`
	MatchType  string      `arg:"match_type" default:"string" doc:"string, or pcre for a regular expression."`
	Status     value.Value `arg:"status" doc:"The status that the response must have."`
	StatusType string      `arg:"status_type" default:"string" doc:"string, list, or pcre for a regular expression."`
	WaitFor    *float64    `arg:"wait_for" doc:"Seconds to keep trying."`
	Interval   float64     `arg:"request_interval" doc:"Seconds between tries."`
	web.Query
	_ args.Ignored `arg:"text|test_url"`
}

func wait(ctx context.Context, env state.Env, a queryArgs) (state.Plan, error) {
	a.WaitFor = cmp.Or(a.WaitFor, new(300.0))
	return query(ctx, env, a)
}

func query(_ context.Context, env state.Env, a queryArgs) (state.Plan, error) {
	if a.Match == nil && a.Status == nil {
		return state.Plan{}, errors.New("Either match text (match) or a status code (status) is required.")
	}
	apply := func(ctx context.Context) (result state.Result, err error) {
		web.Retry(ctx, *cmp.Or(a.WaitFor, new(0.0)), a.Interval, func() bool {
			var response *value.Dict
			if response, err = a.Send(ctx, env.Env, a.Name, source.RenderFile); err == nil {
				result, err = a.judge(response)
			}
			return err != nil || result.Status == state.Succeeded
		})
		return result, err
	}
	return state.Plan{Preview: state.Would(nil, "%s would be queried (TEST MODE)", web.Redact(a.Name)), Apply: apply}, nil
}

func (a *queryArgs) judge(response *value.Dict) (result state.Result, err error) {
	result = state.Result{Status: state.Succeeded, Extra: value.DictOf("data", response)}
	report := func(found bool, subject string) {
		if !found {
			result.Status, subject = state.Failed, subject+" was not"
		} else {
			subject += " was"
		}
		result.Comment = strings.TrimSpace(result.Comment + " " + subject + " found.")
	}
	search := func(pattern, text string) bool {
		re, compileErr := pyre.Compile(pattern, 0)
		if err = cmp.Or(err, compileErr); compileErr != nil {
			return false
		}
		match, _ := re.Search(text)
		return match != nil
	}
	if text := response.Text("text"); a.Match != nil && a.MatchType == "pcre" {
		report(search(*a.Match, text), fmt.Sprintf(`Match pattern "%s"`, *a.Match))
	} else if a.Match != nil {
		report(strings.Contains(text, *a.Match), fmt.Sprintf(`Match text "%s"`, *a.Match))
	}
	switch status, wanted := response.Text("status"), value.Str(a.Status); {
	case a.Status == nil:
	case a.StatusType == "pcre":
		report(search(wanted, status), fmt.Sprintf(`Status pattern "%s"`, wanted))
	case slices.Contains(value.Strings(a.Status), status):
		report(true, "Status "+status)
	default:
		report(false, "Status "+wanted)
	}
	return result, err
}
