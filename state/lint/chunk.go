package lint

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/renderer"
	"natron/state"
	"natron/state/compile"
	"natron/state/module/module"
	"natron/state/run"
)

func (l *linter) checkChunk(ctx context.Context, chunk *compile.Chunk) {
	l.checkRequisites(chunk)
	l.checkSources(ctx, chunk)
	function, err := l.States.Lookup(ctx, l.env, chunk.FullName())
	switch {
	case err == nil:
		keywords := run.Keywords(chunk, function)
		l.checkArguments(chunk, function, keywords)
		l.checkCalls(ctx, chunk, keywords)
		l.checkTemplate(ctx, chunk, keywords)
	case chunk.Function == compile.NoFunction:
		l.report(Error, chunk.Position(""), "No function declared in state '%s' of ID '%s'", chunk.Module, chunk.ID)
	case l.exists(ctx, chunk.Env, "_states/"+chunk.Module+".py"):
		l.report(Unchecked, chunk.Position(""), "%s is the tree's own Python", chunk.FullName())
	default:
		l.report(Error, chunk.Position(""), "Natron has no state function '%s'", chunk.FullName())
	}
}

func (l *linter) checkRequisites(chunk *compile.Chunk) {
	severity, among := Error, ""
	if l.partialStates {
		severity, among = Unchecked, " of those that could be compiled"
	}
	for _, requisite := range chunk.Requisites {
		if !requisite.Found {
			l.report(severity, chunk.Position(requisite.Kind.String(), requisite.Item), "%s in ID '%s' names '%s', which matches no state%s", requisite.Kind, chunk.ID, requisite.Reference, among)
		}
	}
}

func (l *linter) checkArguments(chunk *compile.Chunk, function *state.Function, keywords *value.Dict) {
	for _, stray := range run.Strays(chunk, function) {
		severity := Warning
		if stray.Likely != "" && l.env.Config.Bool("strict_arguments") {
			severity = Error
		}
		l.report(severity, chunk.Position(stray.Key), "%s", stray.Message)
	}
	err := run.Unrunnable(chunk, function)
	for key, v := range keywords.Named() {
		if run.IsSlot(v) {
			l.report(Unchecked, chunk.Position(key), "the arguments of ID '%s', as a slot is filled only in a run", chunk.ID)
			return
		}
	}
	if err == nil && function.Check != nil {
		err = function.Check(keywords)
	}
	if err != nil {
		_, quoted, _ := strings.Cut(err.Error(), "argument '")
		key, _, _ := strings.Cut(quoted, "'")
		l.report(Error, chunk.Position(key), "%s: %v", function.Name, err)
	}
}

// checkCalls looks up the execution functions that a state names.
func (l *linter) checkCalls(ctx context.Context, chunk *compile.Chunk, keywords *value.Dict) {
	if chunk.Module == "module" {
		functions, _ := module.Called(keywords)
		for _, function := range functions {
			name, _, _ := strings.Cut(function, ":")
			l.checkCall(ctx, chunk, function, name)
		}
	}
	for _, key := range []string{"onlyif", "unless"} {
		conditions, _ := value.Items(chunk.Low.Get(key))
		for _, condition := range conditions {
			if d, _ := condition.(*value.Dict); d.Has("fun") {
				l.checkCall(ctx, chunk, key, d.Text("fun"))
			}
		}
	}
}

func (l *linter) checkCall(ctx context.Context, chunk *compile.Chunk, key, name string) {
	if _, err := l.env.Functions.Lookup(ctx, l.env, name); err == nil {
		return
	}
	if family, _, _ := strings.Cut(name, "."); l.exists(ctx, chunk.Env, "_modules/"+family+".py") {
		l.report(Unchecked, chunk.Position(key), "%s is the tree's own Python", name)
		return
	}
	l.report(Error, chunk.Position(key), "Natron has no function '%s'", name)
}

// exists reports whether a file or a folder is served.
func (l *linter) exists(ctx context.Context, saltenv, name string) bool {
	if l.served[saltenv] == nil {
		l.served[saltenv] = map[string]bool{".": true}
		entries, _ := l.env.Files.List(ctx, saltenv, "") // an environment that cannot be listed serves nothing
		for _, entry := range entries {
			l.served[saltenv][entry.Path] = true
		}
	}
	return l.served[saltenv][path.Clean(name)]
}

