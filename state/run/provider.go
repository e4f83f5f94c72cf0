package run

import (
	"fmt"

	"natron/internal/args"
	"natron/internal/value"
	"natron/state"
	"natron/state/compile"
)

// providers returns what a chunk's provider argument adds to the providers setting.
func providers(chunk *compile.Chunk, function *state.Function) (*value.Dict, error) {
	given := chunk.Low.Get("provider")
	if !value.Truth(given) || function.Takes("provider") {
		return nil, nil
	}
	named, chosen := value.DictOf(chunk.Module, given), &value.Dict{}
	if _, isText := given.(string); !isText {
		if err := args.Convert(given, &named); err != nil {
			return nil, fmt.Errorf("provider: %w", err)
		}
	}
	for family, module := range named.Named() {
		switch family + " " + value.Str(module) {
		case "pkg aptpkg", "pkg yumpkg", "service systemd_service", "service debian_service", "service rh_service", "service linux_service":
			chosen.Set(family, module)
		case "pkg apt", "pkg yum", "pkg dnf", "service systemd", "service service":
			// Salt 3006 has no modules of these older names, and keeps the machine's own.
		default:
			return nil, fmt.Errorf("the provider '%s' for %s is not supported by Natron", value.Str(module), family)
		}
	}
	return chosen, nil
}
