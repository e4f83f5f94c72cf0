package run

import (
	"fmt"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/value"
	"natron/state"
	"natron/state/compile"
)

// Keywords returns a copy of the arguments that a chunk's function gets.
func Keywords(chunk *compile.Chunk, function *state.Function) *value.Dict {
	keywords := value.NewDict(max(chunk.Low.Len()-6, 1))
	for key, v := range chunk.Low.All() {
		name := value.Str(key)
		if name != "state" && name != "fun" && !strings.HasPrefix(name, "__") && (function.Takes(name) || !state.IsGlobal(name)) {
			keywords.Put(key, value.Clone(v))
		}
	}
	return keywords
}

// Unrunnable reports a fault in a chunk's name or global arguments.
func Unrunnable(chunk *compile.Chunk, function *state.Function) error {
	name := chunk.Low.Get("name")
	if _, isText := name.(string); !isText {
		return fmt.Errorf("ID '%s' in SLS '%s' is not formed as a string, but is a %s", chunk.Name, chunk.SLS, value.TypeName(name))
	}
	_, err := providers(chunk, function)
	return err
}

// Stray is an argument that a state's function does not have.
type Stray struct {
	Key     string
	Likely  string // the argument that it is a near miss of, or ""
	Message string
}

// Strays returns the arguments of a chunk that are worth a warning or an error.
func Strays(chunk *compile.Chunk, function *state.Function) []Stray {
	if function.Spec == nil || function.PassesOn {
		return nil
	}
	var strays []Stray
	for key, v := range chunk.Low.Named() {
		if key == "name" || strings.HasPrefix(key, "_") || function.Takes(key) || state.IsGlobal(key) {
			continue
		}
		stray := Stray{Key: key, Message: fmt.Sprintf("%s has no argument '%s'", function.Name, key)}
		if !chunk.Inherited(key) {
			stray.Likely = likelyKey(key, v, function.Spec())
		}
		if stray.Likely != "" {
			stray.Message += fmt.Sprintf("; did you mean '%s'?", stray.Likely)
		} else if function.Spec().TakesAnyKeyword() {
			continue
		}
		strays = append(strays, stray)
	}
	return strays
}

// likelyKey also weighs the value, so that "match: x" is not taken for watch, nor "create: True" for creates.
func likelyKey(key string, v value.Value, spec *args.Spec) string {
	candidates := slices.Concat(spec.Names(), state.OptionKeys)
	switch v.(type) {
	case *value.List, *value.Dict:
		candidates = append(candidates, state.RequisiteKeys...)
	case bool:
		candidates = slices.DeleteFunc(candidates, func(name string) bool { return name == "creates" || name == "umask" })
	}
	return args.Nearest(key, candidates)
}
