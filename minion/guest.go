package minion

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
	"natron/internal/version"
	"natron/renderer"
	"natron/state/custom"
	"natron/transport"
)

// Guest is the remote end of salt-ssh. It starts in its own folder, and runs one job that comes over
// standard input and output.
type Guest struct {
	Mark    string // starts the line by which salt-ssh knows that the stream begins
	Install string // the SHA-256 that this program must have, if it has just been uploaded
	// Options puts a minion together. The guest sets Link itself.
	Options func(settings *config.Config) (Options, error)
}

// Run returns once the outcome is sent. If the connection ends first, the job is stopped.
func (g Guest) Run(ctx context.Context) error {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGHUP) // a job must live to remove its temporary files
	folder, err := g.settle()
	if err != nil {
		return err
	}
	from, to, err := takeStandardStreams()
	if err != nil {
		return err
	}
	fmt.Fprintf(to, "\n%s ready %d %s\n", g.Mark, transport.StreamVersion, version.Natron())
	stream, err := transport.OpenStream(from, to)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		<-stream.Lost()
		stop(&KillError{Signal: int(syscall.SIGHUP)})
	}()
	outcome, err := g.runJob(ctx, folder, stream)
	if err != nil {
		outcome = job.Failure(job.Errored, "ERROR: %v", err)
	}
	return stream.Finish(transport.OutcomeOf(outcome))
}

func (g Guest) runJob(ctx context.Context, folder string, stream *transport.StreamCaller) (job.Outcome, error) {
	request, err := stream.Launch.Job.Request()
	if err != nil {
		return job.Outcome{}, err
	}
	settings, err := guestSettings(folder, stream.Launch.Settings)
	if err != nil {
		return job.Outcome{}, err
	}
	options, err := g.Options(settings)
	if err != nil {
		return job.Outcome{}, err
	}
	defer options.Process.Close()
	options.Link = guestLink{&RemoteLink{Caller: stream}}
	runner, err := NewRunner(ctx, options)
	if err != nil {
		return job.Outcome{}, err
	}
	outcome := runner.Run(ctx, request)
	return outcome, os.RemoveAll(settings.CachePath("rendered")) // templates may hold pillar
}

// guestSettings owes nothing to the host's /etc/salt, which may be another master's.
func guestSettings(folder string, sent value.Encoded) (*config.Config, error) {
	given, err := sent.Dict()
	if err != nil {
		return nil, err
	}
	overrides := value.DictOf("root_dir", folder)
	overrides.Update(given)
	overrides.Update(value.DictOf("__cli", "salt-call", "file_client", "remote", custom.TransientSetting, true))
	return config.Load(config.Minion, filepath.Join(folder, "etc"), overrides)
}

// takeStandardStreams keeps the session's pipes from whatever the job prints, reads or leaves running.
func takeStandardStreams() (from, to *os.File, err error) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return nil, nil, err
	}
	defer null.Close()
	in, inErr := unix.FcntlInt(0, unix.F_DUPFD_CLOEXEC, 3)
	out, outErr := unix.FcntlInt(1, unix.F_DUPFD_CLOEXEC, 3)
	err = errors.Join(inErr, outErr, unix.Dup3(int(null.Fd()), 0, 0), unix.Dup3(2, 1, 0))
	return os.NewFile(uintptr(in), "ssh input"), os.NewFile(uintptr(out), "ssh output"), err
}

// guestLink has files and pillar, and none of a master's other services.
type guestLink struct{ *RemoteLink }

// CompilePillar restores the mark that the wire drops, so that the yaml filter writes what it does under salt-call.
func (l guestLink) CompilePillar(ctx context.Context, env *job.Env, pillarenv string) (*value.Dict, error) {
	pillar, err := l.RemoteLink.CompilePillar(ctx, env, pillarenv)
	for _, section := range pillar.All() {
		renderer.MarkOrdered(section)
	}
	return pillar, err
}

func (guestLink) PublishGrains(context.Context, *value.Dict) error { return nil }

func (guestLink) Ask(_ context.Context, service string, _ *value.Dict) (value.Value, error) {
	return nil, fmt.Errorf("%s: %w", service, job.ErrNoMaster)
}
