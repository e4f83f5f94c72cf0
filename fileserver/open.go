package fileserver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"natron/fileserver/gitrepo"
	"natron/internal/config"
	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/pyre"
	"natron/internal/value"
)

// Source gives each job its own view of the trees that a configuration serves.
type Source struct {
	// Remotes are those of gitfs, and PillarRemotes those of the git external pillar.
	Remotes, PillarRemotes []*gitrepo.Remote
	// Log is told when a remote cannot be fetched. Set it before the first view.
	Log *slog.Logger

	settings *config.Config
	options  RootsOptions
	backends []func() job.Files
}

// NewSource reads the file server's settings. Hidden names what must never be served.
func NewSource(settings *config.Config, process *job.Store, hidden []string) (*Source, error) {
	ignore, err := ignorer(settings)
	if process == nil {
		process = &job.Store{}
	}
	s := &Source{Log: slog.Default(), settings: settings, options: RootsOptions{
		Hidden:    hidden,
		Ignore:    ignore,
		SkipLinks: !settings.Bool("fileserver_followsymlinks") || settings.Bool("fileserver_ignoresymlinks"),
		Process:   process,
		SumFolder: settings.CachePath("sums"),
	}}
	return s, errors.Join(err, s.readBackends(), s.readPillarRemotes())
}

func (s *Source) readBackends() (err error) {
	for _, name := range s.settings.Strings("fileserver_backend") {
		switch name {
		case "roots":
			s.backends = append(s.backends, func() job.Files { return NewRoots(s.settings.Roots("file_roots"), s.options) })
		case "git", "gitfs":
			s.backends = append(s.backends, s.gitView)
			s.Remotes, err = gitrepo.FileRemotes(s.settings, s.options.Process)
		default:
			return fmt.Errorf("fileserver_backend: Natron has no back end '%s', only roots and gitfs", name)
		}
	}
	if len(s.backends) == 0 {
		return errors.New("fileserver_backend names no back end")
	}
	return err
}

func (s *Source) readPillarRemotes() error {
	sources, _ := value.Items(s.settings.Get("ext_pillar"))
	for _, source := range sources {
		if listed, ok := value.Step(source, "git"); ok {
			entries, _ := value.Items(listed)
			remotes, err := gitrepo.PillarRemotes(s.settings, s.options.Process, entries)
			if err != nil {
				return err
			}
			s.PillarRemotes = append(s.PillarRemotes, remotes...)
		}
	}
	return nil
}

// View returns the files as one job sees them.
func (s *Source) View() job.Files {
	views := make(layers, len(s.backends))
	for i, open := range s.backends {
		views[i] = open()
	}
	if len(views) == 1 {
		return views[0]
	}
	return views
}

// Watch keeps every git remote fresh until ctx ends.
func (s *Source) Watch(ctx context.Context) {
	gitrepo.Watch(ctx, s.Log, slices.Concat(s.Remotes, s.PillarRemotes))
}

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
