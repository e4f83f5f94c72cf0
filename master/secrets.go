package master

import (
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/config"
	"natron/internal/gpg"
	"natron/internal/value"
)

// Secrets returns what the file server must never hand to minions, even from inside a root.
func Secrets(settings *config.Config) []string {
	main := settings.Text("conf_file")
	hidden := []string{main, main + ".d", filepath.Join(settings.Text("config_dir"), "roster"), settings.CachePath(), gpg.KeyFolder(settings)}
	for _, key := range []string{"pki_dir", "data_dir", "sock_dir", "log_file", "gitfs_privkey", "git_pillar_privkey"} {
		hidden = append(hidden, settings.Text(key))
	}
	// A tree may be served from the configuration folder itself, which then cannot be hidden whole.
	if folder := settings.Text("config_dir"); !slices.Contains(foldersOf(settings, "file_roots"), folder) {
		hidden = append(hidden, folder)
	}
	for _, folder := range foldersOf(settings, "pillar_roots") {
		fixed, _, _ := strings.Cut(folder, "__env__")
		hidden = append(hidden, fixed)
	}
	for _, setting := range settings.Values().Named() {
		if profile, _ := setting.(*value.Dict); profile.Text("driver") == "yaml" {
			hidden = append(hidden, value.Strings(profile.Get("files"))...)
		}
	}
	sources, _ := value.Items(settings.Get("ext_pillar"))
	for _, source := range sources {
		for _, key := range []string{"file_tree:root_dir", "saltclass:path"} {
			if folder, ok := value.Traverse(source, key, ":"); ok {
				hidden = append(hidden, value.Str(folder))
			}
		}
		stack, _ := value.Step(source, "stack")
		for _, file := range value.Strings(stack) {
			if filepath.IsAbs(file) {
				hidden = append(hidden, filepath.Dir(file))
			}
		}
	}
	return slices.DeleteFunc(hidden, func(path string) bool { return path == "" })
}

func foldersOf(settings *config.Config, key string) (folders []string) {
	for _, root := range settings.Roots(key) {
		for _, folder := range root.Folders {
			folder, _ = filepath.Abs(folder) // as config_dir is
			folders = append(folders, folder)
		}
	}
	return folders
}
