package kernel

import (
	"context"
	"os"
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

// IsBuiltIn reports whether a module is part of the kernel.
func IsBuiltIn(env *job.Env, name string) bool {
	text, _ := os.ReadFile("/lib/modules/" + env.Grains.Text("kernelrelease") + "/modules.builtin") // containers have none
	return strings.Contains(ModuleName(string(text)), "/"+ModuleName(name)+".ko\n")
}

// Persistent returns the modules that are loaded at boot.
func Persistent() ([]string, error) {
	file, err := bootList()
	if err != nil {
		return nil, err
	}
	return modulesIn(file.Text), nil
}

// Load loads a module, and with persist at every boot too. It returns the modules that this loaded.
func Load(ctx context.Context, env *job.Env, name string, persist bool) ([]string, error) {
	before := Loaded()
	if _, err := process.Output(ctx, env, "modprobe", "--", name); err != nil {
		return nil, err
	}
	loaded := slices.DeleteFunc(Loaded(), func(other string) bool { return slices.Contains(before, other) })
	if !persist {
		return loaded, nil
	}
	file, err := bootList()
	if err != nil || slices.Contains(modulesIn(file.Text), ModuleName(name)) {
		return loaded, err
	}
	file.PutRow(name, func(row string) bool { return row == "#"+name })
	return loaded, save(env, file)
}

// Unload unloads a module. With persist it is no longer loaded at boot: its line is removed, or commented out.
func Unload(ctx context.Context, env *job.Env, name string, persist, comment bool) (err error) {
	if slices.Contains(Loaded(), ModuleName(name)) {
		_, err = process.Output(ctx, env, "rmmod", "--", name)
	}
	if err != nil || !persist {
		return err
	}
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
