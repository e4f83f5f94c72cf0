package packages

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"natron/internal/system/process"
	"natron/internal/value"
)

// Selections returns dpkg's wish (install, hold, deinstall or purge) for each package that a glob matches.
func (m *Manager) Selections(ctx context.Context, pattern string) (*value.Dict, error) {
	listing, err := process.Output(ctx, m.env, "dpkg", "--get-selections", "--", pattern)
	return ParseSelections(listing), err
}

// ParseSelections reads the format of dpkg --get-selections.
func ParseSelections(listing string) *value.Dict {
	wishes := &value.Dict{}
	for line := range strings.Lines(listing) {
		if words := strings.Fields(line); len(words) == 2 && words[0][0] != '#' {
			wishes.Set(words[0], words[1])
		}
	}
	return wishes
}

// SetSelections records a wish for each of some packages.
func (m *Manager) SetSelections(ctx context.Context, wishes *value.Dict) error {
	var lines strings.Builder
	for name, wish := range wishes.Named() {
		if !slices.Contains([]value.Value{"install", "hold", "deinstall", "purge"}, wish) || len(strings.Fields(name)) != 1 {
			return fmt.Errorf("'%s %s' is not a package with one of install, hold, deinstall and purge", name, value.Str(wish))
		}
		fmt.Fprintln(&lines, name, wish)
	}
	defer m.forget()
	_, err := process.Command{Argv: []string{"dpkg", "--set-selections"}, Stdin: strings.NewReader(lines.String())}.Output(ctx, m.env)
	return err
}
