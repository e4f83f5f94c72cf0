package function

import (
	"natron/internal/job"
	"natron/minion/function/apache"
	"natron/minion/function/gem"
	"natron/minion/function/iptables"
	"natron/minion/function/mysql"
	"natron/minion/function/npm"
	"natron/minion/function/pip"
	"natron/minion/function/postgres"
	"natron/minion/function/rabbitmq"
	"natron/minion/function/selinux"
	"natron/minion/function/supervisord"
	"natron/minion/function/x509"
)

// appFamilies manage databases, language packages, daemons, host security and certificates.
func appFamilies() [][]job.Function {
	return [][]job.Function{
		postgres.Functions(),
		mysql.Functions(),
		pip.Functions(),
		npm.Functions(),
		gem.Functions(),
		iptables.Functions(),
		x509.Functions(),
		rabbitmq.Functions(),
		selinux.Functions(),
		supervisord.Functions(),
		apache.Functions(),
	}
}
