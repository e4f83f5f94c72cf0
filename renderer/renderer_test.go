package renderer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
)

// tree serves files from memory.
type tree struct {
	job.Files
	texts map[string]string
}

func (t tree) Read(_ context.Context, _, path string) ([]byte, error) {
	text, ok := t.texts[path]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return []byte(text), nil
}

func newEnv(files map[string]string) *job.Env {
	return &job.Env{
		Config: config.New(value.DictOf("nested", value.DictOf("key", 1))), Grains: value.DictOf("os", "Debian"),
		Files: tree{texts: files}, Functions: job.Table{}, Job: &job.Store{}, Process: &job.Store{},
		Pillar: func(context.Context) (*value.Dict, error) { return nil, errors.New("the pillar is broken") },
	}
}

func request(source string) Request {
	return Request{Path: "app/init.sls", SLS: "app", Source: []byte(source)}
}

func TestErrorsNameTheTemplateLine(t *testing.T) {
	files := map[string]string{
		"lib.jinja":    "\n{% macro port() %}\n{{ absent }}{% endmacro %}",
		"broken.jinja": "\n\n{% if %}",
		"part.sls":     "b: 1\nc: d: e\n",
		"self.jinja":   "{% include 'self.jinja' %}",
		"child.jinja":  "{% extends 'child.jinja' %}",
		"latin.jinja":  "\ncaf\xe9",
	}
	for source, want := range map[string]string{
		"a: 1\n{{ nope }}": "app/init.sls:2: Jinja variable 'nope' is undefined\n    {{ nope }}",
		"{% from 'lib.jinja' import port %}{{ port() }}":   "lib.jinja:3: Jinja variable 'absent'",
		"{% import 'broken.jinja' as b %}":                 "broken.jinja:3: Jinja syntax error",
		"{% import 'latin.jinja' as b %}":                  "latin.jinja:2: The file is not UTF-8",
		"{# one\ntwo #}\n{% include 'part.sls' %}":         "part.sls:2: mapping values",
		"{% for n in [1, 1] %}\n\nk{{ n }}: 1{% endfor %}": "app/init.sls:3: ",
		"\n{% for n in [1] %}\n\n":                         "app/init.sls:2: Jinja syntax error: 'for' is never closed",
		"{{ 1 | lengh }}":                                  "app/init.sls:1: Jinja syntax error: No filter named 'lengh'; did you mean 'length'?",
		"\n{{ pillar.key }}":                               "app/init.sls:2: Jinja error: the pillar is broken",
		"{% include '../../etc/passwd' %}":                 "app/init.sls:1: Jinja error: TemplateNotFound",
		"#!json\n{\n\"a\": }":                              "app/init.sls:3: Invalid JSON",
		"#!yaml|yaml\na: 1":                                "app/init.sls:1: The renderer 'yaml' reads text",
		"{% include 'self.jinja' %}":                       "self.jinja:1: Jinja error: macros, includes and imports are nested",
		"{% include 'child.jinja' %}":                      "app/init.sls:1: Jinja error: the template has more than 300 parents",
	} {
		_, err := Data(t.Context(), newEnv(files), request(source))
		if _, ok := errors.AsType[*Error](err); !ok || !strings.HasPrefix(err.Error(), want) || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%q: got %v, want %s", source, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	const doubling = "{%% set ns = namespace(v=%s) %%}{%% for _ in range(%d) %%}{%% set ns.v = %s %%}{%% endfor %%}"
	for source, want := range map[string]string{
		"{{ 'x' * 10**12 }}":           "larger than 128 MiB",
		"{{ '%999999999999d' % 1 }}":   "larger than 128 MiB",
		"{{ [0] * 10**12 }}":           "more than 5000000 items",
		"{{ range(10**15) | list }}":   "more than 5000000 items",
		"{{ '::/0' | network_hosts }}": "more than 5000000 items",
		"{{ 9 ** (9 ** 9) }}":          "more than 65536 bits",
		"{{" + strings.Repeat("(", 1e4) + "1" + strings.Repeat(")", 1e4) + "}}": "nested more than 500",
		"{{ 1" + strings.Repeat("+1", 1e4) + "}}":                               "nested more than 500",
		"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}":                       "nested more than 300",
		"{% for _ in range(10**15) %}{% endfor %}":                              "more than 50000000 steps",
		"{% set l = [] %}{% do l.append(l) %}{{ l | json }}":                    "contains itself",
		fmt.Sprintf(doubling, "'x'", 99, "ns.v ~ ns.v"):                         "larger than 128 MiB",
		fmt.Sprintf(doubling, "[1]", 999, "ns.v | select"):                      "nested more than 500",
		fmt.Sprintf(doubling, "()", 999, "(ns.v,)") + "{{ {ns.v: 1} }}":         "unhashable",
	} {
		if _, err := Text(t.Context(), newEnv(nil), "jinja", request(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %s", source, err, want)
		}
	}
}

func TestEndOfTheJobStopsATemplate(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Text(ctx, newEnv(nil), "jinja", request("{% for _ in range(10**6) %}{% endfor %}")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestLocateFollowsLoopsAndIncludes(t *testing.T) {
	source := "{% for n in [1, 2] %}\nid{{ n }}:\n  - a\n  - b\n{% endfor %}\n{% include 'more.sls' %}\n"
	document, err := Data(t.Context(), newEnv(map[string]string{"more.sls": "\uFEFF\r\nlast: 1\r\n"}), request(source))
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(document.Locate("id2"), document.Locate("id2", 1), document.Locate("last"))
	if want := "app/init.sls:2 app/init.sls:4 more.sls:2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRenderingsShareNothing(t *testing.T) {
	env := newEnv(map[string]string{"d.yaml": "list: []"})
	const source = "{% import_yaml 'd.yaml' as d %}{% set own = [] %}{{ d.list }} {{ own }} {{ opts.nested }}" +
		"{% do d.list.append(1) %}{% do own.append(1) %}{% do opts.nested.clear() %}"
	for range 2 {
		if got, err := Text(t.Context(), env, "jinja", request(source)); got != "[] [] {'key': 1}" {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestFileTemplatesThatAreNotPlainText(t *testing.T) {
	for source, want := range map[string]string{
		"\x89PNG\x00{{": "\x89PNG\x00{{", "caf\xe9\r\n": "caf\xe9\r\n", "\uFEFF{{ 1 }}\r\n": "\uFEFF1\n", "": "",
	} {
		if got, err := Text(t.Context(), newEnv(nil), "jinja", request(source)); got != want || err != nil {
			t.Errorf("%q: got %q, %v", source, got, err)
		}
	}
	if _, err := Text(t.Context(), newEnv(nil), "jinja", request("caf\xe9 {{ 1 }}")); err == nil {
		t.Error("a Latin-1 template was not refused")
	}
}

// FuzzTemplate checks that any text either renders or gives an *Error.
func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{
		"{% for k, v in {'a': [1, 2.5]}.items() if v %}{{ loop.index ~ k | upper }}: {{ v[::-1] | json }}\n{% endfor %}",
		"{% macro m(a, b=1) %}{{ caller(a) }}{% endmacro %}{% call(x) m('%5.2f' % 3) %}{{ '{:>{}}'.format(x, 9) }}{% endcall %}",
		"{% raw -%} {{ {%- endraw %}{# c #}{% block b %}{{ 'a\\x41 b-c'.rsplit(none, 1) | join | wordwrap(2) }}{% endblock %}",
		"{{ [{'a': 1}] | json_query('[?a > `0`].{b: a} | sort_by(@, &b)[:1]') | batch(2, 0) | map('first') | list | yaml }}",
		"#!stateconf -so yaml . jinja\n.a: test.nop\n.b:\n  test.nop:\n    - require: [test: .a]\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		for _, reachesOut := range []string{"dns_check", "file", "is_empty"} {
			if strings.Contains(source, reachesOut) {
				return
			}
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := Data(ctx, newEnv(nil), request(source))
		if _, ok := errors.AsType[*Error](err); err != nil && !ok {
			t.Errorf("the error is a %T: %v", err, err)
		}
	})
}

func BenchmarkLoopOfStates(b *testing.B) {
	env, req := newEnv(nil), request(`{% macro owner(n) %}user{{ n % 7 }}{% endmacro %}
{% for n in range(5000) %}
file-{{ n }}:
  file.managed:
    - name: {{ '/srv/f%05d' % n }}
    - user: {{ owner(n) }}
    - context: {{ {'n': n, 'os': grains.os | lower} | json }}
{% endfor %}`)
	for b.Loop() {
		if _, err := Data(b.Context(), env, req); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSmallFileTemplate(b *testing.B) {
	env, req := newEnv(nil), request("# {{ grains.os }}\n{% for k, v in settings | dictsort %}{{ k }} = {{ v }}\n{% endfor %}")
	req.Context = value.DictOf("settings", value.DictOf("port", 80, "host", "web1", "debug", false))
	for b.Loop() {
		if _, err := Text(b.Context(), env, "jinja", req); err != nil {
			b.Fatal(err)
		}
	}
}
