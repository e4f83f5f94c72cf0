// Package lint finds the faults of a state tree without running it.
package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/renderer"
	"natron/state"
	"natron/state/compile"
	"natron/state/pillar"
	"natron/state/sls"
	"natron/state/top"
)

// Severity says what a finding means for a run.
type Severity string

// An Error stops a run or fails a state. A Warning does neither. Unchecked is what could not be judged.
const (
	Error     Severity = "error"
	Warning   Severity = "warning"
	Unchecked Severity = "unchecked"
)

// Finding is one thing to report. Line is 0 if it is about a whole file, and File is "" if about none.
type Finding struct {
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
}

func (f Finding) String() string {
	message := f.Message
	if f.Severity != Error {
		message = string(f.Severity) + ": " + message
	}
	if f.File == "" {
		return message
	}
	return renderer.Position{File: f.File, Line: f.Line}.String() + ": " + message
}

// Options say what to check.
type Options struct {
	States state.Functions
	SLS    []string    // if empty, those of the top file, or without one each formula's main SLS
	Pillar *value.Dict // merged over the compiled pillar
}

// ErrNotRun is the failure of a function that Harmless holds back.
var ErrNotRun = errors.New("lint does not call it, as it may change the machine or use the network")

// Harmless returns the functions with those that write or use the network failing when they are called.
func Harmless(functions job.Functions) job.Functions { return harmless{functions} }

type harmless struct{ job.Functions }

func (h harmless) Lookup(ctx context.Context, env *job.Env, name string) (*job.Function, error) {
	function, err := h.Functions.Lookup(ctx, env, name)
	family, _, _ := strings.Cut(name, ".")
	if err != nil || function.ReadOnly && family != "dig" && family != "dnsutil" && family != "http" {
		return function, err
	}
	held := *function
	held.Run = func(context.Context, *job.Env, args.Call) (value.Value, error) {
		return nil, fmt.Errorf("%s: %w", name, ErrNotRun)
	}
	return &held, nil
}

// HoldBack keeps the renderer from running a file's Python.
func (harmless) HoldBack(what string) error { return fmt.Errorf("%s: %w", what, ErrNotRun) }

type linter struct {
	Options
	env      *job.Env
	findings []Finding
	reached  map[string]bool // the paths of the SLS that were checked
	served   map[string]map[string]bool
	// partial says that states or pillar are missing, so that what refers to them cannot be judged.
	partialStates, partialPillar bool
}

