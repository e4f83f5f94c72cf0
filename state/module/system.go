package module

import (
	"natron/state"
	"natron/state/module/account"
	"natron/state/module/alternatives"
	"natron/state/module/blockdev"
	"natron/state/module/cron"
	"natron/state/module/debconf"
	"natron/state/module/host"
	"natron/state/module/kernel"
	"natron/state/module/mount"
	"natron/state/module/pkg"
	"natron/state/module/pkgrepo"
	"natron/state/module/region"
	"natron/state/module/service"
	"natron/state/module/ssh"
)

// systemFamilies manage packages, services, accounts and the rest of a server.
func systemFamilies() [][]state.Function {
	return [][]state.Function{
		account.Functions(),
		alternatives.Functions(),
		blockdev.Functions(),
		cron.Functions(),
		debconf.Functions(),
		host.Functions(),
		kernel.Functions(),
		mount.Functions(),
		pkg.Functions(),
		pkgrepo.Functions(),
		region.Functions(),
		service.Functions(),
		ssh.Functions(),
	}
}
