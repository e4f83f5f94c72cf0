// Package ssh is salt-ssh: it runs jobs on hosts that have only sshd and a shell. It drives the system's
// ssh, so that the agent, jump hosts and all of ssh_config mean just what they mean to ssh.
package ssh

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"natron/fileserver"
	"natron/internal/job"
	"natron/internal/value"
	"natron/internal/version"
	"natron/master"
	"natron/transport"
)

const defaultMaxProcs = 25

// Client runs jobs on the hosts of a roster.
type Client struct {
	master.Options
	Roster []*Host

	files    *fileserver.Source
	process  job.Store
	synced   sync.Once
	programs sync.Map   // a func() (program, error) by architecture
	keygen   sync.Mutex // held while a key to deploy is made
}

// Open reads the roster. Private names further files that no host may fetch.
func Open(ctx context.Context, options master.Options, private ...string) (*Client, error) {
	c := &Client{Options: options}
	private = slices.DeleteFunc(private, func(path string) bool { return path == "" })
	if err := c.serveAllBut(private); err != nil {
		return nil, err
	}
	if err := c.readRoster(ctx); err != nil {
		return nil, err
	}
	private = append(private, c.RosterFile())
	keys := map[string]bool{"": true}
	for _, host := range c.Roster {
		if !keys[host.Key] {
			keys[host.Key], private = true, append(private, host.Key)
		}
	}
	return c, c.serveAllBut(private)
}

func (c *Client) serveAllBut(private []string) (err error) {
	c.files, err = fileserver.NewSource(c.Config, &c.process, append(master.Secrets(c.Config), private...))
	c.files.Log = c.Log
	return err
}

// Close ends what rendering has started.
func (c *Client) Close() error { return c.process.Close() }

// Order is what to do on each host: a job or, if Raw is set, a shell command.
type Order struct {
	Job transport.Job
	Raw string
}

// Result is how an order ended on one host.
type Result struct {
	ID      string
	Outcome job.Outcome
	Notes   string // for standard error: the remote end's log, and why the pillar failed
}

// Run yields one result for each host, as they come, and then closes the channel.
func (c *Client) Run(ctx context.Context, hosts []*Host, order Order) <-chan Result {
	results, waiting := make(chan Result), make(chan *Host, len(hosts))
	for _, host := range hosts {
		waiting <- host
	}
	close(waiting)
	var workers sync.WaitGroup
	for range min(len(hosts), max(1, cmp.Or(c.Config.Int("ssh_max_procs"), defaultMaxProcs))) {
		workers.Go(func() {
			for host := range waiting {
				results <- c.visit(ctx, host, order)
			}
		})
	}
	go func() {
		workers.Wait()
		close(results)
	}()
	return results
}

// visit is one host's part in an order.
type visit struct {
	*Client
	host  *Host
	notes transcript
}

func (c *Client) visit(ctx context.Context, host *Host, order Order) Result {
	v := &visit{Client: c, host: host, notes: transcript{keep: keptLog}}
	outcome, err := v.perform(ctx, order)
	if err != nil {
		outcome = job.Failure(job.NoReturn, "ERROR: %v", err)
	}
	return Result{ID: host.ID, Outcome: outcome, Notes: v.notes.String()}
}

func (v *visit) perform(ctx context.Context, order Order) (job.Outcome, error) {
	if v.host.fault != nil {
		return job.Outcome{}, v.host.fault
	}
	if v.Config.Bool("ssh_key_deploy") {
		if err := v.deployKey(ctx); err != nil {
			return job.Outcome{}, fmt.Errorf("the key was not deployed: %w", err)
		}
	}
	if order.Raw != "" {
		return v.runRaw(ctx, "", order.Raw)
	}
	settings, err := value.Encode(v.minionSettings())
	if err != nil {
		return job.Outcome{}, err
	}
	launch := transport.Launch{Job: order.Job, Settings: settings, Pulse: min(v.host.timeout()/4, 5*time.Second)}
	outcome, reached, err := v.runJob(ctx, launch, v.Config.Bool("regen_thin"))
	if reached == startingKept && ctx.Err() == nil { // the kept program may be damaged, and no job was sent
		outcome, _, err = v.runJob(ctx, launch, true)
	}
	return outcome, err
}

// runJob uses one connection for everything, the upload included.
func (v *visit) runJob(ctx context.Context, launch transport.Launch, upload bool) (job.Outcome, stage, error) {
	s, err := v.connect(ctx, remote{command: v.startCommand, sudo: v.host.Sudo, keep: keptLog})
	if err != nil {
		return job.Outcome{}, connecting, err
	}
	var outcome transport.Outcome
	if err = v.start(s, upload); err == nil {
		s.stage = running
		server := transport.StreamServer{ID: v.host.ID, Handlers: v.handlers(), MaxResult: v.Config.Int("max_return_bytes")}
		outcome, err = server.Serve(s.ctx, s, s.input, launch)
	}
	if err == nil && v.Config.Bool("ssh_wipe") {
		s.stage = wiping
		_, err = s.await("wiped")
	}
	if err = s.end(err); err != nil {
		return job.Outcome{}, s.stage, err
	}
	_, _ = io.WriteString(&v.notes, s.ownErrors())
	return outcome.Decode(), s.stage, nil
}

func checkRelease(ready string) error {
	if own := fmt.Sprintf("%d %s", transport.StreamVersion, version.Natron()); ready != own {
		return fmt.Errorf("the program for this host's CPU is of another release: it says '%.60s', and this one '%s'", ready, own)
	}
	return nil
}
