// Package returner passes jobs, returns and events on to PostgreSQL and syslog. They wait in a stream,
// so a destination that is down delays no job and catches up.
package returner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master"
	"natron/master/events"
	"natron/transport"
)

const (
	formatVersion = 1
	// maxWaiting bounds the disk that destinations that are down can take. Past it the oldest go.
	maxWaiting = 1 << 30
	maxPack    = transport.PartSize
)

// item is something to pass on.
type item struct {
	Version int
	IsEvent bool // for event_return, and not for the tables of jobs
	Tag     string
	Data    value.Encoded
}

// destination is an open connection.
type destination interface {
	write(ctx context.Context, isEvent bool, tag string, data *value.Dict) error
	Close() error
}

type outbox struct {
	term    *master.Term
	name    string
	stream  func(ctx context.Context) (jetstream.Stream, error)
	waiting *events.Queue
}

// Start begins to pass things on.
func Start(term *master.Term) error {
	forEvents, forJobs := term.Config.Strings("event_return"), slices.Concat(term.Config.Strings("master_job_cache"), term.Config.Strings("ext_job_cache"))
	for _, name := range slices.Concat(forEvents, forJobs) {
		if name != "" && name != "local_cache" && !slices.Contains(job.MasterReturners(), name) {
			return fmt.Errorf("%s: there is no returner '%s'; Natron has %s", term.Config.Text("conf_file"), name, strings.Join(job.MasterReturners(), ", "))
		}
	}
	for _, name := range job.MasterReturners() {
		o := &outbox{term: term, name: name, waiting: events.NewQueue(64 << 20), stream: func(ctx context.Context) (jetstream.Stream, error) {
			return term.Store.CreateOrUpdateStream(ctx, jetstream.StreamConfig{Name: "OUTBOX_" + name, Subjects: []string{transport.Outbox(name)},
				MaxBytes: maxWaiting, Replicas: term.Store.Replicas, AllowDirect: true})
		}}
		allEvents, allJobs := slices.Contains(forEvents, name), slices.Contains(forJobs, name)
		context.AfterFunc(term.Context(), term.Events.Listen(func(event events.Event) {
			if allEvents && o.wanted(event.Tag) {
				o.put(event, "event ")
			}
			if (allJobs || slices.Contains(event.Returners, name)) && isOfJob(event.Tag) {
				o.put(event, "job ")
			}
		}))
		stored := make(chan struct{}, 1)
		term.Go(func(ctx context.Context) error { return o.store(ctx, stored) })
		term.Go(func(ctx context.Context) error { return o.deliver(ctx, stored) })
	}
	return nil
}

func isOfJob(tag string) bool {
	parts := strings.Split(tag, "/")
	return len(parts) > 3 && parts[0] == "salt" && parts[1] == "job" && (parts[3] == "new" || parts[3] == "ret")
}

func (o *outbox) wanted(tag string) bool {
	listed := func(setting string) bool {
		return slices.ContainsFunc(o.term.Config.Strings(setting), func(pattern string) bool { return glob.Match(pattern, tag) })
	}
	return (!o.term.Config.Bool("event_return_whitelist") || listed("event_return_whitelist")) && !listed("event_return_blacklist")
}

func (o *outbox) put(event events.Event, kind string) {
	if event.Tag = kind + event.Tag; !o.waiting.Put(event) {
		o.term.Log.Error("a returner's queue is full, and something is not passed on", "returner", o.name, "tag", event.Tag)
	}
}

// store moves what waits in memory to the stream, in packs.
func (o *outbox) store(ctx context.Context, stored chan<- struct{}) error {
	for opened := false; ; {
		var pack []item
		for size := 0; pack == nil || o.waiting.Size() > 0 && size < maxPack/2; {
			tag, data, err := o.waiting.Take(ctx)
			if err != nil {
				return nil
			}
			kind, tag, _ := strings.Cut(tag, " ")
			encoded, _ := value.Encode(data) // it was just decoded
			pack, size = append(pack, item{Version: formatVersion, IsEvent: kind == "event", Tag: tag, Data: encoded}), size+len(encoded)+len(tag)+64
		}
		message := transport.Marshal(pack)
		err := o.term.Store.CheckRoom(len(message))
		if err == nil && !opened {
			_, err = transport.ThroughElection(ctx, func() (jetstream.Stream, error) { return o.stream(ctx) })
			opened = err == nil
		}
		if err == nil {
			_, err = transport.ThroughElection(ctx, func() (*jetstream.PubAck, error) {
				return o.term.Store.Publish(ctx, transport.Outbox(o.name), message)
			})
		}
		if err != nil && ctx.Err() == nil {
			o.term.Log.Error("something is not passed on to a returner", "returner", o.name, "items", len(pack), "error", err)
		}
		select {
		case stored <- struct{}{}:
		default:
		}
	}
}

// deliver empties the stream into the destination, and tries on while that is down.
func (o *outbox) deliver(ctx context.Context, stored <-chan struct{}) error {
	for pause, reported := time.Second, ""; ctx.Err() == nil; {
		if err := o.drain(ctx); err != nil {
			if err.Error() != reported && ctx.Err() == nil {
				reported = err.Error()
				o.term.Log.Warn("a returner is down; it will catch up", "returner", o.name, "error", err)
			}
			_ = transport.Sleep(ctx, pause)
			pause = min(2*pause, 30*time.Second)
			continue
		}
		pause, reported = time.Second, ""
		select {
		case <-stored:
		case <-ctx.Done():
		}
	}
	return nil
}

func (o *outbox) drain(ctx context.Context) error {
	stream, err := o.term.Store.Stream(ctx, "OUTBOX_"+o.name)
	if errors.Is(err, jetstream.ErrStreamNotFound) || err == nil && stream.CachedInfo().State.Msgs == 0 {
		return nil
	} else if err != nil {
		return err
	}
	to, err := open(ctx, o.name, o.term)
	if err != nil {
		return err
	}
	defer to.Close()
	return o.term.Store.Scan(ctx, stream, transport.Outbox(o.name), stream.CachedInfo().State.FirstSeq, func(message transport.Stored) error {
		var pack []item
		if err := transport.Unmarshal(message.Data, &pack); err != nil {
			return err
		}
		for _, next := range pack {
			if err := o.pass(ctx, to, next); err != nil {
				return err
			}
		}
		return stream.Purge(ctx, jetstream.WithPurgeSequence(message.Sequence+1))
	})
}

func (o *outbox) pass(ctx context.Context, to destination, next item) error {
	data, err := next.Data.Dict()
	if err != nil || next.Version > formatVersion {
		return errors.New("what waits for it was stored by a later release of Natron")
	}
	if data.Get("return") == "VALUE_TRIMMED" && !next.IsEvent { // too large for an event
		if view, err := o.term.Jobs.Log().View(ctx, data.Text("jid"), true); err == nil && view.Minions[data.Text("id")] != nil {
			data.Set("return", view.Minions[data.Text("id")].Outcome.Decode().Value)
		}
	}
	if err = to.write(ctx, next.IsEvent, next.Tag, data); isRefusal(err) {
		o.term.Log.Error("a returner refuses an item, which is dropped", "returner", o.name, "tag", next.Tag, "error", err)
		return nil
	}
	return err
}
