// Package event is the event.* states, which send events to the master.
package event

import (
	"context"

	"natron/internal/args"
	"natron/internal/value"
	"natron/state"
)

// Functions returns the family.
func Functions() []state.Function {
	wait := state.Watching("event.wait", "Sends an event only when a watched state changes.", idle, send)
	return []state.Function{state.Watching("event.send", "Sends an event on every run.", send, send), wait, wait.Alias("event.watch")}
}

type sendArgs struct {
	Name        string      `arg:"name" doc:"The event's tag."`
	Data        *value.Dict `arg:"data" doc:"Its data; further arguments are passed on to the function event.send."`
	ShowChanged bool        `arg:"show_changed" default:"true" doc:"Whether sending counts as a change."`
	More        *value.Dict `arg:",extra"`
}

func idle(context.Context, state.Env, sendArgs) (state.Plan, error) { return state.Unchanged(""), nil }

func send(_ context.Context, env state.Env, a sendArgs) (state.Plan, error) {
	var changes *value.Dict
	var data value.Value
	if a.Data != nil {
		data = a.Data
	}
	if a.ShowChanged {
		changes = value.DictOf("tag", a.Name, "data", data)
	}
	return state.Change(state.Would(changes, "Event would have been fired"), state.Done(changes, "Event fired"), func(ctx context.Context) error {
		_, err := env.Call(ctx, "event.send", args.Call{Positional: []value.Value{a.Name, data}, Keywords: a.More})
		return err
	}), nil
}
