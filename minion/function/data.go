package function

import (
	"natron/internal/job"
	"natron/minion/function/datastore"
	"natron/minion/function/defaults"
	"natron/minion/function/dns"
	"natron/minion/function/grainsquery"
	"natron/minion/function/hashutil"
	"natron/minion/function/logging"
	"natron/minion/function/match"
	"natron/minion/function/network"
	"natron/minion/function/random"
	"natron/minion/function/secrets"
	"natron/minion/function/settings"
	"natron/minion/function/slsutil"
)

// dataFamilies look up and reshape data, mostly for templates.
func dataFamilies() [][]job.Function {
	return [][]job.Function{
		defaults.Functions(), dns.Functions(), grainsquery.Functions(), hashutil.Functions(), logging.Functions(),
		match.Functions(), network.Functions(), random.Functions(), settings.Functions(), slsutil.Functions(),
		datastore.Functions(), secrets.SDBFunctions(), secrets.VaultFunctions(),
	}
}
