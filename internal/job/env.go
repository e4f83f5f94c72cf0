// Package job defines what a running job can reach, what a function is, and how a job ends. The
// minion, the proxy, salt-call, salt-ssh and the master's own rendering all fill in the same Env.
package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"

	"natron/internal/args"
	"natron/internal/config"
	"natron/internal/value"
)

// Site is where a job's data comes from: a master, a local tree or the far end of an SSH connection.
// The caller owns the values that it returns.
type Site interface {
	// CompilePillar renders the minion's pillar afresh. An empty pillarenv means the configured one.
	CompilePillar(ctx context.Context, pillarenv string) (*value.Dict, error)
	// Tops returns the SLS that master_tops adds, as lists by environment.
	Tops(ctx context.Context) (*value.Dict, error)
}

// Host is the minion that runs the job. The caller owns the values that it returns.
type Host interface {
	// Pillar returns the pillar as of the last refresh.
	Pillar(ctx context.Context) (*value.Dict, error)
	// RefreshPillar compiles the pillar, and keeps it for later jobs.
	RefreshPillar(ctx context.Context) (*value.Dict, error)
	// RefreshGrains collects the grains again, keeps them for later jobs and tells the master.
	RefreshGrains(ctx context.Context) (*value.Dict, error)
	// Progress says which state a job is in. It is cheap and never blocks.
	Progress(jid, state string)
	// SendEvent puts an event on the master's bus.
	SendEvent(ctx context.Context, tag string, data *value.Dict) error
}

// Env is everything that a function can reach. Copy it to change a field for part of a job.
type Env struct {
	ID        string // the minion's id
	JID       string
	User      string // who published the job: an operator, or peer:ID for another minion
	Config    *config.Config
	Grains    *value.Dict // the job's own copy
	Files     Files
	Site      Site
	Host      Host
	Functions Functions
	Log       *slog.Logger

	// Pillar returns the job's own copy of the pillar: the same dict on every call.
	Pillar func(ctx context.Context) (*value.Dict, error)

	Saltenv string       // the environment of the SLS being rendered or run; see DefaultSaltenv
	RunAs   string       // the user that commands run as unless they name one
	Umask   *fs.FileMode // the umask for new files and commands, if not the process's

	Job     *Store // lives as long as the job, like Salt's __context__
	Process *Store // shared by every job and every minion of the process, for caches
}

// WithPillar returns a copy of the Env whose functions and templates see this pillar.
func (e *Env) WithPillar(pillar *value.Dict) *Env {
	changed := *e
	changed.Pillar = func(context.Context) (*value.Dict, error) { return pillar, nil }
	return &changed
}

// DefaultSaltenv returns the environment that a salt:// URL means when it names none.
func (e *Env) DefaultSaltenv() string {
	return cmp.Or(e.Saltenv, e.Config.Text("saltenv"), "base")
}

// Call runs an execution function, and returns its value without any exit code.
func (e *Env) Call(ctx context.Context, name string, call args.Call) (value.Value, error) {
	result, err := e.CallForExit(context.WithValue(ctx, nestedKey{}, true), name, call)
	return result.Value, err
}

type nestedKey struct{}

// Nested reports whether a function was reached through Call, as from a template or a state, and is
// not the job's own.
func Nested(ctx context.Context) bool { return ctx.Value(nestedKey{}) != nil }

// CallForExit runs an execution function, and returns its value and exit code.
func (e *Env) CallForExit(ctx context.Context, name string, call args.Call) (Exit, error) {
	function, err := e.Functions.Lookup(ctx, e, name)
	if err != nil {
		return Exit{}, err
	}
	result, err := function.Run(ctx, e, call)
	exit, ok := result.(Exit)
	if !ok {
		exit = Exit{Value: result}
	}
	if exit.Outputter == "" {
		exit.Outputter = function.Outputter
	}
	return exit, err
}

// UnavailableError reports a function that does not exist.
type UnavailableError struct {
	Name   string
	Reason string // why the site's module of that family did not load, if it has one
}

func (e *UnavailableError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("'%s' is not available. %s", e.Name, e.Reason))
}

// ErrNoMaster reports a request for the master by a minion that has none.
var ErrNoMaster = errors.New("this minion has no master")

// Ask calls one of the master's services for minions, such as the mine.
func (e *Env) Ask(ctx context.Context, service string, request *value.Dict) (value.Value, error) {
	host, ok := e.Host.(interface {
		Ask(ctx context.Context, service string, request *value.Dict) (value.Value, error)
	})
	if !ok {
		return nil, ErrNoMaster
	}
	return host.Ask(ctx, service, request)
}
