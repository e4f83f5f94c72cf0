package packages

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/argv"
	"natron/internal/system/observed"
	"natron/internal/system/process"
	"natron/internal/value"
)

// Inspect describes a package file.
func (m *Manager) Inspect(ctx context.Context, path string) (Archive, error) {
	return m.backend.inspect(ctx, path)
}

// Owner returns the package that a file belongs to, or "".
func (m *Manager) Owner(ctx context.Context, path string) (string, error) {
	return m.backend.owner(ctx, path)
}

// Files returns the paths that a package installed.
func (m *Manager) Files(ctx context.Context, name string) ([]string, error) {
	listing, err := m.backend.files(ctx, name)
	return strings.Split(strings.TrimSpace(listing), "\n"), err
}

// Unneeded returns the packages that Autoremove would remove.
func (m *Manager) Unneeded(ctx context.Context) ([]string, error) {
	names, err := m.backend.unneeded(ctx)
	slices.Sort(names)
	return names, err
}

const detailFields = "name arch version release packager vendor group url source description"

// Details describes an installed package.
func (m *Manager) Details(ctx context.Context, name string) (*value.Dict, error) {
	listing, err := m.backend.details(ctx, name)
	keys, details := strings.Fields(detailFields), &value.Dict{}
	for i, text := range strings.SplitN(listing, "\t", len(keys)) {
		if text != "" && text != "(none)" {
			details.Set(keys[i], text)
		}
	}
	return details, err
}

// Downloads returns the path of each version of each package in the package manager's cache.
func (m *Manager) Downloads(ctx context.Context) (map[string]map[string]string, error) {
	return observed.Get(m.env, fmt.Sprint("downloads", m.backend.downloads()), func() (map[string]map[string]string, error) {
		all := map[string]map[string]string{}
		for _, pattern := range m.backend.downloads() {
			paths, _ := filepath.Glob(pattern) // the patterns are constants
			for _, path := range paths {
				archive, err := m.Inspect(ctx, path)
				if err != nil {
					continue // half of a download is none
				}
				if all[archive.Name] == nil {
					all[archive.Name] = map[string]string{}
				}
				all[archive.Name][archive.Version] = path
			}
		}
		return all, context.Cause(ctx)
	})
}

// Verification holds the arguments that say how installed files are checked.
type Verification struct {
	IgnoreTypes args.CommaList `arg:"ignore_types,keyword" doc:"Kinds of file to pass over: config, doc, ghost, license or readme."`
	Flags       args.CommaList `arg:"verify_options,keyword" doc:"Options of rpm --verify without their dashes, such as nomtime."`
}

// Verify describes each file of some packages, or of all, that is not as it was installed.
func (m *Manager) Verify(ctx context.Context, names []string, how Verification) (*value.Dict, error) {
	words := append([]string{m.backend.verifier(), "--verify"}, argv.When(len(names) == 0 && !m.IsApt(), "--all")...)
	for _, flag := range how.Flags {
		words = append(words, "--"+flag)
	}
	result, err := process.Command{Argv: slices.Concat(words, []string{"--"}, names)}.Run(ctx, m.env)
	if err == nil && result.Code != 0 && result.Stdout == "" {
		err = fmt.Errorf("Failed to verify package(s): %s", strings.TrimSpace(result.Stderr))
	}
	altered := &value.Dict{}
	for line := range strings.Lines(result.Stdout) {
		if path, report := parseAlteration(line); report != nil && !slices.Contains(how.IgnoreTypes, report.Text("type")) {
			altered.Set(path, report)
		}
	}
	return altered, err
}

// parseAlteration reads a line such as "S.5....T.  c /etc/hosts" or "missing     /bin/ls".
func parseAlteration(line string) (path string, report *value.Dict) {
	head, path, found := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
	words := strings.Fields(head)
	tests := []string{"size", "mode", "md5sum", "device major/minor number", "readlink path", "user", "group", "mtime", "capabilities"}
	if !found || len(words) == 0 || words[0] != "missing" && len(words[0]) != len(tests) {
		return "", nil
	}
	report = value.DictOf("missing", true)
	if words[0] != "missing" {
		failed := value.ListOf()
		for i, test := range tests {
			if words[0][i] != '.' && words[0][i] != '?' {
				failed.Append(test)
			}
		}
		report = value.DictOf("mismatch", failed)
	}
	for _, kind := range []string{"config", "doc", "ghost", "license", "readme"} {
		if len(words) > 1 && words[1] == kind[:1] {
			report.Set("type", kind)
		}
	}
	return "/" + path, report
}
