// Package packages manages a machine's software through apt or dnf.
package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"natron/internal/job"
	"natron/internal/system/debconf"
	"natron/internal/system/files"
	"natron/internal/system/observed"
	"natron/internal/value"
)

// Inventory is what the package database holds.
type Inventory struct {
	Installed map[string][]string // versions, oldest first
	Removed   map[string][]string // packages of which only the configuration is left
	Broken    map[string]bool     // packages that are unpacked and not configured
	Provides  map[string]string   // a provider of each virtual package
	held      []string
}

// Version returns a package's installed versions, joined by commas.
func (i *Inventory) Version(name string) string { return strings.Join(i.Installed[name], ",") }

// Archive describes a package file.
type Archive struct{ Name, Version string }

// backend is what differs between package managers.
type backend interface {
	// databases returns the files of which one changes with every transaction.
	databases() []string
	inventory(ctx context.Context) (*Inventory, error)
	// available returns the versions that the repositories offer, the preferred one first.
	available(ctx context.Context, names []string, options Options) (map[string][]string, error)
	upgrades(ctx context.Context, options Options) (map[string]string, error)
	refresh(ctx context.Context, options Options) (value.Value, error)
	// install takes targets whose versions are exact or empty.
	install(ctx context.Context, targets []Target, options Options) error
	remove(ctx context.Context, targets []Target, purge bool) error
	upgrade(ctx context.Context, names []string, options Options) error
	holds(ctx context.Context, inventory *Inventory) ([]string, error)
	setHold(ctx context.Context, names []string, hold bool) error
	inspect(ctx context.Context, path string) (Archive, error)
	owner(ctx context.Context, path string) (string, error)
	files(ctx context.Context, name string) (string, error)
	autoremove(ctx context.Context, purge bool) error
	unneeded(ctx context.Context) ([]string, error)
	// downloads returns the globs of the package files that are kept.
	downloads() []string
	// verifier returns the program that has rpm's --verify.
	verifier() string
	// details returns the detailFields of an installed package, with tabs between them.
	details(ctx context.Context, name string) (string, error)
	compare(a, b string) int
}

// Manager is the machine's package manager, as one job sees it.
type Manager struct {
	env     *job.Env
	backend backend
}

// For returns the package manager that the providers setting or the os_family grain names.
func For(env *job.Env) (*Manager, error) {
	switch kind := cmp.Or(env.Config.Dict("providers").Text("pkg"), env.Grains.Text("os_family")); kind {
	case "Debian", "aptpkg":
		return &Manager{env, apt{env}}, nil
	case "RedHat", "yumpkg":
		return &Manager{env, dnf{env}}, nil
	default:
		return nil, fmt.Errorf("Natron manages packages with apt and dnf, and has no package manager for '%s'", kind)
	}
}

// IsApt reports whether the package manager is apt.
func (m *Manager) IsApt() bool {
	_, is := m.backend.(apt)
	return is
}

// Normalize drops the machine's own architecture from a name.
func (m *Manager) Normalize(name string) string {
	if m.IsApt() {
		return trimSuffixes(name, ":"+m.env.Grains.Text("osarch"), ":all", ":any")
	}
	return trimSuffixes(name, "."+m.env.Grains.Text("cpuarch"), ".noarch")
}

func trimSuffixes(text string, suffixes ...string) string {
	for _, suffix := range suffixes {
		text = strings.TrimSuffix(text, suffix)
	}
	return text
}

// session is what a job remembers of the package manager across changes.
type session struct {
	mu        sync.Mutex
	stamp     string
	inventory *Inventory
	refreshed bool
}

func (m *Manager) session() (s *session, unlock func()) {
	both := job.Slot[struct{ apt, dnf session }](m.env.Job) // a state may name its own provider
	if s = &both.dnf; m.IsApt() {
		s = &both.apt
	}
	s.mu.Lock()
	return s, s.mu.Unlock
}

// Inventory returns what is installed. It asks again only if the database has changed, whoever
// changed it. The caller must not change the result.
func (m *Manager) Inventory(ctx context.Context) (*Inventory, error) {
	s, unlock := m.session()
	defer unlock()
	stamp := ""
	for _, path := range m.backend.databases() {
		if info, found := files.Stat(path); found && info.Size > 0 {
			stamp += fmt.Sprint(info.Ino, info.Size, info.Mtim)
		}
	}
	if s.inventory != nil && stamp == s.stamp && stamp != "" {
		return s.inventory, nil
	}
	inventory, err := m.backend.inventory(ctx)
	s.stamp, s.inventory = stamp, inventory
	return inventory, err
}