// Check returns the findings for env's minion, by file and line. Its Functions must be Harmless.
func Check(ctx context.Context, env *job.Env, options Options) []Finding {
	l := &linter{Options: options, env: env, reached: map[string]bool{}, served: map[string]map[string]bool{}}
	l.checkPillar(ctx)
	selections, alone := l.selections(ctx)
	// Without a top file, nothing says that this minion's pillar is meant for these SLS.
	l.partialPillar = l.partialPillar || alone
	for _, selection := range selections {
		l.checkStates(ctx, selection)
	}
	if len(options.SLS) == 0 {
		l.noteUnreached(ctx)
	}
	slices.SortFunc(l.findings, func(a, b Finding) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(l.findings)
}

// The settings that hold each tree's folders.
const (
	stateTree  = "file_roots"
	pillarTree = "pillar_roots"
)

func (l *linter) report(severity Severity, at renderer.Position, format string, a ...any) {
	l.reportIn(stateTree, severity, at.Errorf(format, a...))
}

func (l *linter) reportIn(tree string, severity Severity, err error) {
	if errors.Is(err, ErrNotRun) {
		severity = Unchecked
	}
	finding := Finding{Severity: severity, Message: err.Error()}
	if located, ok := errors.AsType[*renderer.Error](err); ok {
		finding.File, finding.Line, finding.Message = l.onDisk(tree, located.File), located.Line, located.Message
	}
	finding.Message = strings.Join(strings.Fields(finding.Message), " ")
	l.findings = append(l.findings, finding)
}

// onDisk returns the path that an editor can open.
func (l *linter) onDisk(tree, path string) string {
	for _, root := range l.env.Config.Roots(tree) {
		for _, folder := range root.Folders {
			if info, err := os.Stat(filepath.Join(folder, path)); err == nil && !info.IsDir() {
				return filepath.Join(folder, path)
			}
		}
	}
	return path
}

func (l *linter) checkPillar(ctx context.Context) {
	rules, _ := pillar.Rules(ctx, l.env, "") // compiling reports the same error
	l.checkTargets(pillarTree, rules)
	data, err := pillar.Fresh(ctx, l.env, "", pillar.Inline{Pillar: l.Pillar})
	if failed, ok := errors.AsType[*pillar.Error](err); ok {
		for _, failure := range failed.Failures {
			l.reportIn(pillarTree, Error, failure)
		}
	} else if err != nil {
		l.reportIn(pillarTree, Error, err)
	}
	if l.partialPillar = err != nil; l.partialPillar {
		data = l.Pillar.Clone()
	}
	l.env = l.env.WithPillar(data)
}

func (l *linter) checkTargets(tree string, rules []*top.Rule) {
	for _, rule := range rules {
		usesGroups := rule.Kind == "nodegroup" || strings.Contains(rule.Target, "N@")
		switch matcher, err := rule.Matcher(l.env); {
		case err != nil && usesGroups && l.env.Config.Dict("nodegroups").Len() == 0:
			l.reportIn(tree, Unchecked, rule.Position().Errorf("the target '%s', as no nodegroups are configured", rule.Target))
		case err != nil:
			l.reportIn(tree, Error, rule.Position().Errorf("%v; it matches no minion", err))
		case matcher.UsesGrains && tree == pillarTree:
			l.reportIn(tree, Warning, rule.Position().Errorf("'%s' matches on grains, which any minion can forge to get this pillar", rule.Target))
		}
	}
}

// selections returns the sets of SLS to compile together, and whether they are guesses.
func (l *linter) selections(ctx context.Context) (selections []top.Selection, alone bool) {
	saltenv := l.env.DefaultSaltenv()
	if len(l.SLS) > 0 {
		return []top.Selection{top.Named(saltenv, l.SLS)}, false
	}
	rules, _ := top.Rules(ctx, l.env) // selecting reports the same error
	l.checkTargets(stateTree, rules)
	selection, err := top.Select(ctx, l.env)
	if err != nil {
		l.reportIn(stateTree, Error, err)
	}
	if err != nil || len(rules) > 0 || len(selection) > 0 {
		return []top.Selection{selection}, false
	}
	for _, name := range l.allSLS(ctx) {
		if !strings.Contains(name.String(), ".") {
			selections = append(selections, top.Named(saltenv, []string{name.String()}))
		}
	}
	return selections, true
}

func (l *linter) allSLS(ctx context.Context) []sls.Name {
	names, err := sls.Matching(ctx, l.env.Files, l.env.DefaultSaltenv(), sls.Parse("[!_]*"))
	if err != nil {
		l.reportIn(stateTree, Error, err)
	}
	return slices.DeleteFunc(names, func(name sls.Name) bool { return name.String()+".sls" == top.Path(l.env) })
}

func (l *linter) checkStates(ctx context.Context, selection top.Selection) {
	compiler := compile.New(l.env)
	compiler.Load(ctx, selection)
	graph, err := compiler.Graph()
	l.partialStates = compiler.Incomplete() || l.partialPillar
	problems, _ := errors.AsType[compile.Problems](err)
	for _, problem := range problems {
		l.reportIn(stateTree, l.severityOf(problem), problem)
	}
	for _, warning := range compiler.Warnings {
		if !l.partialStates || !errors.Is(warning, compile.ErrUnresolved) {
			l.reportIn(stateTree, Warning, warning)
		}
	}
	for _, file := range compiler.Files() {
		l.reached[file.Name.Key()] = true
	}
	for _, chunk := range graph.Chunks {
		l.checkChunk(ctx, chunk)
	}
	l.checkCycles(graph)
}

// severityOf does not blame a file for what may follow from a fault elsewhere.
func (l *linter) severityOf(problem *renderer.Error) Severity {
	if l.partialStates && errors.Is(problem, compile.ErrUnresolved) || l.partialPillar && strings.Contains(problem.Message, "Jinja variable") {
		return Unchecked
	}
	return Error
}

func (l *linter) noteUnreached(ctx context.Context) {
	var unreached []string
	for _, name := range l.allSLS(ctx) {
		if !l.reached[name.Key()] {
			unreached = append(unreached, name.String())
		}
	}
	if len(unreached) > 0 {
		l.report(Unchecked, renderer.Position{}, "SLS that the minion '%s' does not get; name them to check them: %s", l.env.ID, strings.Join(unreached, ", "))
	}
}