func locate(chunk *compile.Chunk, url string) (saltenv, path string, ok bool) {
	return job.ParseURL(url, cmp.Or(chunk.Low.Text("saltenv"), chunk.Env))
}

// checkSources wants one of the alternatives in source, and every one of sources.
func (l *linter) checkSources(ctx context.Context, chunk *compile.Chunk) {
	mayExist := func(url string) bool {
		saltenv, path, served := locate(chunk, url)
		return !served || l.exists(ctx, saltenv, path)
	}
	if alternatives := value.Strings(chunk.Low.Get("source")); len(alternatives) > 0 && !slices.ContainsFunc(alternatives, mayExist) {
		l.report(Error, chunk.Position("source"), "the source %s does not exist", strings.Join(alternatives, " or "))
	}
	for i, url := range value.Strings(chunk.Low.Get("sources")) {
		if !mayExist(url) {
			l.report(Error, chunk.Position("sources", i), "the source %s does not exist", url)
		}
	}
}

// checkTemplate renders the Jinja source of a file.managed.
func (l *linter) checkTemplate(ctx context.Context, chunk *compile.Chunk, keywords *value.Dict) {
	if chunk.FullName() != "file.managed" || keywords.Text("template") != "jinja" {
		return
	}
	for _, url := range value.Strings(keywords.Get("source")) {
		saltenv, path, served := locate(chunk, url)
		if !served {
			return
		}
		if source, err := l.env.Files.Read(ctx, saltenv, path); err == nil {
			l.render(ctx, chunk, renderer.Request{Saltenv: saltenv, Path: path, Source: source, Context: templateVariables(keywords, url)})
			return
		}
	}
}

func templateVariables(keywords *value.Dict, source string) *value.Dict {
	variables := value.DictOf("user", nil, "group", nil, "mode", nil, "attrs", nil)
	variables.Update(keywords)
	variables.Set("source", source)
	given := value.DictOf()
	for _, key := range []string{"defaults", "context"} {
		var more *value.Dict
		_ = args.Convert(keywords.Get(key), &more) // checkArguments reports a wrong type
		value.MergeInto(given, more, false)
	}
	variables.Update(given)
	return variables
}

func (l *linter) render(ctx context.Context, chunk *compile.Chunk, request renderer.Request) {
	if bytes.Contains(request.Source, []byte("accumulator")) {
		l.report(Unchecked, renderer.Position{File: request.Path}, "accumulators are filled only in a run")
		return
	}
	env := *l.env
	env.Saltenv = chunk.Env
	_, err := renderer.Text(ctx, &env, "jinja", request)
	problem, ok := errors.AsType[*renderer.Error](err)
	if !ok {
		return
	}
	severity := l.severityOf(problem)
	// A function may read what an earlier state would have made.
	if _, lacking := errors.AsType[*job.UnavailableError](err); problem.Err != nil && !lacking {
		severity = Unchecked
	}
	l.reportIn(stateTree, severity, problem)
}

// checkCycles reports each requisite that closes a cycle.
func (l *linter) checkCycles(graph *compile.Graph) {
	const entered, left = 1, 2
	marks, cleared := make([]uint8, len(graph.Chunks)), make([]bool, graph.Groups)
	var trail []*compile.Chunk
	var visit func(*compile.Chunk)
	visit = func(chunk *compile.Chunk) {
		marks[chunk.Index], trail = entered, append(trail, chunk)
		for _, requisite := range chunk.Requisites {
			if requisite.Kind == compile.Prereq || requisite.Kind >= compile.Listen || cleared[requisite.Index] {
				continue
			}
			for _, other := range requisite.Chunks {
				if marks[other.Index] == entered {
					l.reportCycle(trail[slices.Index(trail, other):], requisite)
				} else if marks[other.Index] != left {
					visit(other)
				}
			}
			cleared[requisite.Index] = true
		}
		marks[chunk.Index], trail = left, trail[:len(trail)-1]
	}
	for _, chunk := range graph.Chunks {
		if marks[chunk.Index] != left {
			visit(chunk)
		}
	}
}

func (l *linter) reportCycle(members []*compile.Chunk, closing compile.Requisite) {
	var ids []string
	for _, member := range members {
		ids = append(ids, member.ID)
	}
	at := members[len(members)-1].Position(closing.Kind.String(), closing.Item)
	l.report(Error, at, "requisites form a cycle: %s -> %s", strings.Join(ids, " -> "), ids[0])
}
