// Package grains collects the facts about a machine. A fact that costs more than a small file to
// learn is worked out only when it is read.
package grains

import (
	"crypto/sha256"
	"encoding/binary"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"natron/internal/config"
	"natron/internal/glob"
	"natron/internal/value"
	"natron/internal/version"
)

// File returns the path of the file that holds the grains an operator sets.
func File(settings *config.Config) string {
	if settings.Text("__role") == string(config.Proxy) {
		return filepath.Join(settings.Text("config_dir"), "proxy.d", settings.Text("id"), "grains")
	}
	return filepath.Join(settings.Text("config_dir"), "grains")
}

// Machine returns the core grains of the machine that this process runs on.
func Machine(settings *config.Config) *value.Dict {
	grains := value.NewDict(96)
	addKernel(grains)
	addDistribution(grains, readOSRelease("/"))
	addHardware(grains)
	addNetwork(grains)
	addNames(grains, settings.Bool("enable_fqdns_grains"))
	addProcess(grains)
	return grains
}

// Complete returns core, which it changes, with Natron's own grains and then the site's: those of
// the grains file, and over them those of the configuration.
func Complete(core *value.Dict, settings *config.Config) (*value.Dict, error) {
	id := settings.Text("id")
	core.Update(value.DictOf(
		"id", id,
		"master", value.Clone(settings.Get("master")),
		"server_id", serverID(id),
		"saltversion", version.Salt,
		"saltversioninfo", value.ListOf(version.SaltMajor, 0),
		"natronversion", version.Natron(),
	))
	fromFile, _, err := config.ReadDict(File(settings))
	if err != nil {
		return nil, err
	}
	core.Update(fromFile)
	if settings.Bool("grains_deep_merge") {
		value.MergeInto(core, settings.Dict("grains").Clone(), false)
	} else {
		core.Update(settings.Dict("grains").Clone())
	}
	for _, pattern := range settings.Strings("grains_blacklist") {
		names := value.Strings(value.ListOf(core.Keys()...))
		core = core.Without(slices.DeleteFunc(names, func(name string) bool { return !glob.MatchExpression(pattern, name) })...)
	}
	return core, nil
}

// serverID is Salt's number for an id, which sites use as MySQL's server-id.
func serverID(id string) int {
	sum := sha256.Sum256([]byte(id))
	return int(binary.BigEndian.Uint32(sum[len(sum)-4:]) % (1 << 31))
}

func addKernel(grains *value.Dict) {
	var names unix.Utsname
	_ = unix.Uname(&names) // it fails only for a bad address
	grains.Update(value.DictOf(
		"kernel", unix.ByteSliceToString(names.Sysname[:]),
		"nodename", unix.ByteSliceToString(names.Nodename[:]),
		"localhost", unix.ByteSliceToString(names.Nodename[:]),
		"kernelrelease", unix.ByteSliceToString(names.Release[:]),
		"kernelversion", unix.ByteSliceToString(names.Version[:]),
		"cpuarch", unix.ByteSliceToString(names.Machine[:]),
	))
	grains.SetLazy("kernelparams", kernelParameters)
	grains.SetLazy("machine_id", func() value.Value { return readText("/etc/machine-id") })
	grains.SetLazy("init", initSystem)
	if exists("/usr/bin/systemctl") || exists("/bin/systemctl") {
		grains.SetLazy("systemd", systemdVersion)
	}
	if exists("/usr/sbin/getenforce") {
		grains.SetLazy("selinux", selinux)
	}
}

func kernelParameters() value.Value {
	parameters := &value.List{}
	for word := range strings.FieldsSeq(readText("/proc/cmdline")) {
		if name, setting, ok := strings.Cut(word, "="); ok {
			parameters.Append(value.ListOf(name, strings.Trim(setting, `"`)))
		} else {
			parameters.Append(value.ListOf(name, nil))
		}
	}
	return parameters
}

func initSystem() value.Value {
	if exists("/run/systemd/system") {
		return "systemd"
	}
	switch first := readText("/proc/1/comm"); first {
	case "init":
		return "sysvinit"
	case "supervisord", "dumb-init", "tini", "runit":
		return first
	}
	return "unknown"
}

func systemdVersion() value.Value {
	first, features, _ := strings.Cut(output("systemctl", "--version"), "\n")
	number, _, _ := strings.Cut(strings.TrimPrefix(first, "systemd "), " ")
	return value.DictOf("version", number, "features", features)
}

func selinux() value.Value {
	mode := "Disabled"
	switch readText("/sys/fs/selinux/enforce") {
	case "1":
		mode = "Enforcing"
	case "0":
		mode = "Permissive"
	}
	return value.DictOf("enabled", mode != "Disabled", "enforced", mode)
}

func addProcess(grains *value.Dict) {
	folder, _ := os.Getwd()
	shell, ok := os.LookupEnv("SHELL")
	if !ok {
		shell = "/bin/sh"
	}
	grains.Update(value.DictOf(
		"cwd", folder,
		"path", os.Getenv("PATH"),
		"systempath", value.ListFrom(filepath.SplitList(os.Getenv("PATH"))),
		"shell", shell,
		"ps", "ps -efHww",
		"pid", os.Getpid(),
		"uid", os.Geteuid(),
		"gid", os.Getegid(),
		"pythonexecutable", "/usr/bin/python3",
		"pythonpath", value.ListOf(),
	))
	grains.SetLazy("pythonversion", pythonVersion)
	grains.SetLazy("locale_info", localeInfo)
	grains.SetLazy("saltpath", func() value.Value {
		program, _ := os.Executable()
		return filepath.Dir(program)
	})
	grains.SetLazy("username", func() value.Value {
		if account, err := user.LookupId(strconv.Itoa(os.Geteuid())); err == nil {
			return account.Username
		}
		return strconv.Itoa(os.Geteuid())
	})
	grains.SetLazy("groupname", func() value.Value {
		if group, err := user.LookupGroupId(strconv.Itoa(os.Getegid())); err == nil {
			return group.Name
		}
		return strconv.Itoa(os.Getegid())
	})
}

// pythonVersion reads the system Python's version from its name. Formulas test this grain to pick
// python3 packages, so a machine without Python reports the version that Salt 3006 ships with.
func pythonVersion() value.Value {
	program, _ := filepath.EvalSymlinks("/usr/bin/python3")
	minor, err := strconv.Atoi(strings.TrimPrefix(filepath.Base(program), "python3."))
	if err != nil {
		minor = 10
	}
	return value.ListOf(3, minor, 0, "final", 0)
}

// lazyGroup adds grains that one piece of work yields together.
func lazyGroup(grains *value.Dict, collect func() *value.Dict, names ...string) {
	collect = sync.OnceValue(collect)
	for _, name := range names {
		grains.SetLazy(name, func() value.Value { return collect().Get(name) })
	}
}