// Outdate notes that the repositories have changed, so that the next installation refreshes.
func (m *Manager) Outdate() { m.setRefreshed(false) }

// Refresh downloads the repositories' indexes.
func (m *Manager) Refresh(ctx context.Context, options Options) (value.Value, error) {
	defer observed.Forget(m.env)
	report, err := m.backend.refresh(ctx, options)
	m.setRefreshed(err == nil)
	return report, err
}

func (m *Manager) setRefreshed(refreshed bool) {
	s, unlock := m.session()
	defer unlock()
	s.refreshed = refreshed
}

// NeedsRefresh applies a state's refresh argument. Without one, a job refreshes once.
func (m *Manager) NeedsRefresh(asked *bool) bool {
	if asked != nil {
		return *asked
	}
	s, unlock := m.session()
	defer unlock()
	return !s.refreshed
}

// Available returns the versions that the repositories offer of each name, the preferred one first.
func (m *Manager) Available(ctx context.Context, names []string, options Options) (map[string][]string, error) {
	question := fmt.Sprint("available", m.IsApt(), names, options.FromRepo, options.EnableRepo, options.DisableRepo, options.DisableExcludes, options.SetOpt)
	return observed.Get(m.env, question, func() (map[string][]string, error) {
		return m.backend.available(ctx, names, options)
	})
}

// Newer returns the preferred one of the offered versions if it is newer than what is installed, or "".
func (m *Manager) Newer(offered, installed []string) string {
	if len(offered) == 0 || len(installed) > 0 && m.Compare(offered[0], installed[len(installed)-1]) <= 0 {
		return ""
	}
	return offered[0]
}

// Upgrades returns the version to which an upgrade would bring each package that has one.
func (m *Manager) Upgrades(ctx context.Context, options Options) (map[string]string, error) {
	return m.backend.upgrades(ctx, options)
}

// Install installs packages in one transaction, and returns what changed, even if it fails.
func (m *Manager) Install(ctx context.Context, targets []Target, options Options, fetch Fetcher) (*value.Dict, error) {
	targets, err := Fetch(ctx, targets, fetch)
	if err == nil {
		targets, err = m.pin(ctx, targets, options)
	}
	if err == nil && options.Debconf != "" {
		err = m.preseed(ctx, options.Debconf, fetch)
	}
	if err != nil {
		return value.NewDict(0), err
	}
	changes, err := m.detailed(ctx, options, func() error {
		return m.pastHolds(ctx, Names(targets), options.UpdateHolds, func() error { return m.backend.install(ctx, targets, options) })
	})
	if err != nil || !options.Reinstall {
		return changes, err
	}
	after, err := m.Inventory(ctx)
	for _, target := range targets {
		if err == nil && !changes.Has(target.Name) {
			changes.Set(target.Name, Change(after.Version(target.Name), after.Version(target.Name)))
		}
	}
	return changes, err
}

func (m *Manager) preseed(ctx context.Context, url string, fetch Fetcher) error {
	path, err := fetch(ctx, url)
	if err != nil {
		return err
	}
	text, err := files.ReadText(path)
	if err != nil {
		return err
	}
	return debconf.Set(ctx, m.env, debconf.ParseSelections(text))
}

// pin replaces each target's constraint by the offered version that meets it.
func (m *Manager) pin(ctx context.Context, targets []Target, options Options) ([]Target, error) {
	pinned := slices.Clone(targets)
	for i, target := range pinned {
		if target.Version == "" || target.Version == Latest || target.Source != "" {
			pinned[i].Version = ""
			continue
		}
		offered, err := m.Available(ctx, Names(targets), options)
		if err != nil {
			return nil, err
		}
		fitting := slices.DeleteFunc(slices.Clone(offered[target.Name]), func(version string) bool {
			return !m.Satisfies([]string{version}, target.Version, Matching{IgnoreEpoch: options.IgnoreEpoch})
		})
		if len(fitting) == 0 {
			return nil, fmt.Errorf("No version matching '%s' found for package '%s' (available: %s)",
				target.Version, target.Name, cmp.Or(strings.Join(offered[target.Name], ", "), "none"))
		}
		pinned[i].Version = fitting[0]
	}
	return pinned, nil
}

