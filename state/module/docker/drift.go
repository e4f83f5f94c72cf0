package docker

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/value"
	"natron/state/module/plans"
)

// drift returns how a container differs from the settings and the image.
func drift(current, image, config, host *value.Dict) *value.Dict {
	changes := &value.Dict{}
	if current.Text("Image") != image.Text("Id") {
		changes.Set("image", plans.OldNew(current.Get("Image"), image.Get("Id")))
	}
	wanted := value.DictOf("Config", withImage(config, image.Dict("Config")), "HostConfig", host)
	differing := &value.Dict{}
	for part := range wanted.Named() {
		if found := differences(current.Dict(part), wanted.Dict(part)); found.Len() > 0 {
			differing.Set(part, found)
			changes.Set("container", differing)
		}
	}
	return changes
}

// withImage returns the Config that the engine makes of the given one and the image's.
func withImage(given, image *value.Dict) *value.Dict {
	full := given.Copy()
	for _, key := range []string{"Cmd", "Entrypoint", "User", "WorkingDir"} {
		if !value.Truth(given.Get(key)) && (key != "Cmd" || !value.Truth(given.Get("Entrypoint"))) {
			full.Set(key, image.Get(key))
		}
	}
	for _, key := range []string{"Labels", "ExposedPorts"} {
		both := image.Dict(key).Clone()
		both.Update(given.Dict(key))
		full.Set(key, both)
	}
	full.Set("Env", value.ListFrom(append(value.Strings(image.Get("Env")), value.Strings(given.Get("Env"))...)))
	return full
}

// canonical returns a setting in the one form that all the engine's spellings of it share.
func canonical(key string, setting value.Value) value.Value {
	switch policy, _ := setting.(*value.Dict); {
	case key == "RestartPolicy":
		return cmp.Or(policy.Text("Name"), "no") + ":" + cmp.Or(policy.Text("MaximumRetryCount"), "0")
	case !value.Truth(setting), key == "NetworkMode" && (setting == "default" || setting == "bridge"), key == "PidsLimit" && setting == -1:
		return nil
	case key == "Env":
		return fmt.Sprintf("%q", pairs(value.Strings(setting)))
	case slices.Contains([]string{"CapAdd", "CapDrop", "Binds", "ExtraHosts", "Links", "GroupAdd"}, key):
		items := value.Strings(setting)
		for i, item := range items {
			items[i] = canonicalItem(key, item)
		}
		slices.Sort(items)
		return value.ListFrom(items)
	}
	return setting
}

func canonicalItem(key, item string) string {
	switch key {
	case "CapAdd", "CapDrop":
		return strings.TrimPrefix(strings.ToUpper(item), "CAP_")
	case "Links": // the engine says /db:/web/alias
		name, alias, _ := strings.Cut(item, ":")
		return path.Base(name) + ":" + path.Base(cmp.Or(alias, name))
	}
	return strings.TrimSuffix(item, ":rw")
}

// includes reports whether a setting has all the items and keys of another.
func includes(held, wanted value.Value) bool {
	if dict, ok := wanted.(*value.Dict); ok {
		heldDict, _ := held.(*value.Dict)
		for key, setting := range dict.Named() {
			if !heldDict.Has(key) || !includes(heldDict.Get(key), setting) {
				return false
			}
		}
		return true
	}
	if items, ok := value.Items(wanted); ok {
		heldItems, _ := value.Items(held)
		return !slices.ContainsFunc(items, func(item value.Value) bool {
			return !slices.ContainsFunc(heldItems, func(other value.Value) bool { return includes(other, item) })
		})
	}
	return value.Equal(held, wanted)
}

func agrees(key string, held, wanted value.Value) bool {
	switch key {
	case "Volumes", "LogConfig", "Ulimits", "SecurityOpt": // the engine and the image add their own
		return includes(held, wanted)
	case "Healthcheck":
		heldCheck, _ := held.(*value.Dict)
		check, _ := wanted.(*value.Dict)
		return includes(held, wanted) && (!check.Has("Test") || value.Equal(heldCheck.Get("Test"), check.Get("Test")))
	case "MemorySwappiness", "OomKillDisable": // dropped where the kernel lacks them
		return held == nil || value.Equal(held, wanted)
	}
	return value.Equal(canonical(key, held), canonical(key, wanted))
}

// differences returns the old and new value of each setting that differs. Variables often hold
// secrets, so their values are not shown.
func differences(held, wanted *value.Dict) *value.Dict {
	changes := &value.Dict{}
	for key, setting := range wanted.Named() {
		if agrees(key, held.Get(key), setting) {
			continue
		} else if key == "Env" {
			changes.Set(key, plans.OldNew(job.Masked, job.Masked))
		} else {
			changes.Set(key, plans.OldNew(held.Get(key), setting))
		}
	}
	return changes
}
