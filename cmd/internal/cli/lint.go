package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"natron/cmd/internal/output"
	"natron/internal/config"
	"natron/internal/value"
	"natron/internal/yaml"
	"natron/minion"
	"natron/minion/grains"
	"natron/proxy"
	"natron/state"
	"natron/state/lint"
)

type lintOptions struct {
	configDir, id, grains, pillar string
	fileRoots, pillarRoots        []string
	json, strict                  bool
}

func lintCommand() *cobra.Command {
	var o lintOptions
	command := &cobra.Command{
		Use:     "lint [flags] TREE [SLS...]",
		Short:   "Find the faults of a state tree, without a master and without running it",
		Example: "  natron lint ./salt --pillar-root ./pillar --id web1\n  natron lint . nginx --grains '{os_family: RedHat}' --pillar pillar.example",
		RunE: func(command *cobra.Command, words []string) error {
			if len(words) == 0 {
				return usageError(command, errors.New("expected the folder of a state tree"))
			}
			findings, err := o.check(command.Context(), words[0], words[1:])
			if err != nil {
				return err
			}
			return o.print(findings)
		},
	}
	flags := command.Flags()
	flags.StringVar(&o.id, "id", "", "the id of the minion to render for (default this machine's)")
	flags.StringVar(&o.grains, "grains", "", "grains to lay over this machine's: a YAML `file` or dict")
	flags.StringVar(&o.pillar, "pillar", "", "data to merge over the pillar: a YAML `file` or dict")
	flags.StringArrayVar(&o.fileRoots, "file-root", nil, "a further `folder` of states, such as a formula")
	flags.StringArrayVar(&o.pillarRoots, "pillar-root", nil, "the `folder` of pillar")
	flags.StringVarP(&o.configDir, "config-dir", "c", "", "a `folder` whose minion file gives settings such as nodegroups and ext_pillar")
	flags.BoolVar(&o.json, "json", false, "print the findings as JSON")
	flags.BoolVar(&o.strict, "strict", false, "also fail on warnings")
	return command
}

func (o *lintOptions) check(ctx context.Context, tree string, names []string) ([]lint.Finding, error) {
	favourSpeedOverMemory()
	scratch, err := os.MkdirTemp("", "natron-lint-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	settings, err := o.settings(tree, scratch)
	inline, pillarErr := dictArgument("--pillar", o.pillar)
	if err = errors.Join(err, pillarErr); err != nil {
		return nil, err
	}
	return lintWith(ctx, settings, names, inline)
}

// lintWith checks the trees of a masterless minion's settings.
func lintWith(ctx context.Context, settings *config.Config, names []string, inline *value.Dict) ([]lint.Finding, error) {
	options, err := minionOptions(&commonFlags{logLevel: "quiet"}, grains.WithID(settings), "")
	if err != nil {
		return nil, err
	}
	options.Functions = lint.Harmless(options.Functions)
	runner, err := minion.NewLocalRunner(ctx, options)
	if err != nil {
		return nil, err
	}
	env := runner.NewEnv("lint")
	findings := lint.Check(ctx, env, lint.Options{States: state.Table(sync.OnceValue(everyState)), SLS: names, Pillar: inline})
	return findings, errors.Join(env.Job.Close(), ctx.Err())
}

// settings reads none of this machine's configuration, so that a tree gets the same verdict anywhere.
func (o *lintOptions) settings(tree, scratch string) (*config.Config, error) {
	settings, err := config.Load(config.Minion, cmp.Or(o.configDir, scratch), value.DictOf("__cli", "salt-call", "file_client", "local", "cachedir", scratch, "root_dir", "/"))
	given, grainsErr := dictArgument("--grains", o.grains)
	if err = errors.Join(err, grainsErr); err != nil {
		return nil, err
	}
	overrides := value.DictOf("grains", settings.Dict("grains").Copy(), "id", cmp.Or(o.id, given.Text("id"), settings.Text("id")))
	overrides.Dict("grains").Update(given)
	for key, folders := range map[string][]string{"file_roots": append([]string{tree}, o.fileRoots...), "pillar_roots": o.pillarRoots} {
		if len(folders) == 0 && o.configDir != "" {
			continue
		}
		if folders, err = existingFolders(folders); err != nil {
			return nil, err
		}
		overrides.Set(key, settings.Dict(key).Copy())
		overrides.Dict(key).Set("base", value.ListFrom(folders))
	}
	return settings.With(overrides), nil
}

func existingFolders(folders []string) (absolute []string, err error) {
	for _, folder := range folders {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("%s is not a folder", folder)
		}
		if folder, err = filepath.Abs(folder); err != nil {
			return nil, err
		}
		absolute = append(absolute, folder)
	}
	return absolute, nil
}

// dictArgument reads a flag that is YAML in braces, or the name of a file.
func dictArgument(flag, given string) (_ *value.Dict, err error) {
	text := []byte(given)
	if given != "" && !strings.HasPrefix(given, "{") {
		if text, err = os.ReadFile(given); err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
	}
	parsed, err := yaml.Load(text)
	d, ok := parsed.(*value.Dict)
	if err == nil && !ok && parsed != nil {
		err = errors.New("it is not a dict")
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", flag, given, err)
	}
	return d, nil
}

func (o *lintOptions) print(findings []lint.Finding) error {
	here, _ := os.Getwd() // without it, paths stay absolute
	for i := range findings {
		findings[i].File = strings.TrimPrefix(findings[i].File, here+"/")
		if !o.json {
			fmt.Println(output.Clean(findings[i].String()))
		}
	}
	if o.json {
		if err := json.NewEncoder(os.Stdout).Encode(append([]lint.Finding{}, findings...)); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(findings, func(f lint.Finding) bool { return f.Severity == lint.Error || o.strict && f.Severity == lint.Warning }) {
		return exitWith(output.ExitFailed, "")
	}
	return nil
}

// everyState returns the state functions of minions, proxies and orchestrations together.
func everyState() map[string]*state.Function {
	table := masterStates()
	for _, function := range proxy.States() {
		table[function.Name] = &function
	}
	return table
}
