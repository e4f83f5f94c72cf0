package unpack

import (
	"fmt"
	"regexp"
	"strings"
)

// Rename is one substitution of tar's --transform.
type Rename struct {
	pattern             *regexp.Regexp
	replacement         string
	everywhere, inLinks bool
}

// parseRename reads s/PATTERN/REPLACEMENT/FLAGS, with any character for the slash.
func parseRename(expression string) (Rename, error) {
	parts := splitExpression(expression)
	if len(parts) != 3 || strings.Trim(parts[2], "gixSsrh") != "" {
		return Rename{}, fmt.Errorf("the transformation '%s' is not supported by Natron", expression)
	}
	pattern, flags := parts[0], parts[2]
	if !strings.Contains(flags, "x") { // in sed's basic syntax, a backslash makes these special
		swaps := []string{`\\`, `\\`}
		for _, special := range strings.Split("(){}|+?", "") {
			swaps = append(swaps, `\`+special, special, special, `\`+special)
		}
		pattern = strings.NewReplacer(swaps...).Replace(pattern)
	}
	if strings.Contains(flags, "i") {
		pattern = "(?i)" + pattern
	}
	references := []string{"$", "$$", `\\`, `\`, `\&`, "&", "&", "${0}"}
	for group := range 10 {
		references = append(references, fmt.Sprint(`\`, group), fmt.Sprintf("${%d}", group))
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return Rename{}, err
	}
	compiled.Longest()
	return Rename{compiled, strings.NewReplacer(references...).Replace(parts[1]), strings.Contains(flags, "g"), !strings.Contains(flags, "S")}, nil
}

func splitExpression(expression string) []string {
	if len(expression) < 2 || expression[0] != 's' {
		return nil
	}
	const escaped = "\x00"
	slash := expression[1:2]
	parts := strings.Split(strings.ReplaceAll(expression[2:], `\`+slash, escaped), slash)
	for i := range parts {
		parts[i] = strings.ReplaceAll(parts[i], escaped, slash)
	}
	return parts
}

func (r Rename) apply(name string) string {
	if r.everywhere {
		return r.pattern.ReplaceAllString(name, r.replacement)
	}
	match := r.pattern.FindStringSubmatchIndex(name)
	if match == nil {
		return name
	}
	return string(r.pattern.ExpandString([]byte(name[:match[0]]), r.replacement, name, match)) + name[match[1]:]
}
