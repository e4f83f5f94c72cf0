// Package region sets the machine's time zone and locale.
package region

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/textedit"
)

const (
	zoneFolder = "/usr/share/zoneinfo/"
	localTime  = "/etc/localtime"
)

// Zone returns the name of the time zone.
func Zone() string {
	target, _ := os.Readlink(localTime) // it may be a copy, or missing
	if _, name, found := strings.Cut(target, "zoneinfo/"); found {
		return name
	}
	name, _ := os.ReadFile("/etc/timezone")
	return cmp.Or(strings.TrimSpace(string(name)), "UTC")
}

// IsZone reports whether the machine keeps a zone's time, under whatever name.
func IsZone(name string) bool {
	wanted, err := os.ReadFile(zoneFolder + name)
	current, _ := os.ReadFile(localTime)
	return err == nil && bytes.Equal(wanted, current)
}

// timedatectl reports whether systemd took a request. It also sets the hardware clock and tells
// programs that listen, but it needs D-Bus, which small images lack.
func timedatectl(ctx context.Context, env *job.Env, verb, setting string) bool {
	if !files.IsDir("/run/systemd/system") {
		return false
	}
	_, err := process.Output(ctx, env, "timedatectl", verb, "--", setting)
	return err == nil
}

// SetZone sets the time zone.
func SetZone(ctx context.Context, env *job.Env, name string) error {
	if !filepath.IsLocal(name) || !files.IsFile(zoneFolder+name) {
		return fmt.Errorf(`Can't find a local timezone "%s"`, name)
	}
	if !timedatectl(ctx, env, "set-timezone", name) || !IsZone(name) {
		if err := files.Symlink(zoneFolder+name, localTime, files.Perms{}); err != nil {
			return err
		}
	}
	if !files.Exists("/etc/timezone") {
		return nil
	}
	return files.WriteText(env, "/etc/timezone", name+"\n", files.Perms{})
}

// ClockIsUTC reports whether the hardware clock is taken to keep UTC.
func ClockIsUTC() bool {
	text, _ := os.ReadFile("/etc/adjtime") // without it, the clock keeps UTC
	return !strings.Contains(string(text), "LOCAL")
}

// SetClock has the hardware clock read as UTC or as local time.
func SetClock(ctx context.Context, env *job.Env, utc bool) error {
	if ClockIsUTC() == utc || timedatectl(ctx, env, "set-local-rtc", strconv.FormatBool(!utc)) && ClockIsUTC() == utc {
		return nil
	}
	file, err := textedit.LoadOrEmpty("/etc/adjtime")
	if err != nil {
		return err
	}
	rows := file.Rows()
	if len(rows) < 2 {
		rows = []string{"0.0 0 0", "0"} // no drift
	}
	kind := "LOCAL"
	if utc {
		kind = "UTC"
	}
	file.SetRows(append(rows[:2], kind))
	return file.Save(env)
}
