package job

import (
	"context"
	"fmt"

	"natron/internal/args"
	"natron/internal/value"
)

// Ordered returns a function whose positional arguments are the named ones. It is for a
// function that shares its struct of arguments with others that Salt orders differently.
func (f Function) Ordered(names ...string) Function {
	run := f.Run
	f.Run = func(ctx context.Context, env *Env, call args.Call) (value.Value, error) {
		if len(call.Positional) > len(names) {
			return nil, &ArgumentError{Function: f.Name, Err: fmt.Errorf("at most %d positional arguments are taken, but %d were given", len(names), len(call.Positional))}
		}
		named := args.Call{Keywords: call.Keywords}
		for i, v := range call.Positional {
			if call.Keywords.Has(names[i]) {
				return nil, &ArgumentError{Function: f.Name, Err: fmt.Errorf("argument '%s' is given twice", names[i])}
			}
			named = named.With(names[i], v)
		}
		return run(ctx, env, named)
	}
	return f
}