// pastHolds runs a step with the holds on some packages lifted, if that is allowed.
func (m *Manager) pastHolds(ctx context.Context, names []string, allowed bool, step func() error) error {
	if !allowed {
		return step()
	}
	held, err := m.Holds(ctx)
	if err != nil {
		return err
	}
	lifted := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(held, name) })
	if err := m.SetHold(ctx, lifted, false); err != nil {
		return err
	}
	return errors.Join(step(), m.SetHold(context.WithoutCancel(ctx), lifted, true))
}

// Remove removes packages, and with purge their configuration too. It returns what changed.
func (m *Manager) Remove(ctx context.Context, targets []Target, purge bool) (*value.Dict, error) {
	before, err := m.Inventory(ctx)
	if err != nil {
		return nil, err
	}
	targets = slices.DeleteFunc(slices.Clone(targets), func(t Target) bool {
		return before.Installed[t.Name] == nil && (!purge || before.Removed[t.Name] == nil)
	})
	if len(targets) == 0 {
		return value.NewDict(0), nil
	}
	changes, err := m.transact(ctx, func() error { return m.backend.remove(ctx, targets, purge) })
	if err != nil || !purge || !m.IsApt() {
		return changes, err
	}
	after, err := m.Inventory(ctx)
	if err != nil {
		return changes, err
	}
	return value.DictOf("removed", difference(before.Removed, after.Removed), "installed", changes), nil
}

// Upgrade upgrades the named packages, or all of them, and returns what changed.
func (m *Manager) Upgrade(ctx context.Context, names []string, options Options) (*value.Dict, error) {
	return m.detailed(ctx, options, func() error { return m.backend.upgrade(ctx, names, options) })
}

// Autoremove removes the dependencies that nothing needs any more, and returns what changed.
func (m *Manager) Autoremove(ctx context.Context, purge bool) (*value.Dict, error) {
	return m.transact(ctx, func() error { return m.backend.autoremove(ctx, purge) })
}

func (m *Manager) transact(ctx context.Context, step func() error) (*value.Dict, error) {
	before, err := m.Inventory(ctx)
	if err != nil {
		return value.NewDict(0), err
	}
	failure := step()
	m.forget()
	after, err := m.Inventory(ctx)
	if err != nil {
		return value.NewDict(0), cmp.Or(failure, err)
	}
	changes := difference(before.Installed, after.Installed)
	for name := range before.Broken {
		if !after.Broken[name] && !changes.Has(name) {
			changes.Set(name, Change("", after.Version(name)))
		}
	}
	return changes, failure
}

func (m *Manager) forget() {
	observed.Forget(m.env)
	s, unlock := m.session()
	defer unlock()
	s.inventory = nil
}

func difference(before, after map[string][]string) *value.Dict {
	all := maps.Clone(before)
	maps.Copy(all, after)
	changes := value.NewDict(0)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if !slices.Equal(before[name], after[name]) {
			changes.Set(name, Change(strings.Join(before[name], ","), strings.Join(after[name], ",")))
		}
	}
	return changes
}

// Change is how the change of one package is reported.
func Change(before, after string) *value.Dict { return value.DictOf("old", before, "new", after) }

// Holds returns the packages that are held at their version.
func (m *Manager) Holds(ctx context.Context) ([]string, error) {
	inventory, err := m.Inventory(ctx)
	if err != nil {
		return nil, err
	}
	return m.backend.holds(ctx, inventory)
}

// SetHold holds or releases packages.
func (m *Manager) SetHold(ctx context.Context, names []string, hold bool) error {
	if len(names) == 0 {
		return nil
	}
	defer m.forget()
	return m.backend.setHold(ctx, names, hold)
}

// HoldReport returns Salt's account of holding or releasing a package.
func HoldReport(name string, hold, changed bool) *value.Dict {
	changes, comment := value.NewDict(0), "Package %s is already set not to be held."
	switch {
	case hold && changed:
		changes, comment = Change("install", "hold"), "Package %s is now being held."
	case changed:
		changes, comment = Change("hold", "install"), "Package %s is no longer being held."
	case hold:
		comment = "Package %s is already set to be held."
	}
	return value.DictOf("name", name, "changes", changes, "result", true, "comment", fmt.Sprintf(comment, name))
}

func newInventory() *Inventory {
	return &Inventory{Installed: map[string][]string{}, Removed: map[string][]string{}, Broken: map[string]bool{}, Provides: map[string]string{}}
}
