package run

import (
	"context"

	"natron/internal/value"
	"natron/state"
	"natron/state/compile"
)

// addBeacons ends a run by having the minion watch what each state with the argument beacon manages.
func (r *runner) addBeacons(ctx context.Context) {
	for i := range r.steps {
		s := &r.steps[i]
		wanted, given := s.Low.Find("beacon")
		if !given || s.function == nil || s.function.Takes("beacon") || r.stopped(ctx) {
			continue
		}
		adding := &step{Chunk: &compile.Chunk{Module: s.Module, Function: "mod_beacon", ID: "beacon_" + s.ID, Name: s.Name, SLS: s.SLS, Env: s.Env}}
		switch adding.Low = beaconOf(s.Chunk); {
		case !value.Truth(wanted):
			r.conclude(ctx, adding, state.Done(nil, "Not adding beacon."))
		case adding.Low == nil:
			r.conclude(ctx, adding, state.Result{Comment: s.FullName() + " does not work with the beacon state function"})
		default:
			adding.function, _ = r.States.Lookup(ctx, r.env, "beacon.present") // a missing one fails the step
			r.execute(ctx, adding, nil)
		}
	}
}

// beaconOf returns the arguments of beacon.present for a chunk, or nil if no beacon watches such a thing.
func beaconOf(chunk *compile.Chunk) *value.Dict {
	data := chunk.Low.Dict("beacon_data")
	settings := func(defaults ...any) *value.Dict {
		chosen := value.DictOf(defaults...)
		for _, key := range chosen.Keys() {
			if v, given := data.Lookup(key); given {
				chosen.Put(key, v)
			}
		}
		return chosen
	}
	beacon := func(kind, key string, watched value.Value, more ...any) *value.Dict {
		low := value.DictOf("name", "beacon_"+kind+"_"+chunk.Name, key, watched, "beacon_module", kind)
		low.Update(settings(append(more, "interval", 60)...))
		return low
	}
	mask := value.ListOf("create", "delete", "modify")
	switch chunk.FullName() {
	case "file.managed":
		return beacon("inotify", "files", value.DictOf(chunk.Name, settings("mask", mask)), "coalesce", false)
	case "file.directory":
		folder := settings("mask", mask, "auto_add", true, "recurse", true, "exclude", &value.List{})
		return beacon("inotify", "files", value.DictOf(chunk.Name, folder), "coalesce", false)
	case "service.running", "service.dead":
		service := settings("onchangeonly", true, "delay", 0, "emitatstartup", false, "uncleanshutdown", nil)
		return beacon("service", "services", value.DictOf(chunk.Name, service))
	case "pkg.installed", "pkg.removed":
		return beacon("pkg", "pkgs", packageNames(chunk))
	}
	return nil
}

func packageNames(chunk *compile.Chunk) *value.List {
	names := &value.List{}
	for _, item := range append(value.Listed(chunk.Low.Get("pkgs")), value.Listed(chunk.Low.Get("sources"))...) {
		if versions, ok := item.(*value.Dict); ok {
			names.Append(versions.Keys()...)
		} else {
			names.Append(item)
		}
	}
	if len(names.Items) == 0 {
		names.Append(chunk.Name)
	}
	return names
}
