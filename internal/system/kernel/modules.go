package kernel

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/textedit"
)

// ModuleName returns a name as the kernel spells it.
func ModuleName(name string) string { return strings.ReplaceAll(name, "-", "_") }

func bootList() (*textedit.File, error) {
	if files.IsDir("/run/systemd/system") {
		return textedit.LoadOrEmpty("/etc/modules-load.d/salt_managed.conf")
	}
	return textedit.LoadOrEmpty("/etc/modules")
}

func moduleIn(row string) string {
	row, _, _ = strings.Cut(row, "#")
	return ModuleName(append(strings.Fields(row), "")[0])
}

func modulesIn(text string) (names []string) {
	for row := range strings.Lines(text) {
		if name := moduleIn(row); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Loaded returns the modules that are loaded.
func Loaded() []string {
	text, _ := os.ReadFile("/proc/modules") // a kernel without it has no modules
	return modulesIn(string(text))
}

// listed returns the modules whose files one of the kernel's indexes names.
func listed(env *job.Env, index string) (names []string) {
	text, _ := os.ReadFile("/lib/modules/" + env.Grains.Text("kernelrelease") + "/" + index) // containers have none
	for row := range strings.Lines(string(text)) {
		if path, _, found := strings.Cut(row, ".ko"); found {
			names = append(names, ModuleName(filepath.Base(path)))
		}
	}
	return names
}

// IsBuiltIn reports whether a module is part of the kernel.
func IsBuiltIn(env *job.Env, name string) bool {
	return slices.Contains(listed(env, "modules.builtin"), ModuleName(name))
}

// Available returns the modules that are built in or can be loaded, sorted.
func Available(env *job.Env) []string {
	return slices.Sorted(slices.Values(append(listed(env, "modules.builtin"), listed(env, "modules.dep")...)))
}

// IsLoaded reports whether a module is loaded.
func IsLoaded(name string) bool { return slices.Contains(Loaded(), ModuleName(name)) }

// Persistent returns the modules that are loaded at boot.
func Persistent() ([]string, error) {
	file, err := bootList()
	if err != nil {
		return nil, err
	}
	return modulesIn(file.Text), nil
}

// Load loads a module, with those that it needs.
func Load(ctx context.Context, env *job.Env, name string) error {
	_, err := process.Output(ctx, env, "modprobe", "--", name)
	return err
}

// Unload unloads a module, if it is loaded.
func Unload(ctx context.Context, env *job.Env, name string) (err error) {
	if IsLoaded(name) {
		_, err = process.Output(ctx, env, "rmmod", "--", name)
	}
	return err
}

// AddAtBoot has a module loaded at every boot.
func AddAtBoot(env *job.Env, name string) error {
	file, err := bootList()
	if err != nil || slices.Contains(modulesIn(file.Text), ModuleName(name)) {
		return err
	}
	file.PutRow(name, func(row string) bool { return row == "#"+name })
	return save(env, file)
}

// RemoveAtBoot undoes AddAtBoot: the module's line is removed, or commented out.
func RemoveAtBoot(env *job.Env, name string, comment bool) error {
	file, err := bootList()
	if err != nil || !slices.Contains(modulesIn(file.Text), ModuleName(name)) {
		return err
	}
	row := ""
	if comment {
		row = "#" + name
	}
	file.PutRow(row, func(row string) bool { return moduleIn(row) == ModuleName(name) })
	return file.Save(env)
}
