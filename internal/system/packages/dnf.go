package packages

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"natron/internal/argv"
	"natron/internal/job"
	"natron/internal/system/observed"
	"natron/internal/system/process"
	"natron/internal/value"
)

// dnf waits for its own lock.
type dnf struct{ env *job.Env }

func (dnf) databases() []string {
	return []string{"/var/lib/rpm/rpmdb.sqlite", "/var/lib/rpm/rpmdb.sqlite-wal", "/var/lib/rpm/Packages"}
}

func (d dnf) inventory(ctx context.Context) (*Inventory, error) {
	listing, err := process.Output(ctx, d.env, "rpm", "-qa", "--queryformat", "%{NAME} %{ARCH} %{EPOCHNUM}:%{VERSION}-%{RELEASE}[ %{PROVIDENAME}]\n")
	if err != nil {
		return nil, err
	}
	inventory := newInventory()
	d.eachPackage(listing, func(name, version string, provides []string) {
		inventory.Installed[name] = append(inventory.Installed[name], version)
		slices.SortFunc(inventory.Installed[name], d.compare)
		for _, capability := range provides {
			inventory.Provides[capability] = name
		}
	})
	return inventory, nil
}

// eachPackage reads lines that start with a name, an architecture and a version.
func (d dnf) eachPackage(listing string, visit func(name, version string, rest []string)) {
	for line := range strings.Lines(listing) {
		words := strings.Fields(line)
		if len(words) < 3 || words[0] == "gpg-pubkey" || !strings.Contains(words[2], ":") {
			continue
		}
		if words[1] != "noarch" && words[1] != d.env.Grains.Text("cpuarch") {
			words[0] += "." + words[1]
		}
		visit(words[0], strings.TrimPrefix(words[2], "0:"), words[3:])
	}
}

func (d dnf) command(options Options, words ...string) process.Command {
	line := slices.Concat([]string{"dnf", "-q", "-y"},
		argv.When(options.FromRepo != "", "--disablerepo=*", "--enablerepo="+options.FromRepo),
		argv.When(options.FromRepo == "" && options.DisableRepo != nil, "--disablerepo="+strings.Join(options.DisableRepo, ",")),
		argv.When(options.FromRepo == "" && options.EnableRepo != nil, "--enablerepo="+strings.Join(options.EnableRepo, ",")),
		argv.When(options.DisableExcludes != "", "--disableexcludes="+options.DisableExcludes),
		argv.When(options.Exclude != nil, "--exclude="+strings.Join(options.Exclude, ",")),
		argv.When(options.Obsoletes != nil && !*options.Obsoletes, "--setopt=obsoletes=False"),
		argv.When(options.SkipVerify, "--nogpgcheck"))
	for _, setting := range options.SetOpt {
		line = append(line, "--setopt="+setting)
	}
	return process.Command{Argv: append(line, words...), Env: options.environment()}
}

func (d dnf) change(ctx context.Context, options Options, verb string, operands ...string) error {
	command := d.command(options, slices.Concat([]string{verb}, argv.When(options.DownloadOnly, "--downloadonly"), operands)...)
	command.Survive = true
	_, err := command.Output(ctx, d.env)
	return err
}

func (d dnf) query(ctx context.Context, options Options, words ...string) (map[string][]string, error) {
	format := []string{"repoquery", "--queryformat", "%{name} %{arch} %{epoch}:%{version}-%{release}\n"}
	listing, err := d.command(options, append(format, words...)...).Output(ctx, d.env)
	offered := map[string][]string{}
	d.eachPackage(listing, func(name, version string, _ []string) { offered[name] = append(offered[name], version) })
	for _, versions := range offered {
		slices.SortFunc(versions, func(a, b string) int { return d.compare(b, a) })
	}
	return offered, err
}

func (d dnf) available(ctx context.Context, names []string, options Options) (map[string][]string, error) {
	return d.query(ctx, options, names...)
}

func (d dnf) upgrades(ctx context.Context, options Options) (map[string]string, error) {
	offered, err := d.query(ctx, options, append(argv.When(options.Security, "--security"), "--upgrades")...)
	upgrades := map[string]string{}
	for name, versions := range offered {
		upgrades[name] = versions[0]
	}
	return upgrades, err
}

func (d dnf) refresh(ctx context.Context, options Options) (value.Value, error) {
	_, err := d.command(options, "makecache", "--refresh").Output(ctx, d.env)
	return true, err
}

