package python

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unicode"

	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
)

// Module is one of the site's files, as far as it can be known without running it.
type Module struct {
	Name, Path string
	families   []string // its name, and those that its __virtual__ may give it
	source     string
}

// Claims reports whether the module may load as the family of a function.
func (m Module) Claims(function string) bool {
	family, _, _ := strings.Cut(function, ".")
	return slices.Contains(m.families, family)
}

// MayDefine is Claims, unless the module's text rules the function out.
func (m Module) MayDefine(function string) bool {
	_, name, _ := strings.Cut(function, ".")
	return m.Claims(function) && slices.ContainsFunc([]string{name, "import *", "globals()"}, func(sign string) bool { return strings.Contains(m.source, sign) })
}

// SyncFolder returns where the synced modules of a kind, such as "states", are kept.
func SyncFolder(settings *config.Config, kind string) string {
	if settings.Text("__cli") == "salt-proxy" { // a fleet of proxies shares one cachedir
		return settings.CachePath("extmods.v1", "proxy-"+url.PathEscape(settings.Text("id")), kind)
	}
	return settings.CachePath("extmods.v1", kind)
}

// folders returns where a kind's modules are looked for. The first of a name wins.
func folders(settings *config.Config, kind string) []string {
	setting := kind + "_dirs"
	if kind == "modules" || kind == "runners" || kind == "returners" {
		setting = strings.TrimSuffix(kind, "s") + "_dirs"
	}
	all := append(settings.Strings(setting), SyncFolder(settings, kind))
	if folder := settings.Text("extension_modules"); folder != "" {
		all = append(all, filepath.Join(folder, kind))
	}
	return all
}

// catalog is the modules that a job has seen.
type catalog struct {
	mu      sync.Mutex
	byKind  map[string][]Module
	found   map[[2]string]*value.Dict // by kind and name
	reloads int
}

func (c *catalog) generation() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reloads
}

// Reload has the job look for its modules, and load them, afresh.
func Reload(env *job.Env) {
	c := job.Slot[catalog](env.Job)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byKind, c.found = nil, nil
	c.reloads++
}

// Modules returns the site's modules of a kind. It starts no Python and asks no master.
func Modules(env *job.Env, kind string) ([]Module, error) {
	c := job.Slot[catalog](env.Job)
	c.mu.Lock()
	defer c.mu.Unlock()
	modules, known := c.byKind[kind]
	if known {
		return modules, nil
	}
	for _, folder := range folders(env.Config, kind) {
		var err error
		if modules, err = addFolder(modules, folder); err != nil {
			return nil, err
		}
	}
	if c.byKind == nil {
		c.byKind = map[string][]Module{}
	}
	c.byKind[kind] = modules
	return modules, nil
}

// Find describes one of the site's functions, or gives the "reason" why its module did not load.
// Python is asked once for each function. The caller must not change the answer.
func Find(ctx context.Context, env *job.Env, kind, name string) (*value.Dict, error) {
	c, key := job.Slot[catalog](env.Job), [2]string{kind, name}
	c.mu.Lock()
	found, generation := c.found[key], c.reloads
	c.mu.Unlock()
	if found != nil {
		return found, nil
	}
	answer, err := Call(ctx, env, Request{Operation: "find", Arguments: value.DictOf("kind", kind, "name", name)})
	found, _ = answer.(*value.Dict)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.found == nil {
		c.found = map[[2]string]*value.Dict{}
	}
	// A refusal is not kept: it may be that of a module that is still loading.
	if generation == c.reloads && !found.Has("reason") {
		c.found[key] = found
	}
	return found, err
}

// outOfReach is true of what is not there, and of root's cache for another user's salt-call.
func outOfReach(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, fs.ErrPermission)
}

func addFolder(modules []Module, folder string) ([]Module, error) {
	entries, err := os.ReadDir(folder)
	if err != nil && !outOfReach(err) {
		return nil, err
	}
	for _, entry := range entries {
		name, isFile := strings.CutSuffix(entry.Name(), ".py")
		if strings.IndexAny(name, "_.") == 0 || slices.ContainsFunc(modules, func(m Module) bool { return m.Name == name }) {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		if !isFile {
			path = filepath.Join(path, "__init__.py")
		}
		source, err := os.ReadFile(path)
		if err == nil {
			modules = append(modules, Module{Name: name, Path: path, source: string(source), families: append(virtualNames(string(source)), name)})
		} else if !outOfReach(err) {
			return nil, err
		}
	}
	return modules, nil
}

// virtualNames returns the quoted words in __virtual__, and in the assignments outside functions.
// A word too many only costs the start of Python when a function of that family is looked up.
func virtualNames(source string) (names []string) {
	if !strings.Contains(source, "__virtual") {
		return nil
	}
	inVirtual := false
	for line := range strings.Lines(source) {
		outermost := line[0] == '_' || unicode.IsLetter(rune(line[0]))
		if outermost {
			inVirtual = strings.HasPrefix(line, "def __virtual__")
		}
		if inVirtual && strings.Contains(line, "return") || strings.Contains(line, "__virtual") || outermost && isConstant(line) {
			parts := strings.Split(strings.ReplaceAll(line, "'", `"`), `"`)
			for i := 1; i < len(parts); i += 2 {
				names = append(names, parts[i])
			}
		}
	}
	return names
}

// isConstant reports whether a line assigns a piece of text.
func isConstant(line string) bool {
	_, assigned, _ := strings.Cut(line, "=")
	return strings.IndexAny(strings.TrimSpace(assigned), `"'`) == 0
}

// describe tells Python where a kind's modules are.
func describe(env *job.Env, kind string) (value.Value, error) {
	modules, err := Modules(env, kind)
	list := &value.List{}
	for _, module := range modules {
		list.Append(value.Tuple{module.Name, module.Path, value.ListFrom(module.families)})
	}
	return value.Tuple{value.ListFrom(folders(env.Config, kind)), list}, err
}
