// Package supervisor asks Supervisor through supervisorctl.
package supervisor

import (
	"cmp"
	"context"
	"path/filepath"

	"natron/internal/apps/program"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/process"
)

// Control is how to run supervisorctl.
type Control struct {
	User   string `arg:"user" doc:"The user that runs supervisorctl."`
	Config string `arg:"conf_file" doc:"Supervisor's configuration file."`
	BinEnv string `arg:"bin_env" doc:"A virtual environment, or the path of supervisorctl."`
}

// Tool returns supervisorctl.
func (c Control) Tool(env *job.Env) program.Tool {
	path := cmp.Or(c.BinEnv, "supervisorctl")
	if c.BinEnv != "" && files.IsDir(c.BinEnv) {
		path = filepath.Join(c.BinEnv, "bin/supervisorctl")
	}
	return program.New(env, path).As(c.User).Option("-c", c.Config)
}

// Status returns a line for each process, or for those that are named.
func (c Control) Status(ctx context.Context, env *job.Env, names ...string) (string, error) {
	const someAreStopped = 3
	tool := c.Tool(env).With("status").With(names...)
	return program.Remember(tool, "", func() (string, error) {
		result, err := tool.Try(ctx)
		if err == nil && result.Code != 0 && result.Code != someAreStopped {
			err = &program.NotReady{Err: &process.ExitError{Program: "supervisorctl", Result: result}}
		}
		return result.Stdout, err
	})
}
