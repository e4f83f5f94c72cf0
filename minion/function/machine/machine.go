// Package machine has the system functions, which reboot, power off and set the clock.
package machine

import (
	"context"
	"errors"
	"os"
	"strconv"

	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
)

// graceSeconds is the time that the job's return has to reach the master.
const graceSeconds = "3"

// Functions returns the system functions.
func Functions() []job.Function {
	return append(clockFunctions(),
		shutdown("reboot", "Reboots the machine, after returning.", "-r"),
		shutdown("shutdown", "Shuts the machine down, after returning.", "-h"),
		shutdown("poweroff", "Powers the machine off, after returning.", "-P"),
		shutdown("halt", "Halts the machine, after returning.", "-H"),
	)
}

type timeArgs struct {
	Minutes int `arg:"at_time" doc:"Minutes to wait."`
}

func shutdown(name, doc, flag string) job.Function {
	return job.Define("system."+name, doc, func(ctx context.Context, env *job.Env, a timeArgs) (value.Value, error) {
		program := process.Which(env, "shutdown")
		switch {
		case a.Minutes < 0:
			return nil, errors.New("at_time cannot be in the past")
		case program == "":
			return nil, errors.New("the program shutdown is not installed")
		case a.Minutes > 0:
			return process.Output(ctx, env, program, flag, "+"+strconv.Itoa(a.Minutes))
		case os.Geteuid() != 0: // nobody would see it fail
			return nil, errors.New("only root can shut the machine down")
		}
		_, err := process.Command{Argv: []string{"sh", "-c", `sleep "$0" && exec "$@"`, graceSeconds, program, flag, "now"}}.Start(ctx, env)
		return "", err
	})
}
