package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"natron/internal/config"
	"natron/internal/system/files"
	"natron/internal/value"
)

// findSaltfile returns an absolute path, or "".
func findSaltfile(given string) string {
	given = cmp.Or(given, os.Getenv("SALT_SALTFILE"))
	for _, usual := range []string{"Saltfile", filepath.Join(os.Getenv("HOME"), ".salt", "Saltfile")} {
		if given == "" && files.IsFile(usual) {
			given = usual
		}
	}
	if given != "" {
		given, _ = filepath.Abs(given)
	}
	return given
}

// applySaltfile sets the flags that the command line left alone, and returns the file's other keys as settings.
func applySaltfile(path string, flags *pflag.FlagSet) (*value.Dict, error) {
	settings := &value.Dict{}
	if path == "" {
		return settings, nil
	} else if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("the Saltfile: %w", err)
	}
	sections, document, err := config.ReadDict(path)
	if err != nil {
		return nil, err
	}
	for key, given := range sections.Dict("salt-ssh").Named() {
		flag := flags.Lookup(strings.ReplaceAll(strings.TrimPrefix(key, "ssh_"), "_", "-"))
		if flag == nil {
			settings.Set(key, given)
		} else if !flag.Changed {
			for _, text := range value.Strings(given) {
				if err := flags.Set(flag.Name, text); err != nil {
					return nil, fmt.Errorf("%s:%d: %s: %w", path, document.Locate("salt-ssh", key), key, err)
				}
			}
		}
	}
	return settings, nil
}
