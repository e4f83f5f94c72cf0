package packages

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"natron/internal/system/process"
	"natron/internal/value"
)

// attributes describes each installed version of each package, by its version, its architecture and what is wanted.
func (d dnf) attributes(ctx context.Context, wanted []string) (map[string]*value.List, error) {
	listing, err := process.Output(ctx, d.env, "rpm", "-qa", "--queryformat", "%{NAME} %{ARCH} %{EPOCHNUM}:%{VERSION}-%{RELEASE} %{ARCH} %{EPOCHNUM} %{VERSION} %{RELEASE} %{INSTALLTIME}\n")
	all := map[string]*value.List{}
	d.eachPackage(listing, func(name, _ string, fields []string) {
		if len(fields) != 5 {
			return
		}
		seconds, _ := strconv.Atoi(fields[4])
		details := value.DictOf("version", fields[2], "arch", fields[0])
		for key, v := range value.DictOf("epoch", fields[1], "release", fields[3],
			"install_date", time.Unix(int64(seconds), 0).UTC().Format(time.RFC3339), "install_date_time_t", seconds).Named() {
			if key == "epoch" && v == "0" {
				v = nil
			}
			if slices.Contains(wanted, key) || slices.Contains(wanted, "all") {
				details.Set(key, v)
			}
		}
		all[name] = cmp.Or(all[name], &value.List{})
		all[name].Append(details)
	})
	return all, err
}

// detailed runs a transaction. With diff_attr, each side of a change is the package's attributes in place of its version.
func (m *Manager) detailed(ctx context.Context, options Options, step func() error) (*value.Dict, error) {
	d, isDnf := m.backend.(dnf)
	if !isDnf || strings.Join(options.DiffAttr, "") == "" {
		return m.transact(ctx, step)
	}
	before, err := d.attributes(ctx, options.DiffAttr)
	if err != nil {
		return value.NewDict(0), err
	}
	changes, failure := m.transact(ctx, step)
	after, err := d.attributes(ctx, options.DiffAttr)
	for name := range changes.Named() {
		for side, held := range map[string]*value.List{"old": before[name], "new": after[name]} {
			if held != nil {
				changes.Dict(name).Set(side, held)
			}
		}
	}
	return changes, cmp.Or(failure, err)
}
