package proxy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"natron/internal/job"
	"natron/minion/function/states"
	"natron/proxy/function"
	"natron/state"
	"natron/state/module"
)

// Functions returns the execution functions that only proxy minions have.
func Functions() []job.Function { return function.Functions() }

// States returns the state functions that only proxy minions have.
func States() []state.Function { return function.States() }

// checkNotHost refuses the families that manage a server: on a proxy they would act on its host,
// once for every device.
func checkNotHost(name string) error {
	switch family, _, _ := strings.Cut(name, "."); family {
	case "pkg", "pkgrepo", "lowpkg", "apt", "debconf", "pip", "npm", "gem", "alternatives", "service", "systemd", "user", "group", "shadow",
		"ssh", "ssh_auth", "ssh_known_hosts", "cron", "at", "host", "hosts", "hostname", "sysctl", "sysfs", "kmod", "mount", "timezone",
		"locale", "alias", "aliases", "ps", "system", "selinux", "iptables", "nftables", "firewalld", "blockdev":
	default:
		if !slices.Contains([]string{"network.mod_hostname", "network.system", "network.managed", "disk.format", "disk.wipe", "disk.tune", "disk.resize2fs"}, name) {
			return nil
		}
	}
	if name == "pkg.version_cmp" { // it only compares its arguments
		return nil
	}
	return fmt.Errorf("'%s' is refused on a proxy minion: it would act on the proxy's own host, not on the device", name)
}

// functionTable is a minion's functions, as a proxy has them.
type functionTable struct {
	own    job.Table
	minion job.Functions
}

func newFunctionTable(minion job.Functions) functionTable {
	all := state.Table(sync.OnceValue(func() map[string]*state.Function {
		table := module.Builtin()
		for _, function := range States() {
			table[function.Name] = &function
		}
		return table
	}))
	return functionTable{job.NewTable(Functions(), []job.Function{function.Ping()}, states.Functions(stateTable{all})), minion}
}

// Lookup implements job.Functions.
func (t functionTable) Lookup(ctx context.Context, env *job.Env, name string) (*job.Function, error) {
	if own, ok := t.own[name]; ok {
		return own, nil
	} else if err := checkNotHost(name); err != nil {
		return nil, err
	}
	return t.minion.Lookup(ctx, env, name)
}

// Names implements job.Functions.
func (t functionTable) Names(ctx context.Context, env *job.Env) []string {
	names := slices.Concat(t.own.Names(ctx, env), t.minion.Names(ctx, env))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return checkNotHost(name) != nil })
}

// stateTable is state functions without those that manage a server.
type stateTable struct{ all state.Functions }

// Lookup implements state.Functions.
func (t stateTable) Lookup(ctx context.Context, env *job.Env, name string) (*state.Function, error) {
	if err := checkNotHost(name); err != nil {
		return nil, err
	}
	return t.all.Lookup(ctx, env, name)
}
