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
	d, err := m.onlyDnf("Package groups")
	if err != nil {
		return Group{}, err
	}
	listing, err := d.command(options, "group", "info", "--", name).Output(ctx, m.env)
	group := parseGroup(listing)
	if err != nil || group.Title == "" {
		return group, cmp.Or(err, fmt.Errorf("Group '%s' not found", name))
	}
	if expand && group.IsEnvironment {
		parts := slices.Concat(group.Members["mandatory"], group.Members["default"])
		clear(group.Members)
		for _, part := range parts {
			inner, err := m.Group(ctx, "@"+part, false, options)
			if err != nil {
				return group, err
			}
			for kind, names := range inner.Members {
				group.Members[kind] = slices.Compact(slices.Sorted(slices.Values(append(group.Members[kind], names...))))
			}
		}
	}
	return group, nil
}

// parseGroup reads the first group that dnf group info describes.
func parseGroup(listing string) Group {
	group, kind := Group{Members: map[string][]string{}}, ""
	for line := range strings.Lines(listing) {
		heading, text, isHeading := strings.Cut(strings.TrimSpace(line), ":")
		switch {
		case isHeading && (heading == "Group" || heading == "Environment Group"):
			if group.Title != "" {
				return group
			}
			group.Title, group.IsEnvironment = strings.TrimSpace(text), heading != "Group"
		case isHeading && heading == "Description":
			group.Description = strings.TrimSpace(text)
		case isHeading:
			kind, _, _ = strings.Cut(strings.ToLower(heading), " ")
		case kind != "" && heading != "":
			group.Members[kind] = append(group.Members[kind], heading)
		}
	}
	return group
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
