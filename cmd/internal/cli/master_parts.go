package cli

import (
	"maps"
	"sync"

	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master"
	"natron/master/mine"
	"natron/master/orchestrate"
	"natron/master/peer"
	"natron/master/reactor"
	"natron/master/received"
	"natron/master/returner"
	"natron/master/runner"
	"natron/master/sources"
	"natron/minion/function"
	"natron/minion/function/secrets"
	"natron/minion/function/states"
	"natron/minion/function/sys"
	"natron/minion/function/test"
	"natron/minion/grains"
	"natron/state"
	"natron/state/custom"
	"natron/state/module"
)

// masterOptions puts together a master.
func masterOptions(common *commonFlags, settings *config.Config, logFile string) (master.Options, error) {
	log, err := common.logger(settings, logFile)
	own := sync.OnceValue(func() *value.Dict { return grains.Machine(settings) })
	return master.Options{
		Config:     settings,
		Log:        log,
		Functions:  custom.Functions(masterFunctions()),
		Runners:    custom.Runners(runners()),
		Grains:     func() *value.Dict { return own().Clone() },
		Extensions: []func(*master.Term) error{reactor.Start, mine.Start, peer.Start, received.Start, returner.Start, sources.Start},
	}, err
}

func runners() job.Table {
	return runner.Builtin(sys.ForRunners(), test.ForRunners(), orchestrate.Runners(), mine.Runners(), sources.Runners(), secrets.SDBFunctions(), custom.Syncer{}.Functions())
}

func aboutMaster() []job.Function { return sys.AboutMaster(runners) }

// masterFunctions are a minion's, with state.* able to run the salt.* states too.
func masterFunctions() job.Table {
	table := function.Builtin()
	maps.Copy(table, job.NewTable(aboutMaster(), orchestrate.Functions(), states.Functions(state.Table(sync.OnceValue(masterStates)))))
	return table
}

func masterStates() map[string]*state.Function {
	table := module.Builtin()
	for _, steering := range orchestrate.States() {
		table[steering.Name] = &steering
	}
	return table
}
