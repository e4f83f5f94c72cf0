// Package http holds the functions that make HTTP requests.
package http

import (
	"context"

	"natron/internal/job"
	"natron/internal/value"
	"natron/internal/web"
	"natron/state/source"
)

// Functions returns the http family.
func Functions() []job.Function {
	return []job.Function{
		job.Define("http.query", "Make an HTTP request, and return its body or its error.", query),
		job.Define("http.wait_for_successful_query", "Repeat http.query until it gives no error.", wait).Ordered("url", "wait_for"),
	}
}

type queryArgs struct {
	URL string `arg:"url,required" doc:"The URL."`
	web.Query
	Status bool `arg:"status" doc:"Also return the status."`
	Text   bool `arg:"text" doc:"Also return the body under text."`
}

func (a *queryArgs) send(ctx context.Context, env *job.Env) (*value.Dict, error) {
	result, err := a.Send(ctx, env, a.URL, source.RenderFile)
	if err != nil {
		return nil, err
	}
	if !a.Status && !result.Has("error") {
		result.Delete("status")
	}
	if !a.Text && (!a.Decode || result.Has("dict")) {
		result.Delete("text")
	}
	return result, nil
}

func query(ctx context.Context, env *job.Env, a queryArgs) (value.Value, error) {
	return a.send(ctx, env)
}

type waitArgs struct {
	queryArgs
	WaitFor  float64 `arg:"wait_for" default:"300" doc:"Seconds to keep trying."`
	Interval float64 `arg:"request_interval" doc:"Seconds between tries."`
}

func wait(ctx context.Context, env *job.Env, a waitArgs) (_ value.Value, err error) {
	var result *value.Dict
	web.Retry(ctx, a.WaitFor, a.Interval, func() bool {
		result, err = a.send(ctx, env)
		return !result.Has("error")
	})
	return result, err
}
