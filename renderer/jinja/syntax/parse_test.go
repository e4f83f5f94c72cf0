package syntax

import (
	"errors"
	"strings"
	"testing"
)

func TestOwnDelimitersAndNewlines(t *testing.T) {
	body, err := Parse("a\n<# c #>{{ b }}<% do 1 %>${ c }", Options{
		BlockStart: "<%", BlockEnd: "%>", VariableStart: "${", VariableEnd: "}", CommentStart: "<#", CommentEnd: "#>", Newline: "\r\n",
	})
	if err != nil || len(body) != 4 {
		t.Fatalf("got %d statements, %v", len(body), err)
	}
	if first, _ := body[0].(*Text); first.Text != "a\r\n" || body[3].StartLine() != 2 {
		t.Errorf("got %q, and the last statement on line %d", first.Text, body[3].StartLine())
	}
}

// FuzzParse checks that any text parses, or fails on one of its own lines.
func FuzzParse(f *testing.F) {
	f.Add("{%- if a.0 is not b 1_0.5e3 +%}{{ {'x': \"\\101\"}[1:] }}{% endif %}{# c -#}", false)
	f.Add("  % for a, (b, c) in d: ## note\n{% raw %}{% endraw %}\n% endfor", true)
	f.Add("{% from 'a' import b as c, with context %}{% call(x) y(*z, **w) %}{% endcall %}", false)
	f.Fuzz(func(t *testing.T, source string, byLine bool) {
		var options Options
		if byLine {
			options = Options{LineStatement: "%", LineComment: "##", TrimBlocks: true, LstripBlocks: true}
		}
		_, err := Parse(source, options)
		lines := 1 + strings.Count(source, "\n") + strings.Count(source, "\r")
		if fault, ok := errors.AsType[*Error](err); err != nil && (!ok || fault.Line < 1 || fault.Line > lines) {
			t.Errorf("got %v", err)
		}
	})
}
