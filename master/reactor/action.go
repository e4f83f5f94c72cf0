package reactor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master"
)

// user is who the job history says started a reaction.
const user = "Reactor"

// carryOut does what one declaration says, such as {local.cmd.run: [{tgt: web1}, {arg: [ls]}]}.
func (r *reactor) carryOut(ctx context.Context, declaration value.Value, g *guard) error {
	actions, ok := declaration.(*value.Dict)
	if name, isText := declaration.(string); isText {
		actions = value.DictOf(name, nil)
	} else if !ok {
		return errors.New("a reaction is a function with a list of arguments")
	}
	for name, list := range actions.Named() {
		options := &value.Dict{}
		if err := args.Convert(list, &options); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		kind, function, _ := strings.Cut(value.Str(g.restore(name)), ".")
		if err := r.act(ctx, kind, function, options, g); err != nil {
			return fmt.Errorf("%s.%s: %w", kind, function, err)
		}
	}
	return nil
}

// callOf reads a function's arguments, in the newer form (args) or the older (arg and kwarg).
func callOf(options *value.Dict, g *guard) (args.Call, error) {
	var keywords *value.Dict
	var listed []value.Value
	for _, key := range []string{"args", "kwarg"} {
		if given, ok := options.Delete(key); ok {
			if err := args.Convert(g.restore(given), &keywords); err != nil {
				return args.Call{}, fmt.Errorf("%s: %w", key, err)
			}
		}
	}
	given, _ := options.Delete("arg")
	if whole, ok := given.(string); ok { // a list that the template printed whole
		restored := g.restore(whole)
		if items, isList := value.Items(restored); isList {
			return args.Call{Positional: items, Keywords: keywords}, nil
		}
	}
	_ = args.Convert(given, &listed) // anything converts to a list
	// Words are split at "=" before the event's data is back in them, so that data never becomes a keyword.
	call := args.FromMixed(listed, nil)
	for i, item := range call.Positional {
		call.Positional[i] = g.restore(item)
	}
	call.Keywords, _ = g.restore(call.Keywords).(*value.Dict)
	call.Keywords.Update(keywords)
	return call, nil
}

func (r *reactor) act(ctx context.Context, kind, function string, options *value.Dict, g *guard) error {
	call, err := callOf(options, g)
	if err != nil {
		return err
	}
	options, _ = g.restore(options).(*value.Dict)
	switch kind {
	case "local", "cmd":
		var how master.OrderArgs
		if err := master.OrderSpec().DecodeAll(args.Call{Keywords: options}, &how); err != nil {
			return err
		}
		order, err := how.Order(job.Step{Function: function, Call: call})
		if err == nil {
			_, err = r.term.Publish(ctx, user, order)
		}
		return err
	case "runner", "wheel":
		call.Keywords = call.Keywords.Copy()
		call.Keywords.Update(options)
		return r.startRunner(ctx, job.Step{Function: function, Call: call})
	}
	return errors.New("a reaction starts with local., runner. or wheel.")
}

// startRunner does not wait, as an orchestration may take hours.
func (r *reactor) startRunner(ctx context.Context, step job.Step) error {
	select {
	case r.runners <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	r.term.Go(func(ctx context.Context) error {
		defer func() { <-r.runners }()
		if outcome := r.term.Run(ctx, master.Operator{User: user}, step); outcome.Fault != job.NoFault {
			r.term.Log.Error("a reaction failed", "function", step.Function, "error", outcome.Value)
		}
		return nil
	})
	return nil
}
