package config

import (
	"fmt"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/glob"
	"natron/internal/value"
)

// Problem is a setting that Natron refuses, or that looks like a slip.
type Problem struct {
	Refused bool
	Message string // with the file and line
}

// Problems judges the settings that the files gave. Any that Salt does not have are the site's own.
func (c *Config) Problems() (problems []Problem) {
	if len(c.origins) == 0 {
		return nil
	}
	defaults := Defaults(Master)
	defaults.Update(Defaults(Minion))
	var known []string
	for _, origin := range c.origins {
		if advice := c.refusal(origin.key); advice != "" {
			problems = append(problems, Problem{Refused: true, Message: fmt.Sprintf("%s: Natron does not support '%s': %s", origin.place(), origin.key, advice)})
		} else if defaults.Has(origin.key) || strings.Contains(origin.key, ".") || len(origin.key) < 5 {
			continue
		}
		if known == nil {
			known = slices.Concat(value.Strings(value.ListOf(defaults.Keys()...)), strings.Fields(honoured), strings.Fields(meaningless), refusedKeys())
		}
		if slices.ContainsFunc(known, func(pattern string) bool { return glob.Match(pattern, origin.key) }) {
			continue
		} else if likely := args.Nearest(origin.key, known); likely != "" {
			problems = append(problems, Problem{Message: fmt.Sprintf("%s: '%s' is not a setting; did you mean '%s'?", origin.place(), origin.key, likely)})
		}
	}
	return problems
}

func refusedKeys() (keys []string) {
	for _, refusal := range refusals() {
		keys = append(keys, strings.Fields(strings.ReplaceAll(refusal[0], "!", ""))...)
	}
	return keys
}

// refusal returns what to do instead of a setting as it stands, or "" if it is fine.
func (c *Config) refusal(key string) string {
	number, _ := value.Float(c.Get(key))
	word := key
	if c.Get(key) == false {
		word = "!" + key
	} else if !c.Bool(key) || number < 0 { // Salt's -1 is "no limit"
		return ""
	}
	switch {
	case key == "master_type" && !slices.Contains([]string{"str", "failover", "distributed", "disable"}, c.Text(key)):
		return "list the masters under 'master'"
	case key == "file_client" && c.Text(key) != "local" && c.Text(key) != "remote":
		return "write local or remote"
	case key == "schedule" && c.Text("__role") == string(Master):
		return "the master has no schedule; call salt-run from a systemd timer"
	case key == "verify_master_pubkey_sign" && c.Bool("master_finger"):
		return ""
	}
	for _, refusal := range refusals() {
		if strings.Contains(refusal[0], key) && slices.Contains(strings.Fields(refusal[0]), word) {
			return refusal[1]
		}
	}
	return ""
}
