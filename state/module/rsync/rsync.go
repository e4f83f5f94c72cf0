// Package rsync holds the state that mirrors a folder with rsync.
package rsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/value"
	"natron/state"
)

// Functions returns the rsync family.
func Functions() []state.Function {
	return []state.Function{state.Define("rsync.synchronized", "Copies what differs from a source into a folder.", synchronized)}
}

type syncArgs struct {
	Name         string   `arg:"name" doc:"The folder to copy into."`
	Source       string   `arg:"source,required" doc:"A source as rsync takes it; with a final slash, only its contents."`
	Delete       bool     `arg:"delete" doc:"Delete what the source lacks."`
	Force        bool     `arg:"force" doc:"Let a file replace a folder that is not empty."`
	Update       bool     `arg:"update" doc:"Keep files that are newer than the source's."`
	PasswordFile string   `arg:"passwordfile" doc:"A file with the password for an rsync daemon."`
	Exclude      []string `arg:"exclude" doc:"Patterns to leave out."`
	ExcludeFrom  string   `arg:"excludefrom" doc:"A file of patterns to leave out."`
	Prepare      bool     `arg:"prepare" doc:"Make the folder if it is missing."`
	DryRun       bool     `arg:"dryrun" doc:"Only report, even in a real run."`
	Options      []string `arg:"additional_opts" doc:"Further arguments of rsync."`
}

func synchronized(_ context.Context, env state.Env, a syncArgs) (state.Plan, error) {
	if strings.HasPrefix(a.Source, "salt://") {
		return state.Plan{}, errors.New("rsync cannot read a salt:// source: use file.recurse")
	}
	plan := state.Plan{
		DryRun: func(ctx context.Context) (state.Result, error) { return a.predict(ctx, env) },
		Apply:  func(ctx context.Context) (state.Result, error) { return a.copy(ctx, env) },
	}
	if a.DryRun {
		plan.Apply = plan.DryRun
	}
	return plan, program.CheckNames(a.Source, a.Name)
}

func (a syncArgs) tool(ctx context.Context, env state.Env) program.Tool {
	return program.New(env.Env, "rsync", "-avz").Flag("--delete", a.Delete).Flag("--force", a.Force).Flag("--update", a.Update).
		Option("--rsh", program.Setting(ctx, env.Env, "rsync.rsh")).
		Option("--password-file", cmp.Or(a.PasswordFile, program.Setting(ctx, env.Env, "rsync.passwordfile"))).
		Option("--exclude-from", a.ExcludeFrom).Option("--exclude", a.Exclude...).With(a.Options...)
}

func (a syncArgs) predict(ctx context.Context, env state.Env) (state.Result, error) {
	output, err := a.tool(ctx, env).Read(ctx, "--dry-run", a.Source, a.Name)
	if err != nil {
		return state.Would(nil, "This fails unless an earlier state provides for it: %v", err), nil
	}
	result := report(output)
	if result.Changes != nil {
		result.Status = state.Pending
	}
	return result, nil
}

func (a syncArgs) copy(ctx context.Context, env state.Env) (state.Result, error) {
	if _, err := os.Stat(a.Name); err != nil && a.Prepare {
		if err := os.MkdirAll(a.Name, 0o777); err != nil {
			return state.Result{}, err
		}
	} else if err != nil && !a.Force {
		return state.Result{}, fmt.Errorf("Destination directory %s was not found.", a.Name)
	}
	output, err := a.tool(ctx, env).Read(ctx, a.Source, a.Name)
	return report(output), err
}

// report reads rsync's output: a heading, a line for each file, an empty line and the totals.
func report(output string) state.Result {
	listing, totals, _ := strings.Cut(strings.TrimSpace(output), "\n\n")
	var copied, deleted []string
	for _, line := range strings.Split(listing, "\n")[1:] {
		if path, gone := strings.CutPrefix(line, "deleting "); gone {
			deleted = append(deleted, path)
		} else {
			copied = append(copied, line)
		}
	}
	result := state.Done(nil, "- %s", strings.NewReplacer("  ", "\n- ", "\n", "\n- ").Replace(totals))
	if len(copied)+len(deleted) > 0 {
		result.Changes = value.DictOf("copied", sortedLines(copied), "deleted", sortedLines(deleted))
	}
	return result
}

func sortedLines(paths []string) string {
	slices.Sort(paths)
	return cmp.Or(strings.Join(paths, "\n"), "N/A")
}
