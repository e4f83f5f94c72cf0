package grains

import (
	"os"
	"path/filepath"
	"strings"

	"natron/internal/config"
	"natron/internal/system/files"
	"natron/internal/value"
)

// WithID returns the settings with the minion's id filled in. An id that was taken from the host
// name is kept, so that renaming the host does not make a new minion of it.
func WithID(settings *config.Config) *config.Config {
	id := settings.Text("id")
	kept := settings.DataPath("minion_id")
	for _, path := range []string{filepath.Join(settings.Text("config_dir"), "minion_id"), kept} {
		if id == "" {
			id = strings.TrimPrefix(readText(path), "\uFEFF")
		}
	}
	if id == "" {
		hostname, _ := os.Hostname()
		id = FQDN(hostname)
		if settings.Bool("minion_id_lowercase") {
			id = strings.ToLower(id)
		}
		if domain := settings.Get("minion_id_remove_domain"); domain == true {
			id, _, _ = strings.Cut(id, ".")
		} else if value.Truth(domain) {
			id = strings.TrimSuffix(id, "."+value.Str(domain))
		}
		if domain := settings.Text("append_domain"); domain != "" && !strings.HasSuffix(id, domain) {
			id += "." + domain
		}
		if os.MkdirAll(settings.DataPath(), 0o700) == nil {
			_ = files.WriteAtomic(kept, []byte(id+"\n"), 0o600) // a user who may not write there still gets the id
		}
	}
	return settings.With(value.DictOf("id", id))
}
