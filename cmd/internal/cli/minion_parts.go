package cli

import (
	"context"

	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
	"natron/minion"
	"natron/minion/beacon"
	"natron/minion/function"
	"natron/minion/function/mine"
	"natron/minion/grains"
	"natron/minion/schedule"
	"natron/state/custom"
)

// minionOptions puts together a minion of this machine. The caller's way of running it sets Link.
func minionOptions(common *commonFlags, settings *config.Config, logFile string) (minion.Options, error) {
	log, err := common.logger(settings, logFile)
	functions, process := custom.Functions(function.OnDemand(aboutMaster)), &job.Store{}
	return minion.Options{
		Config:    settings,
		Functions: functions,
		Grains: func(ctx context.Context, settings *config.Config) (*value.Dict, error) {
			machine := grains.Machine(settings)
			custom.AddGrains(ctx, job.Env{Config: settings, Grains: machine, Functions: functions, Log: log, Process: process})
			return grains.Complete(machine, settings)
		},
		Extensions: []minion.Extension{mine.KeepFresh, schedule.Run, beacon.Run},
		Process:    process,
		Log:        log,
	}, err
}
