// Package run runs a compiled graph of states.
package run

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"natron/internal/job"
	"natron/internal/value"
	"natron/renderer"
	"natron/state"
	"natron/state/compile"
)

// Options say how to run.
type Options struct {
	States state.Functions
	Test   bool   // report each plan instead of applying it
	Mock   bool   // call no state function
	Only   string // if set, run only this ID and what it requires
	// CompilePillar gives the pillar afresh, for reload_pillar.
	CompilePillar func(ctx context.Context) (*value.Dict, error)
	// Before, if set, is called before each state. It may wait, and an error ends the run there.
	Before func(ctx context.Context, id string) error
}

// Report is what a run did.
type Report struct {
	Results *value.Dict // by tag, in the order of running
	Failed  bool
}

type runner struct {
	Options
	env     *job.Env
	lows    []*value.Dict
	steps   []step     // by chunk index
	settled []outcomes // by group index, once all of the group has run
	stack   []*step    // the steps that are waiting for their requisites
	records []*step    // in the order of their run numbers
	halted  bool       // by failhard or by Before
	cause   error      // what Before returned
	config  settings
}

// settings are read from the configuration once for a run.
type settings struct {
	failhard, lockSaltenv, events, masterless bool
	conditions                                *value.Dict
}

// step is a chunk's part in a run.
type step struct {
	*compile.Chunk
	function *state.Function // nil until it is found
	listener bool            // it only reacts, at the end of the run
	warnings []string

	waiting, previewing bool
	preview             *state.Result
	recorded            bool
	finished            chan struct{} // for a parallel state
	number              int
	result              state.Result
	skipped             bool // onchanges or onfail kept it from running
	start               time.Time
	duration            time.Duration
}

// ErrNoSuchID reports that no state has the ID that Options.Only names.
var ErrNoSuchID = errors.New("no state has that ID")

// Run runs the states. An error, which is ErrNoSuchID or compile.Problems, means that none ran.
func Run(ctx context.Context, env *job.Env, graph *compile.Graph, options Options) (Report, error) {
	if options.Only != "" && !slices.ContainsFunc(graph.Chunks, func(chunk *compile.Chunk) bool { return chunk.ID == options.Only }) {
		return Report{}, ErrNoSuchID
	}
	r := newRunner(env, graph, options)
	if err := r.prepare(ctx); err != nil {
		return Report{}, err
	}
	r.prefetch(ctx)
	r.refuseDisabled(ctx)
	for i := range r.steps {
		if s := &r.steps[i]; r.Only == "" || s.ID == r.Only {
			r.visit(ctx, s)
		}
	}
	r.waitForAll(ctx)
	if r.Only == "" {
		r.listen(ctx)
		r.waitForAll(ctx)
		r.addBeacons(ctx)
	}
	return r.report(ctx), nil
}

func newRunner(env *job.Env, graph *compile.Graph, options Options) *runner {
	r := &runner{
		Options: options,
		env:     env,
		lows:    compile.Lows(graph.Chunks),
		steps:   make([]step, len(graph.Chunks)),
		settled: make([]outcomes, graph.Groups),
		config: settings{
			failhard:    env.Config.Bool("failhard"),
			lockSaltenv: env.Config.Bool("lock_saltenv"),
			events:      env.Config.Bool("state_events"),
			masterless:  env.Config.Masterless(),
			conditions:  env.Config.Dict("global_state_conditions"),
		},
	}
	for i, chunk := range graph.Chunks {
		r.steps[i].Chunk = chunk
	}
	return r
}

// prepare finds each state's function and judges its arguments.
func (r *runner) prepare(ctx context.Context) error {
	var problems compile.Problems
	strict := r.env.Config.Get("strict_arguments") != false
	for i := range r.steps {
		s := &r.steps[i]
		// A function that is missing now is looked for again when its turn comes.
		if s.function, _ = r.States.Lookup(ctx, r.env, s.FullName()); s.function == nil {
			continue
		}
		for _, stray := range Strays(s.Chunk, s.function) {
			if stray.Likely != "" && strict && len(problems) < maxNamed {
				problems = append(problems, s.Position(stray.Key).Errorf("%s", stray.Message))
			}
			s.warnings = append(s.warnings, stray.Message)
		}
	}
	return slices.CompactFunc(problems, func(a, b *renderer.Error) bool { return *a == *b }).Err()
}

// prefetch asks for every salt:// source of the run at once.
func (r *runner) prefetch(ctx context.Context) {
	wanted := map[string][]string{}
	for i := range r.steps {
		s := &r.steps[i]
		if r.Only != "" && s.ID != r.Only {
			continue
		}
		for _, url := range servedSources(s.Chunk) {
			saltenv, path, _ := job.ParseURL(url, r.saltenv(s))
			wanted[saltenv] = append(wanted[saltenv], path)
		}
	}
	for saltenv, paths := range wanted {
		slices.Sort(paths)
		r.env.Files.Prefetch(ctx, saltenv, slices.Compact(paths))
	}
}

// servedSources returns the salt:// URLs that a chunk names as its source.
func servedSources(chunk *compile.Chunk) []string {
	var urls []string
	for _, key := range [...]string{"name", "source", "sources", "source_hash"} {
		for _, item := range value.Listed(chunk.Low.Get(key)) {
			if url, ok := item.(string); ok && strings.HasPrefix(url, "salt://") {
				urls = append(urls, url)
			}
		}
	}
	return urls
}

func (r *runner) saltenv(s *step) string {
	if saltenv := s.Low.Text("saltenv"); saltenv != "" && !r.config.lockSaltenv {
		return saltenv
	}
	return s.Env
}
