package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master"
	"natron/master/keys"
	"natron/transport"
)

// keyFunctions are Salt's key wheel. salt-key calls them too.
func keyFunctions() []job.Function {
	return []job.Function{
		job.Query("key.list_all", "Lists every minion key by state.", On(listAll)),
		job.Query("key.name_match", "Lists the keys whose ids match.", On(showKeys(nil))),
		job.Query("key.print", "Returns the public keys whose ids match.", On(showKeys(func(key transport.PublicKey) string { return string(key) }))),
		job.Query("key.finger", "Returns the fingerprints of the keys whose ids match.", On(showKeys(transport.PublicKey.Fingerprint))),
		job.Define("key.accept", "Accepts the pending keys whose ids match.", On(moveMatching(keys.Accepted))),
		job.Define("key.reject", "Rejects the pending keys whose ids match.", On(moveMatching(keys.Rejected))),
		job.Define("key.delete", "Deletes the keys whose ids match.", On(moveMatching(""))),
		job.Define("key.move", "Accepts, rejects or deletes exactly the keys that key.print gave.", On(moveShown)),
		job.Define("key.seed", "Accepts a public key for an id, before its minion first connects.", On(seed)),
	}
}

func listAll(_ context.Context, host *master.Host, _ job.NoArgs) (value.Value, error) {
	byState := &value.Dict{}
	for _, state := range keys.States() {
		byState.Set(string(state), value.ListFrom(host.Keys.IDs(state)))
	}
	return byState, nil
}

type matchArgs struct {
	Match []string `arg:"match,required" doc:"Globs of ids, as a list or with commas."`
}

// find returns, by state, a dict of the matching ids and their keys.
func (a matchArgs) find(host *master.Host, states ...keys.State) *value.Dict {
	patterns := strings.Split(strings.Join(a.Match, ","), ",")
	byState := &value.Dict{}
	for _, state := range states {
		found := &value.Dict{}
		for _, id := range host.Keys.IDs(state) {
			if slices.ContainsFunc(patterns, func(pattern string) bool { return pattern == id || glob.Match(pattern, id) }) {
				found.Set(id, string(host.Keys.Get(id).KeyIn(state)))
			}
		}
		if found.Len() > 0 {
			byState.Set(string(state), found)
		}
	}
	return byState
}

func showKeys(show func(transport.PublicKey) string) func(context.Context, *master.Host, matchArgs) (value.Value, error) {
	return func(_ context.Context, host *master.Host, a matchArgs) (value.Value, error) {
		byState := a.find(host, keys.States()...)
		for state := range byState.Named() {
			found := byState.Dict(state)
			if show == nil {
				byState.Set(state, value.ListOf(found.Keys()...))
				continue
			}
			for id := range found.Named() {
				found.Set(id, show(transport.PublicKey(found.Text(id))))
			}
		}
		return byState, nil
	}
}

// Movable says which states an operator's action takes keys from.
type Movable struct {
	Accepted bool `arg:"include_accepted" doc:"Whether to take accepted keys too."`
	Rejected bool `arg:"include_rejected" doc:"Whether to take rejected keys too."`
	Denied   bool `arg:"include_denied" doc:"Whether to take denied keys too."`
}

// From returns the states whose keys may be moved to a state, where "" is deletion.
func (m Movable) From(to keys.State) []keys.State {
	return slices.DeleteFunc(keys.States(), func(from keys.State) bool {
		included := from == keys.Pending || from == keys.Accepted && m.Accepted || from == keys.Rejected && m.Rejected || from == keys.Denied && m.Denied
		return to != "" && (from == to || !included)
	})
}

type moveArgs struct {
	matchArgs
	Movable
}

func moveMatching(to keys.State) func(context.Context, *master.Host, moveArgs) (value.Value, error) {
	return func(ctx context.Context, host *master.Host, a moveArgs) (value.Value, error) {
		return move(ctx, host, a.find(host, a.From(to)...), to)
	}
}

func moveShown(ctx context.Context, host *master.Host, a struct {
	Keys *value.Dict `arg:"keys,required" doc:"The public keys by id, by state."`
	To   string      `arg:"to" doc:"minions or minions_rejected; nothing deletes."`
}) (value.Value, error) {
	to := keys.State(a.To)
	if to != "" && to != keys.Accepted && to != keys.Rejected {
		return nil, fmt.Errorf("keys cannot be moved to '%s'", to)
	}
	return move(ctx, host, a.Keys, to)
}

func move(ctx context.Context, host *master.Host, byState *value.Dict, to keys.State) (value.Value, error) {
	moved := &value.Set{}
	// Denied keys first when deleting, as they go with the id's other key; last when accepting, as they replace it.
	states := keys.States()
	if to != keys.Accepted {
		slices.Reverse(states)
	}
	for _, from := range states {
		for id, key := range byState.Dict(string(from)).Named() {
			if err := host.Keys.Move(ctx, id, transport.PublicKey(value.Str(key)), from, to); err != nil {
				return nil, err
			}
			moved.Add(id)
		}
	}
	if to == "" || moved.Len() == 0 {
		return &value.Dict{}, nil
	}
	return value.DictOf(string(to), value.ListOf(moved.Items()...)), nil
}

func seed(ctx context.Context, host *master.Host, a struct {
	ID    string `arg:"id_|id,required" doc:"The minion's id."`
	Key   string `arg:"key,required" doc:"Its public key."`
	Force bool   `arg:"force" doc:"Whether to replace a key that the id has."`
}) (value.Value, error) {
	key, err := transport.ParsePublicKey(a.Key)
	if err != nil {
		return nil, err
	} else if held := host.Keys.Get(a.ID); held.State != "" && held.Key != key && !a.Force {
		return nil, fmt.Errorf("%s has another key; force=True replaces it", a.ID)
	}
	return true, host.Keys.Seed(ctx, a.ID, key)
}
