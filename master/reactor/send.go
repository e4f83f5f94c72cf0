package reactor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"natron/internal/job"
	"natron/internal/value"
	"natron/transport"
)

// mayUse reports whether a minion may send a tag. Those that speak for the master, or for another
// minion, are not its to use.
func mayUse(id, tag string) bool {
	const longest = 1024
	parts := strings.Split(tag, "/")
	part := func(i int) string { return strings.Join(parts[min(i, len(parts)):min(i+1, len(parts))], "") }
	switch {
	case tag == "" || len(tag) > longest || strings.ContainsFunc(tag, unicode.IsControl):
		return false
	case part(0) != "salt":
		_, notJID := job.TimeOfJID(tag)
		return notJID != nil && tag != "minion_start"
	case part(1) == "beacon":
		return part(2) == id
	case part(1) == "minion":
		return part(2) == id && part(3) != "start" && part(3) != "clone"
	case part(1) == "state_result":
		return part(3) == id
	case part(1) == "job":
		return part(3) == "prog" && part(4) == id
	}
	return !slices.Contains([]string{"auth", "key", "run", "wheel", "presence", "netapi", "cloud", "fileserver", "syndic", "batch", "master", "reactors"}, part(1))
}

// send puts a minion's event on the bus, under the id that its key proves.
func (r *reactor) send(_ context.Context, id string, request *value.Dict) (value.Value, error) {
	tag := request.Text("tag")
	if !mayUse(id, tag) {
		return nil, fmt.Errorf("a minion may not send an event with the tag %.100q", tag)
	} else if r.backlog.Size() > pushBackAt {
		return nil, fmt.Errorf("the reactor is behind: %w", transport.ErrTryLater)
	}
	r.term.Events.Fire(tag, func() *value.Dict {
		data := request.Dict("data").Clone()
		if strings.HasPrefix(tag, "salt/beacon/") {
			data.Set("id", id)
			return data
		}
		return value.DictOf("id", id, "tag", tag, "data", data, "cmd", "_minion_event", "pretag", nil)
	})
	return true, nil
}
