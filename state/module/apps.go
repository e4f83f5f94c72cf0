package module

import (
	"natron/state"
	"natron/state/module/apache"
	"natron/state/module/docker"
	"natron/state/module/firewalld"
	"natron/state/module/gem"
	"natron/state/module/iptables"
	"natron/state/module/mysql"
	"natron/state/module/npm"
	"natron/state/module/pip"
	"natron/state/module/postgres"
	"natron/state/module/rabbitmq"
	"natron/state/module/rsync"
	"natron/state/module/selinux"
	"natron/state/module/supervisord"
	"natron/state/module/x509"
)

// appFamilies manage databases, language packages, firewalls, certificates and containers.
func appFamilies() [][]state.Function {
	return [][]state.Function{
		postgres.Functions(),
		mysql.Functions(),
		pip.Functions(),
		npm.Functions(),
		gem.Functions(),
		iptables.Functions(),
		x509.Functions(),
		docker.Functions(),
		firewalld.Functions(),
		rabbitmq.Functions(),
		selinux.Functions(),
		supervisord.Functions(),
		apache.Functions(),
		rsync.Functions(),
	}
}
