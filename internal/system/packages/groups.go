package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/value"
)

// Group is a named set of dnf's packages, or as an environment, of other groups.
type Group struct {
	Title, Description string
	IsEnvironment      bool
	Members            map[string][]string // by kind; see MemberKinds
}

// MemberKinds returns the ways in which a group can have a member.
func MemberKinds() []string { return []string{"mandatory", "optional", "default", "conditional"} }

// onlyDnf returns the back end for what apt has no like of.
func (m *Manager) onlyDnf(what string) (dnf, error) {
	d, ok := m.backend.(dnf)
	if !ok {
		return d, fmt.Errorf("%s are only available with dnf", what)
	}
	return d, nil
}

// Group describes a group. With expand, an environment has its groups' packages as members.
func (m *Manager) Group(ctx context.Context, name string, expand bool, options Options) (Group, error) {
	found, err := m.groups(ctx, options, name)
	if err != nil || len(found) == 0 {
		return Group{}, cmp.Or(err, fmt.Errorf("Group '%s' not found", name))
	}
	group := found[0]
	parts := slices.Concat(group.Members["mandatory"], group.Members["default"])
	if !expand || !group.IsEnvironment || len(parts) == 0 {
		return group, nil
	}
	clear(group.Members)
	found, err = m.groups(ctx, options, parts...)
	for _, part := range slices.DeleteFunc(found, func(g Group) bool { return g.IsEnvironment }) {
		for kind, names := range part.Members {
			group.Members[kind] = slices.Compact(slices.Sorted(slices.Values(append(group.Members[kind], names...))))
		}
	}
	return group, err
}

func (m *Manager) groups(ctx context.Context, options Options, names ...string) ([]Group, error) {
	d, err := m.onlyDnf("Package groups")
	if err != nil {
		return nil, err
	}
	listing, err := d.command(options, append([]string{"group", "info", "--"}, names...)...).Output(ctx, m.env)
	return parseGroups(listing), err
}

// parseGroups reads the output of dnf group info.
func parseGroups(listing string) (groups []Group) {
	kind := ""
	for line := range strings.Lines(listing) {
		heading, text, isHeading := strings.Cut(strings.TrimSpace(line), ":")
		switch last := len(groups) - 1; {
		case isHeading && (heading == "Group" || heading == "Environment Group"):
			groups, kind = append(groups, Group{Title: strings.TrimSpace(text), IsEnvironment: heading != "Group", Members: map[string][]string{}}), ""
		case last < 0:
		case isHeading && heading == "Description":
			groups[last].Description = strings.TrimSpace(text)
		case isHeading:
			kind, _, _ = strings.Cut(strings.ToLower(heading), " ")
		case kind != "" && heading != "":
			groups[last].Members[kind] = append(groups[last].Members[kind], heading)
		}
	}
	return groups
}

// GroupChoice holds the arguments that adjust which of a group's packages are installed.
type GroupChoice struct {
	Skip    args.CommaList `arg:"skip" doc:"Default packages to leave out."`
	Include args.CommaList `arg:"include" doc:"Other packages to install too."`
}

// Missing returns the packages that a group still needs.
func (c GroupChoice) Missing(group Group, has *Inventory) (targets []Target, err error) {
	for _, name := range slices.Concat(group.Members["mandatory"], group.Members["default"], c.Include) {
		switch skipped := slices.Contains(c.Skip, name); {
		case skipped && slices.Contains(group.Members["mandatory"], name):
			return nil, fmt.Errorf("The following mandatory packages cannot be skipped: %s", name)
		case !skipped && has.Installed[name] == nil:
			targets = append(targets, Target{Name: name})
			err = errors.Join(err, checkTarget(Target{Name: name}, false))
		}
	}
	return targets, err
}

// Advisory is a set of updates that a vendor has announced.
type Advisory struct {
	Installed bool
	Packages  []string
}

// Advisories returns, by id, those that concern the installed packages.
func (m *Manager) Advisories(ctx context.Context, options Options) (map[string]Advisory, error) {
	d, err := m.onlyDnf("Advisory patches")
	if err != nil {
		return nil, err
	}
	listing, err := d.command(options, "updateinfo", "list", "--all").Output(ctx, m.env)
	all := map[string]Advisory{}
	for line := range strings.Lines(listing) {
		rest, installed := strings.CutPrefix(line, "i ")
		if words := strings.Fields(rest); len(words) == 3 {
			known, seen := all[words[0]]
			all[words[0]] = Advisory{installed && (known.Installed || !seen), append(known.Packages, words[2])}
		}
	}
	return all, err
}

// Patch installs the updates of some advisories, and returns what changed.
func (m *Manager) Patch(ctx context.Context, ids []string, options Options) (*value.Dict, error) {
	return m.Upgrade(ctx, []string{"--advisory=" + strings.Join(ids, ",")}, options)
}
