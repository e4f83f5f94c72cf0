package run

import (
	"cmp"
	"context"
	"slices"

	"natron/internal/value"
	"natron/state"
	"natron/state/compile"
)

func (r *runner) report(ctx context.Context) Report {
	if err := cmp.Or(context.Cause(ctx), r.cause); err != nil {
		r.record(&step{
			Chunk:  &compile.Chunk{Module: "state", Function: "run", ID: "interrupted", Name: "interrupted"},
			result: state.Result{Comment: "The run was stopped before its end: " + err.Error()},
		})
	}
	report := Report{Results: value.NewDict(len(r.records))}
	handled := r.handledFailures()
	for _, s := range r.records {
		report.Results.Set(s.Tag(), s.data())
		report.Failed = report.Failed || s.result.Status == state.Failed && !handled[s.Chunk]
	}
	return report
}

// handledFailures returns the states whose failure is made good by one with "onfail_stop: False".
func (r *runner) handledFailures() map[*compile.Chunk]bool {
	handled := map[*compile.Chunk]bool{}
	for _, s := range r.records {
		if s.result.Status != state.Succeeded || s.skipped || s.Low.Get("onfail_stop") != false {
			continue
		}
		for _, requisite := range s.Requisites {
			for _, chunk := range requisite.Chunks {
				handled[chunk] = handled[chunk] || requisite.Kind == compile.OnFail
			}
		}
	}
	return handled
}

// data returns a state's result in Salt's form.
func (s *step) data() *value.Dict {
	var sls value.Value
	if s.SLS != "" {
		sls = s.SLS
	}
	data := value.DictOf(
		"name", cmp.Or(s.result.Name, s.Name),
		"changes", cmp.Or(s.result.Changes, &value.Dict{}),
		"result", s.result.Status.Value(),
		"comment", s.result.Comment,
		"__sls__", sls,
		"__run_num__", s.number,
		"start_time", s.start.Format("15:04:05.000000"),
		"duration", float64(s.duration.Microseconds())/1000,
		"__id__", s.ID,
	)
	if s.skipped {
		data.Set("__state_ran__", false)
	}
	if warnings := slices.Concat(s.result.Warnings, s.warnings); len(warnings) > 0 {
		data.Set("warnings", value.ListFrom(warnings))
	}
	data.Update(s.result.Extra)
	return data
}
