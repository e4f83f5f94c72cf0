package packages

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"natron/internal/argv"
	"natron/internal/clock"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
)

// lockPatience is how long another program may hold the package manager's lock.
const lockPatience = 15 * time.Minute

type apt struct{ env *job.Env }

func (apt) databases() []string { return []string{"/var/lib/dpkg/status"} }

func (a apt) inventory(ctx context.Context) (*Inventory, error) {
	listing, err := process.Output(ctx, a.env, "dpkg-query", "-W", "-f", "${db:Status-Abbrev}\t${Package}\t${Architecture}\t${Version}\t${Provides}\n")
	if err != nil {
		return nil, err
	}
	inventory := newInventory()
	for line := range strings.SplitSeq(listing, "\n") {
		fields := strings.Split(line, "\t")
		if len(fields) != 5 || len(fields[0]) < 2 {
			continue
		}
		status, name := fields[0], a.qualify(fields[1], fields[2])
		if status[0] == 'h' {
			inventory.held = append(inventory.held, name)
		}
		switch status[1] {
		case 'n':
			continue
		case 'c':
			inventory.Removed[name] = fields[3:4]
			continue
		case 'H', 'U', 'F':
			inventory.Broken[name] = true
		}
		inventory.Installed[name] = fields[3:4]
		for provided := range strings.SplitSeq(fields[4], ", ") {
			virtual, _, _ := strings.Cut(provided, " ")
			inventory.Provides[virtual] = name
		}
	}
	return inventory, nil
}

func (a apt) qualify(name, architecture string) string {
	if architecture == "all" || architecture == "" || architecture == a.env.Grains.Text("osarch") {
		return name
	}
	return name + ":" + architecture
}

// change runs a command that needs one of apt's locks, and waits for it. apt-get can wait by
// itself, but not for the lock on its lists, and apt-mark cannot.
func (a apt) change(ctx context.Context, options Options, words ...string) (string, error) {
	quiet := []string{"DEBIAN_FRONTEND=noninteractive", "APT_LISTBUGS_FRONTEND=none", "APT_LISTCHANGES_FRONTEND=none", "UCF_FORCE_CONFFOLD=1"}
	command := process.Command{Argv: words, Env: append(quiet, options.environment()...), Survive: true}
	deadline := time.Now().Add(lockPatience)
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
		output, err := command.Output(ctx, a.env)
		if !isLocked(err) || time.Now().After(deadline) {
			return output, err
		}
		a.env.Log.Info("waiting for the package manager's lock", "command", words[0])
		if err := clock.Sleep(ctx, pause); err != nil {
			return "", err
		}
	}
}

func isLocked(err error) bool {
	exit, failed := errors.AsType[*process.ExitError](err)
	return failed && (strings.Contains(exit.Stderr, "Could not get lock") || strings.Contains(exit.Stderr, "locked by another process"))
}

func (a apt) get(ctx context.Context, options Options, verb string, operands ...string) error {
	conffiles := []string{"-o", "DPkg::Options::=--force-confold", "-o", "DPkg::Options::=--force-confdef"}
	if options.ForceConfNew {
		conffiles = []string{"-o", "DPkg::Options::=--force-confnew"}
	}
	_, err := a.change(ctx, options, slices.Concat([]string{"apt-get", "-q", "-y"}, conffiles,
		argv.When(options.FromRepo != "", "-t", options.FromRepo),
		argv.When(options.SkipVerify, "--allow-unauthenticated"),
		argv.When(options.Reinstall, "--reinstall"),
		argv.When(options.DownloadOnly, "--download-only"),
		argv.When(!options.InstallRecommends, "--no-install-recommends"),
		argv.When(options.OnlyUpgrade, "--only-upgrade"),
		argv.When(options.AllowDowngrades, "--allow-downgrades"),
		argv.When(options.ForceYes, "--allow-downgrades", "--allow-change-held-packages", "--allow-remove-essential"),
		[]string{verb}, operands)...)
	return err
}

func (a apt) install(ctx context.Context, targets []Target, options Options) error {
	var operands []string
	for _, target := range targets {
		if target.Source != "" {
			operands = append(operands, target.Source)
		} else {
			operands = append(operands, target.String())
		}
	}
	if targets[0].Source != "" {
		return a.installFiles(ctx, operands, options)
	}
	exact := slices.ContainsFunc(targets, func(t Target) bool { return t.Version != "" })
	// Without Pattern-Only, a name with a dot that no package has would be a regular expression.
	return a.get(ctx, options, "install", slices.Concat(argv.When(exact, "--allow-downgrades"), []string{"-o", "APT::Cmd::Pattern-Only=true"}, operands)...)
}

// installFiles prefers apt-get, which brings in dependencies, but which takes only names that end in .deb.
func (a apt) installFiles(ctx context.Context, paths []string, options Options) error {
	if !slices.ContainsFunc(paths, func(path string) bool { return !strings.HasSuffix(path, ".deb") }) {
		return a.get(ctx, options, "install", append([]string{"--allow-downgrades"}, paths...)...)
	}
	_, err := a.change(ctx, options, append([]string{"dpkg", "-i", "--force-confold", "--"}, paths...)...)
	return err
}

