package packages

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"natron/internal/args"
	"natron/internal/value"
)

// Latest is the version that stands for the newest one on offer.
const Latest = "latest"

// Target is a package that is asked for.
type Target struct {
	Name    string
	Version string // a version, a pattern or comparisons; "" for any
	Source  string // the URL of a package file, and its path once it is fetched
}

// String returns the target as a result's comment names it.
func (t Target) String() string {
	if t.Version == "" || t.Source != "" || strings.ContainsAny(t.Version[:1], "<>=!") {
		return t.Name + t.Version
	}
	return t.Name + "=" + t.Version
}

// Names returns the targets' names.
func Names(targets []Target) []string {
	names := make([]string, len(targets))
	for i, target := range targets {
		names[i] = target.Name
	}
	return names
}

// Selection holds the arguments that say which packages are meant.
type Selection struct {
	Name    string      `arg:"name" doc:"The package, unless pkgs or sources is given."`
	Version string      `arg:"version,keyword" doc:"A version, a pattern such as 1.2*, comparisons such as '>=1.2,<2', or latest."`
	Pkgs    value.Value `arg:"pkgs,keyword" doc:"Several packages, each a name or {name: version}."`
	Sources value.Value `arg:"sources,keyword" doc:"Package files, each {name: URL}."`

	Normalize bool `arg:"normalize,keyword" default:"true" doc:"Drop the machine's own architecture from names."`
}

// Options are the arguments that steer the package manager.
type Options struct {
	FromRepo          string      `arg:"fromrepo|repo,keyword" doc:"The release (apt) or the only repositories (dnf) to use."`
	SkipVerify        bool        `arg:"skip_verify,keyword" doc:"Accept packages that are not signed."`
	IgnoreEpoch       *bool       `arg:"ignore_epoch,keyword" doc:"Compare versions without their epochs; by default only if the wanted version has none."`
	Reinstall         bool        `arg:"reinstall,keyword" doc:"Install packages again that are already there."`
	UpdateHolds       bool        `arg:"update_holds,keyword" doc:"Change held packages too, and hold them again."`
	DownloadOnly      bool        `arg:"downloadonly|download_only,keyword" doc:"Only download the packages."`
	InstallRecommends bool        `arg:"install_recommends,keyword" default:"true" doc:"Install recommended packages too (apt)."`
	OnlyUpgrade       bool        `arg:"only_upgrade,keyword" doc:"Install no package that is not there yet (apt)."`
	ForceYes          bool        `arg:"force_yes,keyword" doc:"Allow downgrades, changes to held packages and the removal of essential ones (apt)."`
	ForceConfNew      bool        `arg:"force_conf_new,keyword" doc:"Replace configuration files that were edited (apt)."`
	DistUpgrade       *bool       `arg:"dist_upgrade,keyword" doc:"Let an upgrade add and remove packages (apt)."`
	CacheValidTime    int         `arg:"cache_valid_time,keyword" doc:"Do not refresh indexes that are younger than this many seconds (apt)."`
	EnableRepo        []string    `arg:"enablerepo,keyword" doc:"Repositories to enable (dnf)."`
	DisableRepo       []string    `arg:"disablerepo,keyword" doc:"Repositories to disable (dnf)."`
	DisableExcludes   string      `arg:"disableexcludes,keyword" doc:"Whose excludes to ignore: all, main or a repository (dnf)."`
	SetOpt            []string    `arg:"setopt,keyword" doc:"Settings, each key=value (dnf)."`
	Env               *value.Dict `arg:"env,keyword" doc:"Environment variables for the package manager."`

	AllowDowngrades bool             `arg:"allow_downgrades,keyword" doc:"Let an upgrade go to a lower version that a pin prefers (apt)."`
	Debconf         string           `arg:"debconf,keyword" doc:"The source of answers to preset before installing (apt)."`
	FailHard        bool             `arg:"failhard,keyword" doc:"Fail a refresh if any repository does not answer (apt)."`
	Minimal         bool             `arg:"minimal,keyword" doc:"Upgrade only as far as the advisories ask (dnf)."`
	Security        bool             `arg:"security,keyword" doc:"Upgrade only for security advisories (dnf)."`
	Exclude         args.CommaList   `arg:"exclude,keyword" doc:"Packages to leave alone (dnf)."`
	Obsoletes       *bool            `arg:"obsoletes,keyword" doc:"Whether an upgrade replaces obsolete packages (dnf)."`
	DiffAttr        args.CommaList   `arg:"diff_attr,keyword" doc:"What the changes show beside version and arch: epoch, release, install_date, install_date_time_t or all (dnf)."`
	_               args.Ignored     `arg:"skip_suggestions|watch_flags|split_arch|saltenv|use_context|report_reboot_exit_codes,keyword"`
	_               args.Unsupported `arg:"root,keyword"` // zypper's; Salt would change the machine itself
}

