package services

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/observed"
	"natron/internal/system/process"
)

// Systemd drives systemctl.
type Systemd struct{ Env *job.Env }

// Unit is the properties of a unit.
type Unit map[string]string

func unitName(name string) string {
	switch path.Ext(name) {
	case ".service", ".socket", ".device", ".mount", ".automount", ".swap", ".target", ".path", ".timer", ".slice", ".scope":
		return name
	}
	return name + ".service"
}

// Show returns the properties of units, in order: those that flags name, or all.
func (s Systemd) Show(ctx context.Context, names []string, flags ...string) ([]Unit, error) {
	argv := slices.Concat([]string{"systemctl", "show"}, flags, []string{"--"})
	for _, name := range names {
		argv = append(argv, unitName(name))
	}
	output, err := process.Output(ctx, s.Env, argv...)
	if err != nil {
		return nil, err
	}
	var units []Unit
	for block := range strings.SplitSeq(strings.TrimSpace(output), "\n\n") {
		unit := Unit{}
		for line := range strings.SplitSeq(block, "\n") {
			key, text, _ := strings.Cut(line, "=")
			unit[key] = text
		}
		units = append(units, unit)
	}
	if len(units) != len(names) {
		return nil, fmt.Errorf("systemctl show described %d units in place of %d", len(units), len(names))
	}
	return units, nil
}

func (s Systemd) unit(ctx context.Context, name string, others []string) (Unit, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	if IsTemplate(name) {
		return nil, nil
	}
	// A template has no properties, and one bad name would spoil the answer for all.
	names := slices.DeleteFunc(slices.Clone(others), func(other string) bool { return !isName(other) || IsTemplate(other) })
	names = sortedSet(append(names, name))
	units, err := observed.Get(s.Env, "units "+strings.Join(names, " "), func() ([]Unit, error) {
		return s.Show(ctx, names, "--property=Id,LoadState,ActiveState,UnitFileState,NeedDaemonReload,ControlGroup")
	})
	if err != nil && len(names) > 1 {
		return s.unit(ctx, name, nil)
	} else if err != nil {
		return nil, err
	}
	return units[slices.Index(names, name)], nil
}

// Status implements Manager.
func (s Systemd) Status(ctx context.Context, name string, others ...string) (Status, error) {
	unit, err := s.unit(ctx, name, others)
	if err == nil && IsTemplate(name) {
		return s.fileStatus(ctx, name)
	}
	status := Status{
		Running:  unit["ActiveState"] == "active" || unit["ActiveState"] == "reloading",
		Starting: unit["ActiveState"] == "activating",
	}
	// A unit runs on after its file is removed.
	status.Available = unit["LoadState"] != "not-found" || status.Running || status.Starting || hasUnitFile(name)
	switch unit["UnitFileState"] {
	case "enabled", "enabled-runtime", "alias":
		status.Enabled = true
	case "generated":
		status.Enabled, status.Static = startsAtBoot(name) || !HasScript(name), !HasScript(name)
	case "static", "indirect", "transient":
		status.Enabled, status.Static = true, true
	}
	return status, err
}

// fileStatus describes a unit by its files alone.
func (s Systemd) fileStatus(ctx context.Context, name string) (Status, error) {
	if !hasUnitFile(name) {
		return Status{}, nil
	}
	result, err := process.Command{Argv: []string{"systemctl", "is-enabled", "--", unitName(name)}}.Run(ctx, s.Env)
	return Status{Available: true, Enabled: result.Code == 0, Static: result.Stdout == "static\n"}, err
}

// hasUnitFile finds a unit that systemd has yet to notice.
func hasUnitFile(name string) bool {
	return HasScript(name) || slices.ContainsFunc([]string{"/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"}, func(prefix string) bool {
		return files.Exists(prefix + "/systemd/system/" + unitName(name))
	})
}

// Do implements Manager.
func (s Systemd) Do(ctx context.Context, action, name string, options Options) (deferred bool, err error) {
	defer observed.Forget(s.Env)
	if err := s.liftMasks(ctx, name, options); err != nil {
		return false, err
	}
	unit, err := s.unit(ctx, name, nil)
	if err == nil && (unit["NeedDaemonReload"] == "yes" || unit["LoadState"] == "not-found") {
		err = s.Reload(ctx)
	}
	if err != nil {
		return false, err
	}
	// A stopping minion waits for its jobs, so a job must not wait for the minion to stop.
	stops := action == "stop" || action == "restart" || action == "force-reload"
	deferred = options.NoBlock || stops && runsIn(unit["ControlGroup"])
	argv := []string{"systemctl", action, "--", cmp.Or(unit["Id"], unitName(name))} // an alias cannot be enabled
	if deferred {
		argv = slices.Insert(argv, 1, "--no-block")
	}
	_, err = process.Command{Argv: argv, Survive: true}.Output(ctx, s.Env)
	return deferred, err
}

func runsIn(controlGroup string) bool {
	own, _ := os.ReadFile("/proc/self/cgroup") // without it, this process is in no unit
	return controlGroup != "" && (strings.Contains(string(own), ":"+controlGroup+"\n") || strings.Contains(string(own), ":"+controlGroup+"/"))
}

func (s Systemd) liftMasks(ctx context.Context, name string, options Options) (err error) {
	if options.Unmask && IsMasked(name, false) {
		err = s.SetMask(ctx, name, false, false)
	}
	if err == nil && options.UnmaskRuntime && IsMasked(name, true) {
		err = s.SetMask(ctx, name, false, true)
	}
	return err
}

// Reload has systemd read its unit files again.
func (s Systemd) Reload(ctx context.Context) error {
	defer observed.Forget(s.Env)
	_, err := process.Output(ctx, s.Env, "systemctl", "daemon-reload")
	return err
}

// IsMasked reports whether a unit is masked for good or, with runtime, until the next boot.
func IsMasked(name string, runtime bool) bool {
	folder := "/etc/systemd/system/"
	if runtime {
		folder = "/run/systemd/system/"
	}
	target, _ := os.Readlink(folder + unitName(name))
	return target == os.DevNull
}

// SetMask masks or unmasks a unit.
func (s Systemd) SetMask(ctx context.Context, name string, mask, runtime bool) error {
	defer observed.Forget(s.Env)
	if err := checkName(name); err != nil {
		return err
	}
	argv := []string{"systemctl", "unmask"}
	if mask {
		argv[1] = "mask"
	}
	if runtime {
		argv = append(argv, "--runtime")
	}
	_, err := process.Output(ctx, s.Env, append(argv, "--", unitName(name))...)
	return err
}

// List implements Manager.
func (s Systemd) List(ctx context.Context, group Group) ([]string, error) {
	argv := []string{"systemctl", "list-unit-files", "--no-legend", "--full"}
	if group == Running {
		argv = []string{"systemctl", "list-units", "--no-legend", "--full", "--plain", "--state=running"}
	}
	listing, err := process.Output(ctx, s.Env, argv...)
	var names []string
	for line := range strings.Lines(listing) {
		if words := strings.Fields(line); len(words) > 1 {
			if name := strings.TrimSuffix(words[0], ".service"); group == All || group == Running || group == groupOf(name, words[1]) {
				names = append(names, name)
			}
		}
	}
	return sortedSet(names), err
}

func groupOf(name, fileState string) Group {
	switch {
	case fileState == "enabled":
		return Enabled
	case fileState == "disabled":
		return Disabled
	case fileState == "static":
		return Static
	case fileState == "generated" && HasScript(name):
		return bootGroup(name)
	}
	return All
}
