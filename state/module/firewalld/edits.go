package firewalld

import (
	"context"
	"errors"
	"slices"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

// edit is a change to the permanent configuration, and the way back.
type edit struct{ do, undo func(context.Context) error }

// edits gathers what a state does to one zone or service.
type edits struct {
	tool    program.Tool // firewall-cmd
	kind    string       // zone or service
	name    string
	all     []edit
	changes *value.Dict
}

func newEdits(env state.Env, kind, name string) *edits {
	return &edits{tool: program.New(env.Env, "firewall-cmd"), kind: kind, name: name, changes: &value.Dict{}}
}

func (e *edits) owner() program.Tool { return e.tool.With("--permanent", "--"+e.kind+"="+e.name) }

func (e *edits) create() {
	e.changes.Set(e.name, plans.OldNew("", e.name))
	tool, subject := e.tool.With("--permanent"), e.kind+"="+e.name
	e.all = append(e.all, edit{tool.Step("--new-" + subject), tool.Step("--delete-" + subject)})
}

// set adds or removes an item such as port=22/tcp.
func (e *edits) set(item string, present bool) {
	add, remove := e.owner().Step("--add-"+item), e.owner().Step("--remove-"+item)
	if present {
		e.all = append(e.all, edit{add, remove})
	} else {
		e.all = append(e.all, edit{remove, add})
	}
}

// list is a list of a zone or a service: its names in changes, in the listing and in options.
type list struct {
	key, heading, option string
	wanted               []string
	prune                bool
}

// settle adds the removals and then the additions that a list needs.
func (e *edits) settle(ctx context.Context, l list, held []string) {
	before := len(e.all)
	option := func(item string) string { return l.option + "=" + strings.TrimSuffix(item, ":toaddr=") }
	if l.prune {
		for _, item := range missing(held, l.wanted) {
			e.set(option(item), false)
		}
	}
	for _, item := range missing(l.wanted, held) {
		// The listing may spell the same thing another way.
		if len(held) > 0 && !l.prune {
			if _, err := e.owner().Read(ctx, "--query-"+option(item)); err == nil {
				continue
			}
		}
		e.set(option(item), true)
	}
	if len(e.all) > before {
		e.changes.Set(l.key, plans.OldNew(value.ListFrom(held), value.ListFrom(l.wanted)))
	}
}

// apply makes all the edits or none. Half of them would wait unseen for the next reload.
func (e *edits) apply(ctx context.Context) error {
	for i, next := range e.all {
		if err := next.do(ctx); err != nil {
			for _, made := range slices.Backward(e.all[:i]) {
				err = errors.Join(err, made.undo(context.WithoutCancel(ctx)))
			}
			return err
		}
	}
	if len(e.all) == 0 {
		return nil
	}
	return e.tool.Do(ctx, "--reload")
}

func (e *edits) plan(afterwards ...func(context.Context) error) state.Plan {
	if e.changes.Len() == 0 {
		return state.Unchanged("'%s' is already in the desired state.", e.name)
	}
	return plans.Change(e.changes, append(plans.Steps{e.apply}, afterwards...).Run, "Configuration for '%s' will change.", "'%s' was configured.", e.name)
}

// missing is plans.Missing without regard to how a rich rule is written.
func missing(wanted, held []string) []string {
	known := map[string]bool{}
	for _, item := range held {
		known[canonical(item)] = true
	}
	return slices.DeleteFunc(slices.Clone(wanted), func(item string) bool { return known[canonical(item)] })
}

// canonical drops a rich rule's quotes, and sorts its elements and their attributes.
func canonical(rule string) string {
	words, err := process.Split(rule)
	if err != nil || len(words) < 2 {
		return rule
	}
	var elements [][]string
	for _, word := range words {
		if strings.EqualFold(word, "not") {
			word = "not"
		}
		if len(elements) == 0 || !strings.Contains(word, "=") && word != "not" && word != "limit" {
			elements = append(elements, nil)
		}
		elements[len(elements)-1] = append(elements[len(elements)-1], word)
	}
	texts := make([]string, len(elements))
	for i, element := range elements {
		slices.Sort(element[1:])
		texts[i] = strings.Join(element, " ")
	}
	slices.Sort(texts)
	return strings.Join(texts, " ")
}
