// Package mine keeps the data that minions publish for each other.
package mine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"natron/internal/job"
	"natron/internal/target"
	"natron/internal/value"
	"natron/master"
	"natron/master/runner"
	"natron/transport"
)

const formatVersion = 1

// entry is one function's data, and who may read it.
type entry struct {
	Data          value.Encoded
	Allow, ByKind string `cbor:",omitempty"`
}

type stored struct {
	Version int
	Entries map[string]entry
}

type mine struct {
	term   *master.Term
	bucket jetstream.KeyValue
	turns  sync.Map // a *sync.Mutex by id, held while the minion's data changes

	mu       sync.RWMutex
	byMinion map[string]map[string]entry // an inner map never changes
}

// Start loads the mine, and offers it to minions.
func Start(term *master.Term) (err error) {
	m := job.Slot[mine](&term.State)
	m.term, m.byMinion = term, map[string]map[string]entry{}
	if m.bucket, err = term.Store.Bucket(term.Context(), "mine"); err == nil {
		err = transport.EachEntry(term.Context(), m.bucket, m.load)
	}
	if err != nil {
		return fmt.Errorf("opening the mine: %w: %w", err, transport.ErrTryLater)
	}
	term.Offer("mine.set", m.set)
	term.Offer("mine.get", func(ctx context.Context, id string, request *value.Dict) (value.Value, error) {
		matched, err := term.MatchForMinion(ctx, master.TargetOf(request.Get("tgt"), request.Text("tgt_type")))
		if id == term.ID() && !term.Keys.HasAccepted(id) {
			id = ""
		}
		return m.get(ctx, id, matched, request.Get("fun")), err
	})
	term.OnForget(func(id string) {
		term.Go(func(ctx context.Context) error {
			if _, err := m.set(ctx, id, value.DictOf("clear", true)); err != nil {
				term.Log.Warn("a deleted minion's mine data stays", "minion", id, "error", err)
			}
			return nil
		})
	})
	return nil
}

func (m *mine) load(key string, data []byte) error {
	var record stored
	id, _ := transport.IDOf(key)
	if err := transport.Unmarshal(data, &record); err != nil || record.Version > formatVersion {
		m.term.Log.Warn("a minion's mine data cannot be read, and waits for its next update", "minion", id)
		return nil
	}
	m.byMinion[id] = record.Entries
	return nil
}

func (m *mine) entries(id string) map[string]entry {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.byMinion[id]
}

// set takes "clear", "delete" (a list of names) and "set" (by name: data, allow_tgt, allow_tgt_type).
func (m *mine) set(ctx context.Context, id string, request *value.Dict) (value.Value, error) {
	turn, _ := m.turns.LoadOrStore(id, &sync.Mutex{})
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()
	old, entries := m.entries(id), map[string]entry{}
	if request.Get("clear") != true {
		maps.Copy(entries, old)
	}
	for _, name := range value.Strings(request.Get("delete")) {
		delete(entries, name)
	}
	for name := range request.Dict("set").Named() {
		item := request.Dict("set").Dict(name)
		data, err := value.Encode(item.Get("data"))
		if err != nil {
			return nil, err
		}
		allow := master.TargetOf(item.Get("allow_tgt"), item.Text("allow_tgt_type"))
		entries[name] = entry{Data: data, Allow: allow.Expression, ByKind: allow.Kind}
	}
	if maps.EqualFunc(old, entries, func(a, b entry) bool {
		return string(a.Data) == string(b.Data) && a.Allow == b.Allow && a.ByKind == b.ByKind
	}) {
		return true, nil
	}
	record := transport.Marshal(stored{Version: formatVersion, Entries: entries})
	if len(record) > transport.PartSize {
		return nil, fmt.Errorf("a minion's mine data may be at most %d KiB in all", transport.PartSize>>10)
	} else if err := m.term.Store.CheckRoom(len(record)); err != nil {
		return nil, err
	} else if _, err := m.bucket.Put(ctx, transport.Token(id), record); err != nil {
		return nil, fmt.Errorf("storing mine data: %w: %w", err, transport.ErrTryLater)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.byMinion[id] = entries
	return true, nil
}

// get returns data by minion or, for several functions, by function and minion. A reader of "" is the master.
func (m *mine) get(ctx context.Context, reader string, minions []string, functions value.Value) *value.Dict {
	names, several := value.Strings(functions), true
	if text, ok := functions.(string); ok {
		names = strings.Split(text, ",")
		several = len(names) > 1
	}
	byFunction, verdicts := &value.Dict{}, map[[2]string]bool{}
	for _, name := range names {
		byMinion := &value.Dict{}
		for _, id := range minions {
			held, ok := m.entries(id)[name]
			rule := [2]string{held.Allow, held.ByKind}
			if _, judged := verdicts[rule]; ok && !judged {
				verdicts[rule] = reader == "" || held.Allow == "" || m.mayRead(ctx, reader, held)
			}
			if data, err := held.Data.Decode(); ok && verdicts[rule] && err == nil {
				byMinion.Set(id, data)
			}
		}
		if !several {
			return byMinion
		} else if byMinion.Len() > 0 {
			byFunction.Set(name, byMinion)
		}
	}
	return byFunction
}

func (m *mine) mayRead(ctx context.Context, reader string, held entry) bool {
	matcher, err := target.Parse(target.ExactPillar(held.ByKind), held.Allow, m.term.Config.Dict("nodegroups"))
	if err != nil {
		return false
	}
	minion := target.Minion{ID: reader, Grains: m.term.Fleet.Grains(reader)}
	if matcher.UsesPillar {
		if minion.Pillar, err = m.term.PillarOf(ctx, reader); err != nil {
			return false
		}
	}
	return matcher.Matches(minion)
}

// Runners returns the functions of salt-run that read the mine.
func Runners() []job.Function {
	return []job.Function{job.Query("mine.get", "Returns the mine data of some minions.", runner.On(
		func(ctx context.Context, host *master.Host, a struct {
			Target   value.Value `arg:"tgt,required" doc:"The minions."`
			Function value.Value `arg:"fun,required" doc:"The name of the data, or several."`
			Kind     string      `arg:"tgt_type" doc:"The kind of target."`
		}) (value.Value, error) {
			matched, err := runner.Targeting{Target: a.Target, Kind: a.Kind}.Match(ctx, host)
			return job.Slot[mine](&host.State).get(ctx, "", matched, a.Function), err
		})), job.Query("cache.mine", "Returns all the mine data of some minions.", runner.On(everything))}
}

func everything(ctx context.Context, host *master.Host, a runner.Targeting) (value.Value, error) {
	matched, err := a.Match(ctx, host)
	all := value.NewDict(len(matched))
	for _, id := range matched {
		entries, byName := job.Slot[mine](&host.State).entries(id), &value.Dict{}
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			data, err := entries[name].Data.Decode()
			if err != nil {
				return nil, err
			}
			byName.Set(name, data)
		}
		all.Set(id, byName)
	}
	return all, err
}