func (a apt) remove(ctx context.Context, targets []Target, purge bool) error {
	return a.get(ctx, Options{}, "remove", append(argv.When(purge, "--purge"), Names(targets)...)...)
}

func (a apt) autoremove(ctx context.Context, purge bool) error {
	return a.get(ctx, Options{}, "autoremove", argv.When(purge, "--purge")...)
}

func upgradeVerb(options Options) string {
	if options.DistUpgrade != nil && *options.DistUpgrade {
		return "dist-upgrade"
	}
	return "upgrade"
}

func (a apt) upgrade(ctx context.Context, names []string, options Options) error {
	if len(names) > 0 {
		return a.get(ctx, options, "install", append([]string{"--only-upgrade", "--"}, names...)...)
	}
	return a.get(ctx, options, upgradeVerb(options))
}

func (a apt) upgrades(ctx context.Context, options Options) (map[string]string, error) {
	output, err := process.Output(ctx, a.env, append([]string{"apt-get", "--just-print", upgradeVerb(options)}, argv.When(options.FromRepo != "", "-t", options.FromRepo)...)...)
	upgrades := map[string]string{}
	for line := range strings.Lines(output) {
		if words := strings.Fields(line); len(words) > 2 && words[0] == "Conf" {
			upgrades[words[1]] = strings.TrimPrefix(words[2], "(")
		}
	}
	return upgrades, err
}

func (a apt) available(ctx context.Context, names []string, options Options) (map[string][]string, error) {
	output, err := process.Output(ctx, a.env, slices.Concat([]string{"apt-cache", "-q", "policy"},
		argv.When(options.FromRepo != "", "-o", "APT::Default-Release="+options.FromRepo), []string{"--"}, names)...)
	offered, name := map[string][]string{}, ""
	for line := range strings.Lines(output) {
		words := strings.Fields(strings.Replace(line, "***", "   ", 1))
		switch {
		case len(words) == 1 && line[0] != ' ':
			name = strings.TrimSuffix(words[0], ":")
		case len(words) != 2 || words[1] == "(none)":
		case words[0] == "Candidate:":
			offered[name] = words[1:]
		case len(line) > 5 && line[4] == ' ' && isDigit(line[5]) && !slices.Contains(offered[name], words[0]):
			offered[name] = append(offered[name], words[0])
		}
	}
	return offered, err
}

func (a apt) refresh(ctx context.Context, options Options) (value.Value, error) {
	report := value.NewDict(0)
	lists, found := files.Stat("/var/lib/apt/lists")
	if found && time.Since(time.Unix(lists.Mtim.Unix())) < time.Duration(options.CacheValidTime)*time.Second {
		return report, nil
	}
	output, err := a.change(ctx, options, append([]string{"apt-get", "-q", "update"}, argv.When(options.FailHard, "-o", "APT::Update::Error-Mode=any")...)...)
	if err != nil {
		return nil, fmt.Errorf("An error was encountered while refreshing the package database: %w", err)
	}
	for line := range strings.Lines(output) {
		verdict, index, _ := strings.Cut(strings.TrimSpace(line), " ")
		index, _, _ = strings.Cut(index, " [")
		switch verdict, _, _ = strings.Cut(verdict, ":"); verdict {
		case "Get":
			report.Set(index, true)
		case "Ign", "Err":
			report.Set(index, false)
		case "Hit":
			report.Set(index, nil)
		}
	}
	return report, nil
}

func (apt) holds(_ context.Context, inventory *Inventory) ([]string, error) {
	return inventory.held, nil
}

func (a apt) setHold(ctx context.Context, names []string, hold bool) error {
	_, err := a.change(ctx, Options{}, slices.Concat([]string{"apt-mark"}, argv.When(hold, "hold"), argv.When(!hold, "unhold"), names)...)
	return err
}

func (a apt) inspect(ctx context.Context, path string) (Archive, error) {
	output, err := process.Output(ctx, a.env, "dpkg-deb", "--showformat", "${Package} ${Version}", "--show", "--", path)
	name, version, _ := strings.Cut(output, " ")
	return Archive{name, strings.TrimSpace(version)}, err
}

func (a apt) owner(ctx context.Context, path string) (string, error) {
	result, err := process.Command{Argv: []string{"dpkg-query", "-S", "--", path}}.Run(ctx, a.env)
	name, _, _ := strings.Cut(result.Stdout, ":")
	return name, err
}

func (a apt) files(ctx context.Context, name string) (string, error) {
	return process.Output(ctx, a.env, "dpkg-query", "-L", "--", name)
}

func (a apt) unneeded(ctx context.Context) (names []string, err error) {
	output, err := process.Output(ctx, a.env, "apt-get", "--just-print", "autoremove")
	for line := range strings.Lines(output) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "Remv" {
			names = append(names, words[1])
		}
	}
	return names, err
}

func (apt) downloads() []string { return []string{"/var/cache/apt/archives/*.deb"} }

func (apt) verifier() string { return "dpkg" }

func (a apt) details(ctx context.Context, name string) (string, error) {
	return process.Output(ctx, a.env, "dpkg-query", "-W", "-f", "${Package}\t${Architecture}\t${Version}\t\t${Maintainer}\t${Origin}\t${Section}\t${Homepage}\t${source:Package}\t${Description}", "--", name)
}
