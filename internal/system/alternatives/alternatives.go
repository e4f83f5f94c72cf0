// Package alternatives drives update-alternatives.
package alternatives

import (
	"context"
	"os"
	"strings"

	"natron/internal/job"
	"natron/internal/system/process"
)

// Run runs update-alternatives, which on the Red Hat family is a link to its alternatives.
func Run(ctx context.Context, env *job.Env, words ...string) (string, error) {
	output, err := process.Output(ctx, env, append([]string{"update-alternatives"}, words...)...)
	return strings.TrimSpace(output), err
}

// Current returns the path that is chosen for a name, or "".
func Current(name string) string {
	path, _ := os.Readlink("/etc/alternatives/" + name) // no link, no choice
	return path
}

// Group is what is registered under a name.
type Group struct {
	Auto       bool
	Priorities map[string]string // by path
}

// Look returns a name's group, which is empty if the name is unknown.
func Look(ctx context.Context, env *job.Env, name string) (Group, error) {
	result, err := process.Command{Argv: []string{"update-alternatives", "--display", name}}.Run(ctx, env)
	heading, _, _ := strings.Cut(result.Stdout, "\n")
	group := Group{Auto: strings.HasSuffix(heading, "auto mode") || strings.HasSuffix(heading, "is auto."), Priorities: map[string]string{}}
	for line := range strings.Lines(result.Stdout) {
		if path, rest, found := strings.Cut(strings.TrimSpace(line), " - "); found && line[0] == '/' {
			group.Priorities[path] = rest[strings.LastIndexByte(rest, ' ')+1:]
		}
	}
	return group, err
}

// Has reports whether a path is registered.
func (g Group) Has(path string) bool { return g.Priorities[path] != "" }
