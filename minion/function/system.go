package function

import (
	"natron/internal/job"
	"natron/minion/function/account"
	"natron/minion/function/alternatives"
	"natron/minion/function/cron"
	"natron/minion/function/debconf"
	"natron/minion/function/host"
	"natron/minion/function/kernel"
	"natron/minion/function/machine"
	"natron/minion/function/mount"
	"natron/minion/function/pkg"
	"natron/minion/function/pkgrepo"
	"natron/minion/function/region"
	"natron/minion/function/service"
	"natron/minion/function/ssh"
	"natron/minion/function/status"
)

// systemFamilies manage packages, services, accounts and the rest of a server.
func systemFamilies() [][]job.Function {
	return [][]job.Function{
		account.Functions(),
		alternatives.Functions(),
		cron.Functions(),
		debconf.Functions(),
		host.Functions(),
		kernel.Functions(),
		machine.Functions(),
		mount.Functions(),
		pkg.Functions(),
		pkgrepo.Functions(),
		region.Functions(),
		service.Functions(),
		ssh.Functions(),
		status.Functions(),
	}
}