func (o Options) environment() (variables []string) {
	for name, v := range o.Env.Named() {
		variables = append(variables, name+"="+value.Str(v))
	}
	return variables
}

// Targets returns the packages that are selected. An empty pkgs list selects none.
func (m *Manager) Targets(s Selection) (targets []Target, err error) {
	_, isList := s.Pkgs.(*value.List)
	switch {
	case value.Truth(s.Pkgs) && value.Truth(s.Sources):
		return nil, errors.New(`Only one of "pkgs" and "sources" is permitted.`)
	case value.Truth(s.Sources):
		targets, err = unpack(s.Sources, func(name, url string) Target { return Target{Name: name, Source: url} })
	case isList || value.Truth(s.Pkgs):
		targets, err = unpack(s.Pkgs, func(name, version string) Target { return Target{Name: name, Version: version} })
	default:
		for name := range strings.SplitSeq(s.Name, ",") {
			targets = append(targets, Target{Name: strings.TrimSpace(name), Version: s.Version})
		}
	}
	for i, target := range targets {
		if name, version, pinned := strings.Cut(target.Name, "="); pinned && m.IsApt() {
			targets[i].Name, targets[i].Version = name, version
		}
		if s.Normalize {
			targets[i].Name = m.Normalize(targets[i].Name)
		}
		err = errors.Join(err, checkTarget(targets[i], value.Truth(s.Sources)))
	}
	return targets, err
}

func checkTarget(t Target, needsSource bool) error {
	// apt-get install takes "name-" for an order to remove the package.
	if t.Name == "" || strings.HasPrefix(t.Name, "-") || strings.HasSuffix(t.Name, "-") {
		return fmt.Errorf("'%s' is not the name of a package", t.Name)
	}
	if needsSource && t.Source == "" {
		return fmt.Errorf("sources has no URL for '%s'", t.Name)
	}
	return nil
}

func unpack(list value.Value, target func(name, detail string) Target) (targets []Target, err error) {
	items, isList := value.Items(list)
	if !isList {
		items = []value.Value{list}
	}
	seen := map[string]int{}
	add := func(name, detail string) {
		if at, again := seen[name]; again {
			targets[at] = target(name, detail)
			return
		}
		seen[name] = len(targets)
		targets = append(targets, target(name, detail))
	}
	for _, item := range items {
		switch item := item.(type) {
		case *value.Dict:
			for name := range item.Named() {
				add(name, item.Text(name))
			}
		case string, int, float64:
			add(value.Str(item), "")
		default:
			return nil, fmt.Errorf("%s is neither a package's name nor a mapping from one", value.Repr(item))
		}
	}
	return targets, nil
}

// Fetcher returns the local path of a package file's URL.
type Fetcher func(ctx context.Context, url string) (string, error)

// Fetch returns the targets with their package files on this machine.
func Fetch(ctx context.Context, targets []Target, fetch Fetcher) (fetched []Target, err error) {
	for _, target := range targets {
		if url := target.Source; url != "" {
			if target.Source, err = fetch(ctx, url); err != nil {
				return nil, fmt.Errorf("Unable to cache the package %s: %w", target.Name, err)
			}
		}
		fetched = append(fetched, target)
	}
	return fetched, nil
}
