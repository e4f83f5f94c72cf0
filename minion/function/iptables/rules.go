package iptables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"natron/internal/apps/iptables"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
)

type familyArgs struct {
	Family string `arg:"family" default:"ipv4" doc:"ipv4 or ipv6."`
}

func (a familyArgs) table() iptables.Table { return iptables.Table{Table: "filter", Family: a.Family} }

func getRules(ctx context.Context, env *job.Env, a familyArgs) (value.Value, error) {
	listing, err := process.Output(ctx, env, a.table().Tool(env).Argv[0]+"-save")
	if err != nil {
		return nil, err
	}
	return parseSaved(listing)
}

type savedArgs struct {
	Path string `arg:"conf_file" doc:"The file, if not the system's."`
	familyArgs
}

func (a savedArgs) read(env *job.Env) (*value.Dict, error) {
	listing, err := files.ReadText(cmp.Or(a.Path, a.table().SavedPath(env)))
	if err != nil {
		return nil, err
	}
	return parseSaved(listing)
}

func getSavedRules(_ context.Context, env *job.Env, a savedArgs) (value.Value, error) {
	return a.read(env)
}

func getSavedPolicy(_ context.Context, env *job.Env, a struct {
	Table string `arg:"table" default:"filter" doc:"The table."`
	Chain string `arg:"chain,required" doc:"The chain."`
	savedArgs
}) (value.Value, error) {
	tables, err := a.read(env)
	return tables.Dict(a.Table).Dict(a.Chain).Get("policy"), err
}

// parseSaved reads the format of iptables-save into chains by table.
func parseSaved(listing string) (*value.Dict, error) {
	tables, chains := &value.Dict{}, &value.Dict{}
	for number, line := range strings.Split(strings.TrimPrefix(listing, "\ufeff"), "\n") {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "*"):
			chains = &value.Dict{}
			tables.Set(line[1:], chains)
		case strings.HasPrefix(line, ":"):
			f := append(strings.Fields(line[1:]), "", "", "")
			packets, bytes, _ := strings.Cut(strings.Trim(f[2], "[]"), ":")
			chains.Set(f[0], value.DictOf("policy", f[1], "packet count", packets, "byte count", bytes, "rules", &value.List{}, "rules_comment", &value.Dict{}))
		case strings.HasPrefix(line, "-A "):
			if err := addRule(chains, line); err != nil {
				return nil, fmt.Errorf("line %d of the rules: %w", number+1, err)
			}
		}
	}
	return tables, nil
}

func addRule(chains *value.Dict, line string) error {
	words, err := process.Split(line)
	if err != nil || len(words) < 2 || !chains.Has(words[1]) {
		return cmp.Or(err, errors.New("its chain is not declared"))
	}
	chain, rule := chains.Dict(words[1]), parseOptions(words[2:])
	if rules, ok := chain.Get("rules").(*value.List); ok {
		rules.Append(rule)
	}
	if comments := value.Strings(rule.Get("comment")); len(comments) > 0 {
		chain.Dict("rules_comment").Set(comments[0], rule)
	}
	return nil
}

// parseOptions lists the values of each option. A negation goes to the start of its value.
func parseOptions(words []string) *value.Dict {
	rule := &value.Dict{}
	for len(words) > 0 {
		var parts []string
		if words[0] == "!" && len(words) > 1 {
			parts, words = []string{"!"}, words[1:]
		}
		name := optionName(words[0])
		for words = words[1:]; len(words) > 0 && words[0] != "!" && (name == "comment" && parts == nil || !strings.HasPrefix(words[0], "-")); words = words[1:] {
			parts = append(parts, words[0])
		}
		rule.Set(name, value.ListFrom(append(value.Strings(rule.Get(name)), strings.Join(parts, " "))))
	}
	return rule
}

func optionName(option string) string {
	long := map[string]string{
		"-p": "protocol", "-s": "source", "-d": "destination", "-j": "jump", "-g": "goto", "-i": "in-interface", "-o": "out-interface",
		"-f": "fragment", "-c": "set-counters", "-m": "match", "--sport": "source_port", "--source-port": "source_port",
		"--dport": "destination_port", "--destination-port": "destination_port", "--sports": "source-ports", "--dports": "destination-ports",
		"--src-cc": "source-country", "--dst-cc": "destination-country",
	}
	return cmp.Or(long[option], strings.TrimLeft(option, "-"))
}
