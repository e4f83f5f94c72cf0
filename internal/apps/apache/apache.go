// Package apache drives Debian's switches for the Apache web server, and its password files.
package apache

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/job"
)

// Kind is a kind of part that a link switches on.
type Kind struct {
	Noun      string // as in the name of the state
	Short     string // as in the name of the program
	folder    string
	extension string
}

// Kinds returns modules, sites and pieces of configuration.
func Kinds() []Kind {
	return []Kind{
		{"module", "mod", "mods-enabled", ".load"},
		{"site", "site", "sites-enabled", ".conf"},
		{"conf", "conf", "conf-enabled", ".conf"},
	}
}

// IsEnabled reports whether a part is switched on.
func (k Kind) IsEnabled(name string) bool {
	if k.Noun == "site" && name == "default" && k.IsEnabled("000-default") {
		return true
	}
	if !strings.HasSuffix(name, ".conf") && !strings.HasSuffix(name, k.extension) {
		name += k.extension
	}
	info, err := os.Lstat(filepath.Join("/etc/apache2", k.folder, name))
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// Program returns the name of the program that switches a part on or off.
func (k Kind) Program(on bool) string {
	if on {
		return "a2en" + k.Short
	}
	return "a2dis" + k.Short
}

// Switch switches a part on or off.
func (k Kind) Switch(ctx context.Context, env *job.Env, name string, on bool) error {
	if err := program.CheckNames(name); err != nil {
		return err
	}
	return program.New(env, k.Program(on)).Do(ctx, name)
}

// Verb returns the word for switching on or off.
func Verb(on bool) string {
	if on {
		return "enable"
	}
	return "disable"
}
