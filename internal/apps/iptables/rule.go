package iptables

import (
	"cmp"
	"slices"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/system/process"
	"natron/internal/value"
)

// targetOptions belong to a rule's target, and so follow --jump.
const targetOptions = ` add-set and-mark and-tos checksum-fill clamp-mss-to-pmtu clustermac ctevents ctmask del-set ecn-tcp-remove exist expevents
	gateway hash-init hashmode helper label local-node mask new nfmask nodst notrack on-ip on-port or-mark or-tos persistent random random-fully reject-with
	restore restore-mark save-mark selctx strip-options timeout to total-nodes tproxy-mark ttl-dec ttl-inc ttl-set type xor-mark xor-tos zone dst-pfx src-pfx
	hl-dec hl-inc hl-set `

func followsJump(key string) bool {
	family, _, dashed := strings.Cut(key, "-")
	return slices.Contains(strings.Fields(targetOptions), key) ||
		dashed && slices.Contains([]string{"log", "nflog", "ulog", "queue", "set", "to", "hmark", "led"}, family)
}

// ruleBuilder takes keywords out as it turns them into arguments.
type ruleBuilder struct {
	left  *value.Dict
	words []string
	err   error
}

// negated takes a leading ! or "not " off a value.
func negated(text string) (string, bool) {
	for _, prefix := range []string{"!", "not "} {
		if rest, found := strings.CutPrefix(text, prefix); found {
			return strings.TrimSpace(rest), true
		}
	}
	return text, false
}

// add appends an option. Its value may be several words, as for --tcp-flags.
func (b *ruleBuilder) add(flag string, setting value.Value) {
	var items []string
	negative := false
	for _, item := range value.Strings(setting) {
		text, not := negated(item)
		items, negative = append(items, text), negative || not
	}
	if negative {
		b.words = append(b.words, "!")
	}
	words, err := process.Split(strings.Join(items, ","))
	b.words, b.err = append(append(b.words, flag), words...), cmp.Or(b.err, err)
}

func (b *ruleBuilder) take(key, flag, module string) {
	if setting, found := b.left.Delete(key); found {
		b.match(module)
		b.add(flag, setting)
	}
}

func (b *ruleBuilder) match(module string) {
	if module != "" && !strings.Contains(strings.Join(b.words, " ")+" ", "-m "+module+" ") {
		b.words = append(b.words, "-m", module)
	}
}

func (b *ruleBuilder) matches() {
	var modules program.Words
	given, _ := b.left.Delete("match")
	b.err = cmp.Or(b.err, modules.UnmarshalArg(given))
	if !slices.Contains(modules, "policy") {
		b.take("proto", "-p", "")
	}
	b.take("protocol", "-p", "")
	for _, module := range modules {
		b.add("-m", module)
		if module == "recent" || module == "pknock" || module == "quota2" {
			b.take("name_", "--name", "")
		}
	}
	sets, _ := b.left.Delete("match-set")
	for _, set := range value.Strings(sets) {
		b.words = append(b.words, "-m", "set")
		b.add("--match-set", set)
	}
}

// Build turns a state's keywords into a rule's arguments, in Salt's order.
func Build(keywords *value.Dict) ([]string, error) {
	b := &ruleBuilder{left: keywords.Without("name", "state")}
	b.take("if", "-i", "")
	b.take("of", "-o", "")
	b.matches()
	b.take("connstate", "--state", "state")
	b.take("dport", "--dport", "")
	b.take("sport", "--sport", "")
	b.take("dports", "--dports", "multiport")
	b.take("sports", "--sports", "multiport")
	if comment, found := b.left.Delete("comment"); found {
		b.match("comment")
		b.words = append(b.words, "--comment", value.Str(comment))
	}
	if value.Truth(b.left.Get("set")) {
		b.take("set", "--match-set", "")
	}
	var target, options []string
	for key, setting := range b.left.Named() {
		switch {
		case strings.HasPrefix(key, "__"):
		case key == "jump" || key == "target" || key == "j":
			words, err := process.Split(value.Str(setting))
			target, b.err = append([]string{"--jump"}, words...), cmp.Or(b.err, err)
		case followsJump(key) && (setting == nil || setting == ""):
			options = append(options, "--"+key)
		case followsJump(key):
			options = append(options, "--"+key, value.Str(setting))
		default:
			b.add("--"[:min(2, len(key))]+key, setting)
		}
	}
	return slices.Concat(b.words, target, options), b.err
}

// Show returns arguments as a command line.
func Show(words []string) string {
	shown := slices.Clone(words)
	for i, word := range shown {
		if strings.ContainsAny(word, " \t\"'") || i > 0 && words[i-1] == "--comment" {
			shown[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(word) + `"`
		}
	}
	return strings.Join(shown, " ")
}
