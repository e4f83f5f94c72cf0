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
	Link       string            // what leads to the chosen path
	Priorities map[string]string // by path
}

// Look returns a name's group, which is empty if the name is unknown.
func Look(ctx context.Context, env *job.Env, name string) (Group, error) {
	result, err := process.Command{Argv: []string{"update-alternatives", "--display", name}}.Run(ctx, env)
	heading, _, _ := strings.Cut(result.Stdout, "\n")
	group := Group{Auto: strings.HasSuffix(heading, "auto mode") || strings.HasSuffix(heading, "is auto."), Priorities: map[string]string{}}
	for line := range strings.Lines(result.Stdout) {
		if link, found := strings.CutPrefix(strings.TrimSpace(line), "link "+name+" is "); found {
			group.Link = link
		}
		if path, rest, found := strings.Cut(strings.TrimSpace(line), " - "); found && line[0] == '/' {
			group.Priorities[path] = rest[strings.LastIndexByte(rest, ' ')+1:]
		}
	}
	if record, _ := os.ReadFile("/var/lib/alternatives/" + name); len(record) > 0 { // the Red Hat family does not display it
		_, rest, _ := strings.Cut(string(record), "\n")
		group.Link, _, _ = strings.Cut(rest, "\n")
	}
	return group, err
}

// Has reports whether a path is registered.
func (g Group) Has(path string) bool { return g.Priorities[path] != "" }
