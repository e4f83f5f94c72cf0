// Package reactor takes in minions' events, and answers events with jobs as the reactor setting says.
package reactor

import (
	"context"
	"fmt"
	"os"
	"slices"

	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master"
	"natron/master/events"
	"natron/renderer"
)

// Past pushBackAt, minions are told to hold their events. The rest is room for the master's own.
const (
	pushBackAt = 8 << 20
	maxBacklog = 128 << 20
	workers    = 8
	maxRunners = 64
)

type rule struct {
	pattern string
	files   []string
}

type reactor struct {
	term    *master.Term
	rules   []rule
	backlog *events.Queue
	runners chan struct{}
}

// Start reads the rules and begins to react.
func Start(term *master.Term) error {
	r := &reactor{term: term, backlog: events.NewQueue(maxBacklog), runners: make(chan struct{}, maxRunners)}
	term.Offer("event.send", r.send)
	items, isList := value.Items(term.Config.Get("reactor"))
	for _, item := range items {
		byTag, ok := item.(*value.Dict)
		isList = isList && ok
		for pattern, files := range byTag.Named() {
			r.rules = append(r.rules, rule{pattern, value.Strings(files)})
		}
	}
	if !isList && term.Config.Bool("reactor") {
		return fmt.Errorf("%s: reactor must be a list of 'tag: [files]'", term.Config.Text("conf_file"))
	} else if r.rules == nil {
		return nil
	}
	context.AfterFunc(term.Context(), term.Events.Listen(func(event events.Event) {
		if slices.ContainsFunc(r.rules, func(rule rule) bool { return glob.Match(rule.pattern, event.Tag) }) && !r.backlog.Put(event) {
			term.Log.Error("the reactor is too far behind, and an event gets no reaction", "tag", event.Tag)
		}
	}))
	for range workers {
		term.Go(r.work)
	}
	return nil
}

func (r *reactor) work(ctx context.Context) error {
	for {
		tag, data, err := r.backlog.Take(ctx)
		if ctx.Err() != nil {
			return nil
		} else if err != nil || data.Get("user") == user { // reacting to a reaction's own job would never end
			continue
		}
		for _, rule := range r.rules {
			for _, file := range rule.files {
				if !glob.Match(rule.pattern, tag) {
					break
				} else if err := r.react(ctx, file, tag, data); err != nil && ctx.Err() == nil {
					r.term.Log.Error("a reaction failed", "tag", tag, "file", file, "error", err)
				}
			}
		}
	}
}

func (r *reactor) react(ctx context.Context, file, tag string, data *value.Dict) error {
	env := r.term.MinionEnv(r.term.ID(), r.term.Grains())
	defer env.Job.Close()
	requests, err := sources(ctx, env, file)
	for _, request := range requests {
		var g guard
		request.Context, request.Guard = value.DictOf("tag", tag, "data", data.Clone()), g.print
		document, err := renderer.Data(ctx, env, request)
		if err != nil {
			return err
		}
		reactions, ok := document.Value.(*value.Dict)
		if !ok && document.Value != nil {
			return fmt.Errorf("%s does not give a dict of reactions", request.Path)
		}
		for name, declaration := range reactions.All() {
			if err := r.carryOut(ctx, declaration, &g); err != nil {
				r.term.Log.Error("a reaction failed", "tag", tag, "at", document.Locate(name).String(), "error", err)
			}
		}
	}
	return err
}

// sources reads a salt:// file, or the local files that a glob names.
func sources(ctx context.Context, env *job.Env, file string) ([]renderer.Request, error) {
	if saltenv, path, ok := job.ParseURL(file, "base"); ok {
		text, err := env.Files.Read(ctx, saltenv, path)
		if err != nil {
			return nil, err
		}
		return []renderer.Request{{Saltenv: saltenv, Path: path, Source: text}}, nil
	}
	paths := glob.Paths(file)
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s: %w", file, os.ErrNotExist)
	}
	var requests []renderer.Request
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		requests = append(requests, renderer.Request{Path: path, Source: text})
	}
	return requests, nil
}
