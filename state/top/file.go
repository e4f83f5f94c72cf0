// Package top reads top files, which say which SLS each minion gets.
package top

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/target"
	"natron/internal/value"
	"natron/renderer"
	"natron/state/sls"
)

// Rule is one target of a top file, with what it assigns.
type Rule struct {
	Env           string
	Target        string
	Kind          string // "" if the rule names no matcher
	Order         int
	IgnoreMissing bool
	Items         []Item

	document *renderer.Document
}

// Item is an SLS that a rule assigns, or a rule that applies only within it.
type Item struct {
	Env  string
	SLS  string
	Rule *Rule

	parent *Rule
	index  int
}

// Position returns the rule's line.
func (r *Rule) Position() renderer.Position { return r.document.Locate(r.Env, r.Target) }

// Position returns the item's line, or the zero Position if it is from no file.
func (i Item) Position() renderer.Position {
	if i.parent == nil {
		return renderer.Position{}
	}
	return i.parent.document.Locate(i.parent.Env, i.parent.Target, i.index)
}

// Matcher parses the rule's target.
func (r *Rule) Matcher(env *job.Env) (*target.Matcher, error) {
	kind := r.Kind
	if kind == "" {
		kind = "compound"
	}
	return target.Parse(kind, r.Target, env.Config.Dict("nodegroups"))
}

// Matches reports whether the rule selects the job's minion. As in Salt, a malformed target
// selects nobody, so that it does not stop the minions that it was never meant for.
func (r *Rule) Matches(ctx context.Context, env *job.Env) (bool, error) {
	matcher, err := r.Matcher(env)
	if err != nil {
		env.Log.Warn("a target in a top file matches nothing", "at", r.Position().String(), "error", err)
		return false, nil
	}
	minion := target.Minion{ID: env.ID, Grains: env.Grains}
	if matcher.UsesPillar {
		if minion.Pillar, err = env.Pillar(ctx); err != nil {
			return false, err
		}
	}
	return matcher.Matches(minion), nil
}

// Path returns the top file's path within an environment.
func Path(env *job.Env) string {
	if path := strings.TrimLeft(strings.TrimPrefix(env.Config.Text("state_top"), "salt://"), "/"); path != "" {
		return path
	}
	return "top.sls"
}

// Read returns the rules in an environment's top file and in the files that it includes. There
// are none if the file is missing.
func Read(ctx context.Context, env *job.Env, saltenv string) ([]*Rule, error) {
	source, err := env.Files.Read(ctx, saltenv, Path(env))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	r := reader{env: env, seen: map[string]bool{}}
	err = r.file(ctx, sls.File{Env: saltenv, Path: Path(env), Source: source})
	return r.rules, err
}

type reader struct {
	env   *job.Env
	seen  map[string]bool
	rules []*Rule
}

func (r *reader) file(ctx context.Context, file sls.File) error {
	if r.seen[file.Path] {
		return nil
	}
	r.seen[file.Path] = true
	document, err := renderer.Data(ctx, r.env, renderer.Request{Saltenv: file.Env, Path: file.Path, Source: file.Source})
	if err != nil {
		return err
	}
	data, ok := document.Value.(*value.Dict)
	if !ok && value.Truth(document.Value) {
		return document.Locate().Errorf("Top data was not formed as a dict")
	}
	for saltenv, targets := range data.Named() {
		if saltenv == "include" {
			continue
		}
		rules, err := parseRules(&document, saltenv, targets)
		if err != nil {
			return err
		}
		r.rules = append(r.rules, rules...)
	}
	for i, pattern := range value.Strings(data.Get("include")) {
		if err := r.include(ctx, file.Env, sls.Parse(pattern)); errors.Is(err, errMissing) {
			r.env.Log.Warn("a top file includes a file that does not exist", "at", document.Locate("include", i).String(), "sls", pattern)
		} else if err != nil {
			return err
		}
	}
	return nil
}

var errMissing = errors.New("no such top file")

func (r *reader) include(ctx context.Context, saltenv string, pattern sls.Name) error {
	names, err := sls.Expand(ctx, r.env.Files, saltenv, pattern)
	if err != nil {
		return err
	}
	for _, name := range names {
		file, err := sls.Read(ctx, r.env.Files, saltenv, name)
		if errors.Is(err, fs.ErrNotExist) {
			return errMissing
		} else if err != nil {
			return err
		}
		if err := r.file(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

func parseRules(document *renderer.Document, saltenv string, data value.Value) ([]*Rule, error) {
	targets, ok := data.(*value.Dict)
	if !ok && data != nil {
		return nil, document.Locate(saltenv).Errorf("The top file matches for saltenv %s are not formatted as a dict", saltenv)
	}
	rules := make([]*Rule, 0, targets.Len())
	for expression, body := range targets.Named() {
		rule := &Rule{Env: saltenv, Target: expression, document: document}
		items, ok := value.Items(body)
		if !ok && body != nil {
			return nil, rule.Position().Errorf("Malformed topfile (state declarations not formed as a list)")
		}
		for i, item := range items {
			if err := rule.add(i, item); err != nil {
				return nil, err
			}
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func (r *Rule) add(index int, data value.Value) error {
	item := Item{Env: r.Env, parent: r, index: index}
	options, ok := data.(*value.Dict)
	if !ok {
		if item.SLS = value.Str(data); data == nil || item.SLS == "" {
			return item.Position().Errorf("Environment %s contains an empty sls index", r.Env)
		}
		r.Items = append(r.Items, item)
	}
	for key, v := range options.Named() {
		if err := r.option(item, key, v); err != nil {
			return err
		}
	}
	return nil
}

func (r *Rule) option(item Item, key string, v value.Value) error {
	switch key {
	case "match":
		if r.Kind = value.Str(v); !slices.Contains(kinds(), r.Kind) {
			return item.Position().Errorf("'%s' is not a matcher; use one of %s", r.Kind, strings.Join(kinds(), ", "))
		}
	case "order":
		if err := args.Convert(v, &r.Order); err != nil {
			return item.Position().Errorf("order: %v", err)
		}
	case "ignore_missing":
		r.IgnoreMissing = value.Truth(v)
	case "subfilter":
		rules, err := parseRules(r.document, r.Env, v)
		for _, item.Rule = range rules {
			r.Items = append(r.Items, item)
		}
		return err
	default:
		item.Env, item.SLS = key, value.Str(v)
		r.Items = append(r.Items, item)
	}
	return nil
}

func kinds() []string {
	return strings.Fields("compound glob list pcre grain grain_pcre pillar pillar_pcre pillar_exact ipcidr nodegroup compound_pillar_exact")
}