// nevra spells a target as dnf takes it, with any architecture behind the version.
func nevra(t Target) string {
	if t.Version == "" || strings.ContainsAny(t.Version, "<>=!") {
		return t.Name
	}
	for _, arch := range []string{".i686", ".i386", ".x86_64", ".aarch64", ".noarch"} {
		if name, found := strings.CutSuffix(t.Name, arch); found {
			return name + "-" + t.Version + arch
		}
	}
	return t.Name + "-" + t.Version
}

// install sorts the targets by verb, as dnf install leaves alone a package that is already there.
func (d dnf) install(ctx context.Context, targets []Target, options Options) error {
	inventory, err := d.inventory(ctx)
	if err != nil {
		return err
	}
	operands := map[string][]string{}
	for _, target := range targets {
		verb, installed := "install", inventory.Installed[target.Name]
		switch {
		case installed == nil:
		case options.Reinstall && (target.Version == "" || slices.Contains(installed, target.Version)):
			verb = "reinstall"
		case target.Version == "" && target.Source == "":
			verb = "upgrade"
		}
		operands[verb] = append(operands[verb], cmp.Or(target.Source, nevra(target)))
	}
	for _, verb := range []string{"install", "upgrade", "reinstall"} {
		if err == nil && operands[verb] != nil {
			err = d.change(ctx, options, verb, operands[verb]...)
		}
	}
	return err
}

func (d dnf) remove(ctx context.Context, targets []Target, _ bool) error {
	var operands []string
	for _, target := range targets {
		operands = append(operands, nevra(target))
	}
	return d.change(ctx, Options{}, "remove", operands...)
}

func (d dnf) autoremove(ctx context.Context, _ bool) error {
	return d.change(ctx, Options{}, "autoremove")
}

func (d dnf) upgrade(ctx context.Context, names []string, options Options) error {
	verb := "upgrade"
	if options.Minimal {
		verb = "upgrade-minimal"
	}
	return d.change(ctx, options, verb, append(argv.When(options.Security, "--security"), names...)...)
}

func (d dnf) holds(ctx context.Context, _ *Inventory) ([]string, error) {
	return observed.Get(d.env, "holds", func() (names []string, err error) {
		listing, err := d.command(Options{}, "versionlock", "list").Output(ctx, d.env)
		for line := range strings.Lines(listing) {
			if name, isDNF5 := strings.CutPrefix(line, "Package name: "); isDNF5 {
				names = append(names, strings.TrimSpace(name))
			} else if parts := strings.Split(line, "-"); len(parts) > 2 && !strings.ContainsAny(line, " !") {
				names = append(names, strings.Join(parts[:len(parts)-2], "-"))
			}
		}
		return names, err
	})
}

func (d dnf) setHold(ctx context.Context, names []string, hold bool) error {
	return d.change(ctx, Options{}, "versionlock", slices.Concat(argv.When(hold, "add"), argv.When(!hold, "delete"), names)...)
}

func (d dnf) inspect(ctx context.Context, path string) (archive Archive, err error) {
	listing, err := process.Output(ctx, d.env, "rpm", "-qp", "--queryformat", "%{NAME} %{ARCH} %{EPOCHNUM}:%{VERSION}-%{RELEASE}\n", "--", path)
	d.eachPackage(listing, func(name, version string, _ []string) { archive = Archive{name, version} })
	return archive, err
}

func (d dnf) owner(ctx context.Context, path string) (string, error) {
	result, err := process.Command{Argv: []string{"rpm", "-qf", "--queryformat", "%{NAME}\n", "--", path}}.Run(ctx, d.env)
	if result.Code != 0 {
		return "", err
	}
	name, _, _ := strings.Cut(result.Stdout, "\n")
	return name, err
}

func (d dnf) files(ctx context.Context, name string) (string, error) {
	return process.Output(ctx, d.env, "rpm", "-ql", "--", name)
}

func (d dnf) unneeded(ctx context.Context) ([]string, error) {
	found, err := d.query(ctx, Options{}, "--unneeded")
	return slices.Collect(maps.Keys(found)), err
}

func (dnf) downloads() []string {
	return []string{"/var/cache/dnf/*/packages/*.rpm", "/var/cache/libdnf5/*/packages/*.rpm"}
}

func (dnf) verifier() string { return "rpm" }

func (d dnf) details(ctx context.Context, name string) (string, error) {
	const format = "%{NAME}\t%{ARCH}\t%{VERSION}\t%{RELEASE}\t%{PACKAGER}\t%{VENDOR}\t%{GROUP}\t%{URL}\t%{SOURCERPM}\t%{DESCRIPTION}\f"
	listing, err := process.Output(ctx, d.env, "rpm", "-q", "--queryformat", format, "--", name)
	first, _, _ := strings.Cut(listing, "\f")
	return first, err
}
