package state

import (
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/value"
)

// The arguments that every state takes. They must not be changed.
var (
	RequisiteKeys = []string{
		"require", "require_any", "require_in", "watch", "watch_any", "watch_in", "prereq", "prereq_in",
		"onchanges", "onchanges_any", "onchanges_in", "onfail", "onfail_any", "onfail_all", "onfail_in",
		"listen", "listen_in", "use_in",
	}
	OptionKeys = []string{
		"name", "names", "onlyif", "unless", "creates", "check_cmd", "retry", "order", "parallel", "failhard",
		"runas", "umask", "saltenv", "fire_event", "onfail_stop", "cmd_opts_exclude", "aggregate",
		"reload_modules", "reload_grains", "reload_pillar", "force_reload_modules",
	}
	// No argument is taken for a slip of these, as "providers" and "beacons" are likelier a template's variables.
	// Only Windows needs runas_password.
	rareKeys = []string{"provider", "beacon", "beacon_data", "runas_password"}
)

// IsGlobal reports whether a key of a low chunk is for the runner.
func IsGlobal(key string) bool {
	switch key {
	case "name":
		return false
	case "state", "fun", "order", "use", "prerequired":
		return true
	}
	return strings.HasPrefix(key, "__") || slices.Contains(RequisiteKeys, key) || slices.Contains(OptionKeys, key) || slices.Contains(rareKeys, key)
}

// Undeclared returns a copy of the state's arguments that neither its function nor the runner has.
// Salt hands these to a state's template as variables.
func (e Env) Undeclared(spec *args.Spec) *value.Dict {
	extras := value.NewDict(8)
	for name, v := range e.Declared.Named() {
		if _, known := spec.Param(name); !known && !IsGlobal(name) {
			extras.Set(name, value.Clone(v))
		}
	}
	return extras
}
