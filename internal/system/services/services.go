// Package services starts, stops and enables services, through systemd or init scripts.
package services

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/observed"
	"natron/internal/system/process"
)

// Status is where a service stands.
type Status struct {
	Available, Running, Enabled bool
	// Static says that the unit can be neither enabled nor disabled.
	Static bool
	// Starting says that it is on its way up, or waits to be restarted after a crash.
	Starting bool
}

// Group is a kind of service to list.
type Group int

// Enabled and Disabled leave out what is static.
const (
	All Group = iota
	Enabled
	Disabled
	Static
	Running
)

// Options steer an action.
type Options struct {
	NoBlock       bool `arg:"no_block,keyword" doc:"Do not wait for systemd to finish."`
	Unmask        bool `arg:"unmask,keyword" doc:"Unmask the unit first."`
	UnmaskRuntime bool `arg:"unmask_runtime,keyword" doc:"Lift a mask that lasts until the next boot first."`
}

// Manager is the machine's service manager.
type Manager interface {
	// Status describes a service. Others names services that will soon be asked about too. The
	// answer is kept until the job changes something.
	Status(ctx context.Context, name string, others ...string) (Status, error)
	// Do carries out start, stop, restart, reload, force-reload, enable or disable. Deferred says
	// that the action was only queued.
	Do(ctx context.Context, action, name string, options Options) (deferred bool, err error)
	// List returns the names of a group of services, sorted.
	List(ctx context.Context, group Group) ([]string, error)
}

// For returns systemd if the machine was booted with it, and else the init scripts.
func For(env *job.Env) Manager {
	if files.IsDir("/run/systemd/system") || strings.TrimSuffix(env.Config.Dict("providers").Text("service"), "_service") == "systemd" {
		return Systemd{env}
	}
	return scripts{env}
}

// Offline reports whether systemd is installed and not running, as while an image is built. Naming a
// service manager in the providers setting overrules that.
func Offline(env *job.Env) bool {
	return !files.IsDir("/run/systemd/system") && !env.Config.Dict("providers").Has("service") && process.Which(env, "systemctl") != ""
}

// Fresh describes a service as it is at this moment.
func Fresh(ctx context.Context, env *job.Env, name string) (Status, error) {
	observed.Forget(env)
	return For(env).Status(ctx, name)
}

// IsTemplate reports whether a name is that of a unit such as getty@, which cannot run.
func IsTemplate(name string) bool { return strings.Contains(name+".", "@.") }

func isName(name string) bool {
	return name != "" && name[0] != '-' && !strings.ContainsAny(name, "/*?[ \n")
}

func checkName(name string) error {
	if !isName(name) {
		return fmt.Errorf("'%s' is not the name of a service", name)
	}
	return nil
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
