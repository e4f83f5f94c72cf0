// Package selinux reads and sets SELinux's mode, booleans and modules through its tools.
package selinux

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/job"
	"natron/internal/textedit"
	"natron/internal/value"
)

const (
	configPath = "/etc/selinux/config"
	enforcing  = "Enforcing"
	permissive = "Permissive"
	disabled   = "Disabled"
)

// Rows returns the words of each line that a program prints, with brackets and commas as spaces.
func Rows(ctx context.Context, env *job.Env, argv ...string) (all [][]string, err error) {
	listing, err := program.New(env, argv...).Ask(ctx)
	for line := range strings.Lines(listing) {
		if words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("(), \t\n", r) }); len(words) >= 3 {
			all = append(all, words)
		}
	}
	return all, err
}

// ParseMode returns Enforcing, Permissive or Disabled.
func ParseMode(text string) (string, error) {
	switch strings.ToLower(text) {
	case "enforcing", "1":
		return enforcing, nil
	case "permissive", "0":
		return permissive, nil
	case "disabled":
		return disabled, nil
	}
	return "", fmt.Errorf("%s is not an accepted mode", text)
}

// Mode returns the mode that is in effect.
func Mode(ctx context.Context, env *job.Env) (string, error) {
	mode, err := program.New(env, "getenforce").Ask(ctx)
	return strings.TrimSpace(mode), err
}

func modeIn(row string) (text string, isSetting bool) {
	key, text, _ := strings.Cut(row, "=")
	return strings.TrimSpace(text), strings.TrimSpace(key) == "SELINUX"
}

// BootMode returns the mode of the next boot, or "" if none is set.
func BootMode() (mode string, err error) {
	config, err := textedit.Load(configPath)
	if err != nil {
		return "", err
	}
	for _, row := range config.Rows() {
		if text, isSetting := modeIn(row); isSetting {
			mode, _ = ParseMode(text)
		}
	}
	return mode, nil
}

// CanApproach reports whether setenforce brings one mode nearer to another. Only a boot turns SELinux on or off.
func CanApproach(current, wanted string) bool {
	return current != disabled && (current == enforcing) != (wanted == enforcing)
}

// SetMode sets the mode for the next boot, and now as far as that can be done.
func SetMode(ctx context.Context, env *job.Env, wanted string) error {
	current, err := Mode(ctx, env)
	config, unread := textedit.Load(configPath)
	if err = cmp.Or(err, unread); err == nil && CanApproach(current, wanted) {
		err = program.New(env, "setenforce").Do(ctx, map[bool]string{true: "1", false: "0"}[wanted == enforcing])
	}
	if err != nil {
		return err
	}
	config.PutRow("SELINUX="+strings.ToLower(wanted), func(row string) bool {
		_, isSetting := modeIn(row)
		return isSetting
	})
	return config.Save(env)
}

// ParseSwitch returns on or off.
func ParseSwitch(given value.Value) (string, error) {
	switch strings.ToLower(value.Str(given)) {
	case "1", "on", "yes", "true":
		return "on", nil
	case "0", "off", "no", "false":
		return "off", nil
	}
	return "", fmt.Errorf("%s is not a valid value for the boolean", value.Str(given))
}

// Booleans returns the State, Default and Description of each boolean.
func Booleans(ctx context.Context, env *job.Env) (*value.Dict, error) {
	rows, err := Rows(ctx, env, "semanage", "boolean", "-l", "-n")
	all := value.NewDict(len(rows))
	for _, row := range rows {
		all.Set(row[0], value.DictOf("State", row[1], "Default", row[2], "Description", strings.Join(row[3:], " ")))
	}
	return all, err
}

// Modules returns whether each module is Enabled.
func Modules(ctx context.Context, env *job.Env) (*value.Dict, error) {
	rows, err := Rows(ctx, env, "semodule", "-lfull")
	all := value.NewDict(len(rows))
	for _, row := range rows {
		if !all.Has(row[1]) { // the one with the highest priority comes first
			all.Set(row[1], value.DictOf("Enabled", !slices.Contains(row[2:], "disabled"), "Version", nil))
		}
	}
	return all, err
}
