package api

import (
	"errors"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master"
	"natron/master/jobs"
)

// execute carries out one command of Salt's netapi, such as {client: local, tgt: '*', fun: test.ping}.
func (c *call) execute(client master.Client, chunk *value.Dict) (value.Value, error) {
	take := func(key string) value.Value {
		v, _ := chunk.Delete(key)
		return v
	}
	kind := value.Str(take("client"))
	if !slices.Contains(c.clients, kind) {
		return nil, badRequest("Client disabled: '%s'. Add to 'netapi_enable_clients' master config option to enable.", kind)
	}
	functions, full := take("fun"), value.Truth(take("full_return"))
	var listed []value.Value
	var keywords *value.Dict
	if err := errors.Join(args.Convert(take("arg"), &listed), args.Convert(take("kwarg"), &keywords)); err != nil || !value.Truth(functions) {
		return nil, badRequest("a command needs fun, with arg as a list and kwarg as a dict")
	}
	steps := []job.Step{{Function: value.Str(functions), Call: args.FromMixed(listed, keywords)}}
	if several, ok := value.Items(functions); ok {
		if len(listed) != len(several) {
			return nil, badRequest("several functions need a list of arguments each")
		}
		steps = nil
		for i, function := range several {
			own, _ := value.Items(listed[i])
			steps = append(steps, job.Step{Function: value.Str(function), Call: args.FromMixed(own, nil)})
		}
	}
	if strings.HasPrefix(kind, "local") {
		return c.onMinions(client, kind, steps, chunk, full)
	}
	if len(steps) > 1 {
		return nil, badRequest("the client '%s' takes one function", kind)
	}
	take("timeout")
	steps[0].Call.Keywords.Update(chunk)
	return c.onMaster(client, kind, steps[0], full)
}

func (c *call) onMinions(client master.Client, kind string, steps []job.Step, options *value.Dict, full bool) (value.Value, error) {
	var how master.OrderArgs
	if err := master.OrderSpec().DecodeAll(args.Call{Keywords: options}, &how); err != nil {
		return nil, badRequest("%v", err)
	}
	if kind == "local_batch" && how.Batch == "" {
		how.Batch = "10%"
	} else if kind == "local_subset" && how.Subset == 0 {
		how.Subset = 3
	}
	order, err := how.Order(steps...)
	if err != nil {
		return nil, badRequest("%v", err)
	}
	var view *jobs.View
	err = client.Publish(c.r.Context(), master.PublishCommand{Order: order, Follow: kind != "local_async"},
		func(update jobs.Update) error {
			view = view.With(update)
			return nil
		})
	if err != nil || view == nil {
		return &value.Dict{}, err
	} else if kind == "local_async" {
		return value.DictOf("jid", view.Head.Job.JID, "minions", value.ListFrom(view.Head.Targets)), nil
	}
	return returnsOf(view, full), nil
}

// returnsOf gives False for a minion that did not return, as Salt does.
func returnsOf(view *jobs.View, full bool) *value.Dict {
	returns := &value.Dict{}
	for _, id := range view.Head.Targets {
		switch outcome := view.Minions[id].Outcome.Decode(); {
		case !view.Minions[id].Returned():
			returns.Set(id, false)
		case full:
			returns.Set(id, value.DictOf("ret", outcome.Value, "retcode", outcome.Code, "jid", view.Head.Job.JID))
		default:
			returns.Set(id, outcome.Value)
		}
	}
	return returns
}

func (c *call) onMaster(client master.Client, kind string, step job.Step, full bool) (value.Value, error) {
	family, async := strings.CutSuffix(kind, "_async")
	if family != "runner" && family != "wheel" || (family == "wheel") != strings.HasPrefix(step.Function, "key.") {
		return nil, badRequest("the client '%s' has no function '%s'", kind, step.Function)
	} else if async {
		jid, err := client.Start(c.r.Context(), step)
		return value.DictOf("tag", "salt/run/"+jid, "jid", jid), err
	}
	outcome, err := client.Run(c.r.Context(), step, nil)
	described := value.DictOf("fun", family+"."+step.Function, "return", outcome.Value, "success", outcome.Status == job.Succeeded)
	if family == "wheel" {
		return value.DictOf("tag", "salt/wheel", "data", described), err
	} else if full {
		return described, err
	}
	return outcome.Value, err
}
