package fileserver

import (
	"fmt"
	"slices"

	"natron/internal/config"
	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/pyre"
)

// Source gives each job its own view of the trees that a configuration serves.
type Source struct {
	settings *config.Config
	options  RootsOptions
}

// NewSource reads the file server's settings. Hidden names what must never be served.
func NewSource(settings *config.Config, process *job.Store, hidden []string) (*Source, error) {
	ignore, err := ignorer(settings)
	return &Source{settings: settings, options: RootsOptions{
		Hidden:    hidden,
		Ignore:    ignore,
		SkipLinks: !settings.Bool("fileserver_followsymlinks") || settings.Bool("fileserver_ignoresymlinks"),
		Process:   process,
		SumFolder: settings.CachePath("sums"),
	}}, err
}

// View returns the files as one job sees them.
func (s *Source) View() job.Files { return NewRoots(s.settings.Roots("file_roots"), s.options) }

func ignorer(settings *config.Config) (func(string) bool, error) {
	globs := settings.Strings("file_ignore_glob")
	var patterns []*pyre.Regexp
	for _, text := range settings.Strings("file_ignore_regex") {
		pattern, err := pyre.Compile(text, 0)
		if err != nil {
			return nil, fmt.Errorf("file_ignore_regex: %w", err)
		}
		patterns = append(patterns, pattern)
	}
	return func(path string) bool {
		// Sites write these patterns with and without a leading folder.
		return slices.ContainsFunc(globs, func(pattern string) bool {
			return glob.Match(pattern, path) || glob.Match(pattern, "/"+path)
		}) || slices.ContainsFunc(patterns, func(pattern *pyre.Regexp) bool {
			for _, spelling := range []string{path, "/" + path} {
				if match, err := pattern.Search(spelling); match != nil || err != nil {
					return true
				}
			}
			return false
		})
	}, nil
}
