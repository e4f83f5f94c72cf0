package services

import (
	"context"
	"os"
	"path/filepath"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/observed"
	"natron/internal/system/process"
)

const scriptFolder = "/etc/init.d/"

// scripts drives System V init scripts.
type scripts struct{ env *job.Env }

// HasScript reports whether a service has an init script.
func HasScript(name string) bool {
	info, found := files.Stat(scriptFolder + name)
	return found && info.IsFile() && info.Perm()&0o111 != 0
}

func startsAtBoot(name string) bool {
	links, _ := filepath.Glob("/etc/rc[2-5S].d/S[0-9][0-9]" + name) // a malformed pattern matches nothing
	return len(links) > 0
}

// command runs a script as service(8) does, so that a daemon inherits nothing from the job.
func (s scripts) command(name, action string) process.Command {
	return process.Command{
		Argv: []string{scriptFolder + name, action}, Survive: action != "status",
		CleanEnv: true, Env: []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
	}
}

func (s scripts) Status(ctx context.Context, name string, _ ...string) (Status, error) {
	if err := checkName(name); err != nil {
		return Status{}, err
	}
	if !HasScript(name) {
		if !Offline(s.env) {
			return Status{}, nil
		}
		return Systemd{s.env}.fileStatus(ctx, name) // it can still be enabled
	}
	return observed.Get(s.env, "script "+name, func() (Status, error) {
		result, err := s.command(name, "status").Run(ctx, s.env)
		return Status{Available: true, Running: result.Code == 0, Enabled: startsAtBoot(name)}, err
	})
}

func (s scripts) Do(ctx context.Context, action, name string, _ Options) (deferred bool, err error) {
	defer observed.Forget(s.env)
	if err := checkName(name); err != nil {
		return false, err
	}
	if action == "enable" || action == "disable" {
		return false, s.setBoot(ctx, name, action)
	}
	_, err = s.command(name, action).Output(ctx, s.env)
	return false, err
}

func (s scripts) setBoot(ctx context.Context, name, action string) (err error) {
	if Offline(s.env) && !HasScript(name) {
		_, err = process.Output(ctx, s.env, "systemctl", action, "--", unitName(name))
		return err
	}
	if s.env.Grains.Text("os_family") != "Debian" {
		_, err = process.Output(ctx, s.env, "chkconfig", name, map[string]string{"enable": "on", "disable": "off"}[action])
		return err
	}
	if _, err = process.Output(ctx, s.env, "update-rc.d", name, "defaults"); err == nil {
		_, err = process.Output(ctx, s.env, "update-rc.d", name, action)
	}
	return err
}

func (s scripts) List(ctx context.Context, group Group) (names []string, err error) {
	entries, err := os.ReadDir(scriptFolder)
	for _, entry := range entries {
		name := entry.Name()
		if !HasScript(name) {
			continue
		}
		belongs := group == All || group == bootGroup(name)
		if group == Running {
			status, err := s.Status(ctx, name)
			if err != nil {
				return nil, err
			}
			belongs = status.Running
		}
		if belongs {
			names = append(names, name)
		}
	}
	return names, err
}

func bootGroup(script string) Group {
	if startsAtBoot(script) {
		return Enabled
	}
	return Disabled
}
