package run

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
)

const slotPrefix = "__slot__:salt:"

// IsSlot reports whether a value is only known when its state runs.
func IsSlot(v value.Value) bool {
	text, ok := v.(string)
	return ok && strings.HasPrefix(text, slotPrefix)
}

// slotDepth is how deep in an argument Salt looks for slots: in a dict in a list.
const slotDepth = 2

// fillSlots replaces each "__slot__:salt:function(arguments).key ~ suffix" with its value.
func fillSlots(ctx context.Context, env *job.Env, keywords *value.Dict) error {
	_, err := filled(ctx, env, keywords, slotDepth+1)
	return err
}

func filled(ctx context.Context, env *job.Env, v value.Value, depth int) (_ value.Value, err error) {
	if IsSlot(v) {
		slot := value.Str(v)
		if v, err = evaluateSlot(ctx, env, slot[len(slotPrefix):]); err != nil {
			return nil, fmt.Errorf("the slot '%s' failed: %w", slot, err)
		}
		return v, nil
	}
	if d, ok := v.(*value.Dict); ok && depth > 0 {
		for key, item := range d.All() {
			result, err := filled(ctx, env, item, depth-1)
			if err != nil {
				return nil, err
			} else if IsSlot(item) {
				d.Put(key, result)
			}
		}
	} else if list, ok := v.(*value.List); ok && depth > 0 {
		for i := 0; i < len(list.Items) && err == nil; i++ {
			list.Items[i], err = filled(ctx, env, list.Items[i], depth-1)
		}
	}
	return v, err
}

func evaluateSlot(ctx context.Context, env *job.Env, text string) (value.Value, error) {
	name, rest, _ := strings.Cut(text, "(")
	call, rest, err := parseSlotCall(rest)
	if err != nil {
		return nil, err
	}
	result, err := env.Call(ctx, strings.TrimSpace(name), call)
	if err != nil {
		return nil, err
	}
	path, suffix, _ := strings.Cut(rest, "~")
	if path = strings.TrimPrefix(strings.TrimSpace(path), "."); path != "" {
		result, _ = value.Traverse(result, path, ".")
	}
	if text, ok := result.(string); ok {
		return text + strings.TrimSpace(suffix), nil
	}
	return result, nil
}

// parseSlotCall reads arguments up to the closing bracket, and returns what follows. As in Salt,
// every argument is text, and spaces count only inside quotes.
func parseSlotCall(text string) (call args.Call, rest string, err error) {
	var word []byte
	var key string
	var quote byte
	depth, started := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && (quote == 0 || text[i+1] == quote || text[i+1] == '\\'):
			i++
			word, started = append(word, text[i]), true
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			word = append(word, c)
		case c == '"' || c == '\'':
			quote, started = c, true
		case depth == 0 && c == '=':
			key, word = string(word), nil
		case depth == 0 && (c == ',' || c == ')'):
			if key != "" {
				call = call.With(key, string(word))
			} else if started {
				call.Positional = append(call.Positional, string(word))
			}
			if key, word, started = "", nil, false; c == ')' {
				return call, text[i+1:], nil
			}
		case c > ' ':
			depth += strings.Count("([{", string(c)) - strings.Count(")]}", string(c))
			word, started = append(word, c), true
		}
	}
	return call, "", errors.New("it is not of the form function(arguments)")
}
