package minion

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"natron/internal/job"
	"natron/internal/value"
)

// KillError is the cause with which an operator ends a job's context.
type KillError struct{ Signal int }

func (e *KillError) Error() string {
	return fmt.Sprintf("The job was stopped by signal %d.", e.Signal)
}

type runningJob struct {
	request job.Request
	stop    context.CancelCauseFunc
	state   string
}

type runningJobs struct {
	mu   sync.Mutex
	jobs map[string]*runningJob

	lastState time.Time // when a job that ran states last ended
}

func (r *runningJobs) add(ctx context.Context, request job.Request) (context.Context, func()) {
	ctx, stop := context.WithCancelCause(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.jobs == nil {
		r.jobs = map[string]*runningJob{}
	}
	r.jobs[request.JID] = &runningJob{request: request, stop: stop}
	return ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if running := r.jobs[request.JID]; running != nil && running.state != "" {
			r.lastState = time.Now()
		}
		delete(r.jobs, request.JID)
		stop(nil)
	}
}

// Progress implements job.Host.
func (r *Runner) Progress(jid, state string) {
	r.running.mu.Lock()
	defer r.running.mu.Unlock()
	if running := r.running.jobs[jid]; running != nil {
		running.state = state
	}
}

// RanStatesSince reports whether a job has been running states at any time since then.
func (r *Runner) RanStatesSince(then time.Time) bool {
	r.running.mu.Lock()
	defer r.running.mu.Unlock()
	for _, running := range r.running.jobs {
		if running.state != "" {
			return true
		}
	}
	return r.running.lastState.After(then)
}

// States returns the state that each running job is in, by job id.
func (r *Runner) States() map[string]string {
	r.running.mu.Lock()
	defer r.running.mu.Unlock()
	states := make(map[string]string, len(r.running.jobs))
	for jid, running := range r.running.jobs {
		states[jid] = running.state
	}
	return states
}

// Running describes the running jobs, oldest first, as saltutil.running does.
func (r *Runner) Running() []*value.Dict {
	r.running.mu.Lock()
	defer r.running.mu.Unlock()
	var described []*value.Dict
	for _, jid := range slices.Sorted(maps.Keys(r.running.jobs)) {
		request := r.running.jobs[jid].request
		function, arguments := request.Describe()
		described = append(described, value.DictOf("fun", function, "arg", arguments, "jid", jid, "pid", os.Getpid(),
			"ret", strings.Join(request.Returners, ","), "tgt", request.Target, "tgt_type", request.TargetKind, "user", request.User))
	}
	return described
}

// Kill ends a job, with the commands that it runs, and reports whether it was running.
func (r *Runner) Kill(jid string, signal int) bool {
	r.running.mu.Lock()
	defer r.running.mu.Unlock()
	running := r.running.jobs[jid]
	if running != nil {
		running.stop(&KillError{Signal: signal})
	}
	return running != nil
}
