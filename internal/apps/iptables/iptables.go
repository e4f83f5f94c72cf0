// Package iptables manages the kernel's packet filter through iptables and ip6tables.
package iptables

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/pyre"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
)

// Table is one table of one address family.
type Table struct {
	Table  string `arg:"table" default:"filter" doc:"The table."`
	Family string `arg:"family,keyword" default:"ipv4" doc:"ipv4 or ipv6."`
}

func (t Table) program(env *job.Env, suffix string) program.Tool {
	name := "iptables" + suffix
	if t.Family == "ipv6" {
		name = "ip6tables" + suffix
	}
	return program.New(env, cmp.Or(process.Which(env, name), name))
}

// Tool returns iptables for the table.
func (t Table) Tool(env *job.Env) program.Tool {
	return t.program(env, "").With("--wait", "-t", t.Table)
}

// Chain is a chain's policy, which is "" unless it is built in, and how many rules it has.
type Chain struct {
	Policy string
	Rules  int
}

// Chains returns the table's chains by name.
func (t Table) Chains(ctx context.Context, env *job.Env) (map[string]*Chain, error) {
	if t.Family != "ipv4" && t.Family != "ipv6" {
		return nil, fmt.Errorf("The family '%s' is neither ipv4 nor ipv6", t.Family)
	}
	listing, err := t.Tool(env).Ask(ctx, "-S")
	chains := map[string]*Chain{}
	for line := range strings.Lines(listing) {
		switch words := append(strings.Fields(line), "", "", ""); {
		case words[0] == "-P" || words[0] == "-N":
			chains[words[1]] = &Chain{Policy: words[2]}
		case words[0] == "-A" && chains[words[1]] != nil:
			chains[words[1]].Rules++
		}
	}
	return chains, err
}

// Has reports whether a chain has a rule. Only iptables knows which spellings mean the same rule.
func (t Table) Has(ctx context.Context, env *job.Env, chain string, rule []string) (bool, error) {
	if chains, err := t.Chains(ctx, env); chains[chain] == nil || chains[chain].Rules == 0 {
		return false, err
	}
	result, err := t.Tool(env).With("-C", chain).Try(ctx, rule...)
	// 1 is no such rule, and 2 a target or set that does not exist.
	if err == nil && (result.Code < 0 || result.Code > 2) {
		err = &process.ExitError{Program: "iptables", Result: result}
	}
	return err == nil && result.Code == 0, err
}

// Position returns the number at which to insert a rule, given one that may count from the end.
func (t Table) Position(ctx context.Context, env *job.Env, chain string, position int) string {
	if chains, _ := t.Chains(ctx, env); position < 0 { // the insertion will report any failure
		position = max(1, cmp.Or(chains[chain], &Chain{}).Rules+position+2)
	}
	return strconv.Itoa(position)
}

// SavedPath returns the file from which the system loads rules when it boots.
func (t Table) SavedPath(env *job.Env) string {
	if env.Grains.Text("os_family") == "Debian" {
		return "/etc/iptables/rules." + strings.TrimPrefix(t.Family, "ip")
	} else if t.Family == "ipv6" {
		return "/etc/sysconfig/ip6tables"
	}
	return "/etc/sysconfig/iptables"
}

// essence returns saved rules without their comments and counters.
func essence(dump string) (lines []string) {
	for line := range strings.Lines(dump) {
		if line[0] == ':' {
			line, _, _ = strings.Cut(line, " [")
		}
		if line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

// filtered leaves out the lines that the setting iptables.save_filters matches.
func filtered(ctx context.Context, env *job.Env, dump string) (string, error) {
	patterns, err := env.Call(ctx, "config.option", args.Of("iptables.save_filters"))
	if err != nil || !value.Truth(patterns) {
		return dump, err
	}
	lines := slices.Collect(strings.Lines(dump))
	for _, pattern := range value.Strings(patterns) {
		expression, err := pyre.Compile(pattern, 0)
		if err != nil {
			return "", fmt.Errorf("iptables.save_filters: %w", err)
		}
		lines = slices.DeleteFunc(lines, func(line string) bool {
			match, _ := expression.Search(line) // a search that times out found nothing
			return match != nil
		})
	}
	return strings.Join(lines, ""), nil
}

// IsSaved reports whether a file holds the family's current rules.
func (t Table) IsSaved(ctx context.Context, env *job.Env, path string) (bool, error) {
	dump, err := t.program(env, "-save").Ask(ctx)
	if err == nil {
		dump, err = filtered(ctx, env, dump)
	}
	saved, _ := files.ReadText(path)
	return slices.Equal(essence(dump), essence(saved)), err
}

// Save writes the family's rules to a file.
func (t Table) Save(ctx context.Context, env *job.Env, path string) error {
	dump, err := t.program(env, "-save").Read(ctx)
	if err == nil {
		dump, err = filtered(ctx, env, dump)
	}
	if err = cmp.Or(err, files.MkdirAll(env, filepath.Dir(path), files.Perms{})); err != nil {
		return err
	}
	return files.WriteText(env, path, dump, files.Perms{})
}
