// Package config reads Salt's configuration files.
package config

import (
	"path/filepath"
	"sync"
	"time"

	"natron/internal/clock"
	"natron/internal/glob"
	"natron/internal/value"
)

// Config is a program's settings, with defaults filled in. Jobs share it, so it never changes, and
// a value taken from it must be cloned before a template or a caller can reach it.
type Config struct {
	values  *value.Dict
	origins []origin // only as Load returns it

	// With keeps its few settings apart, as copying all the others for each job would cost more than some jobs do.
	overrides *value.Dict
	merging   sync.Once
	merged    *value.Dict
}

// Root is the folders of one environment, in the order in which they are searched.
type Root struct {
	Env     string
	Folders []string
}

// New returns a Config that owns values.
func New(values *value.Dict) *Config { return &Config{values: values} }

// With returns a copy with some settings replaced.
func (c *Config) With(overrides *value.Dict) *Config {
	all := c.overrides.Copy()
	all.Update(overrides)
	return &Config{values: c.values, overrides: all}
}

// Values returns every setting. The caller must not change them.
func (c *Config) Values() *value.Dict {
	if c.overrides == nil {
		return c.values
	}
	c.merging.Do(func() {
		c.merged = c.values.Copy()
		c.merged.Update(c.overrides)
	})
	return c.merged
}

// holder returns the dict that has the say on a setting.
func (c *Config) holder(key string) *value.Dict {
	if c.overrides.Has(key) {
		return c.overrides
	}
	return c.values
}

// Get returns a setting, or nil.
func (c *Config) Get(key string) value.Value { return c.holder(key).Get(key) }

// Text returns a setting as text, or "".
func (c *Config) Text(key string) string { return c.holder(key).Text(key) }

// Bool returns whether a setting is true.
func (c *Config) Bool(key string) bool { return value.Truth(c.Get(key)) }

// Dict returns a setting that is a dict, or nil.
func (c *Config) Dict(key string) *value.Dict { return c.holder(key).Dict(key) }

// Strings returns a setting that is a list or a lone item.
func (c *Config) Strings(key string) []string { return value.Strings(c.Get(key)) }

// Int returns a setting that is a number, or 0.
func (c *Config) Int(key string) int {
	number, _ := value.Float(c.Get(key))
	return int(number)
}

// Seconds returns a setting that is a number of seconds.
func (c *Config) Seconds(key string) time.Duration {
	number, _ := value.Float(c.Get(key))
	return clock.Seconds(number)
}

// Masterless reports whether a minion's configuration names no master to talk to.
func (c *Config) Masterless() bool {
	return c.Text("file_client") == "local" || c.Text("master_type") == "disable"
}

// DataPath returns a path in the folder where Natron keeps what must last: keys, jobs and returns.
func (c *Config) DataPath(parts ...string) string {
	return filepath.Join(append([]string{c.Text("data_dir")}, parts...)...)
}

// CachePath returns a path in Natron's own part of cachedir, which Salt never touches.
func (c *Config) CachePath(parts ...string) string {
	return filepath.Join(append([]string{c.Text("cachedir"), "natron"}, parts...)...)
}

// Roots returns file_roots or pillar_roots, with globs expanded.
func (c *Config) Roots(key string) []Root {
	var roots []Root
	for env, patterns := range c.Dict(key).Named() {
		root := Root{Env: env}
		for _, pattern := range value.Strings(patterns) {
			matches := []string{pattern}
			if glob.IsPattern(pattern) {
				matches = glob.Paths(pattern)
			}
			root.Folders = append(root.Folders, matches...)
		}
		roots = append(roots, root)
	}
	return roots
}
