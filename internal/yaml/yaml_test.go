package yaml

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"natron/internal/value"
)

func TestLoad(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "None",
		"# nothing\n":                          "None",
		"---\n":                                "None",
		"\ufeffa: |\r\n  x\r\n  y\r\n":         `{'a': 'x\ny\n'}`,
		"[yes, No, on, OFF, y, ~, None]":       "[True, False, True, False, 'y', None, 'None']",
		"[0644, -0644, 000, 0x1f, 0b11, 1_0]":  "[644, -420, 0, 31, 3, 10]",
		"[12:30, -1:30, 1:30.5, 1.5e+3, .5]":   "[750, -90, 90.5, 1500.0, 0.5]",
		"[1e3, 0o644, 089, 2020-01-02, 1.2.3]": "['1e3', '0o644', '089', '2020-01-02', '1.2.3']",
		"99999999999999999999":                 "99999999999999999999",
		"[!!str 1, !!int '2', !!float 3, !!binary aGk=]": "['1', 2, 3.0, b'hi']",
		"[http://x/?a=b, \"\\/\", a?b]":                  "['http://x/?a=b', '/', 'a?b']",
		"a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}":          "{'a': {'x': 1, 'y': 2}, 'b': {'x': 1, 'y': 3}}",
		"{a:1, b: c:d}":                                  "{'a:1': None, 'b': 'c:d'}",
	} {
		got, err := Load([]byte(text))
		if err != nil || value.Repr(got) != want {
			t.Errorf("%q gave %s, %v; want %s", text, value.Repr(got), err, want)
		}
	}
}

func TestLoadErrors(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	for _, c := range []struct {
		text, message string
		line          int
	}{
		{"a: 1\nb: 2\na: 3\n", "conflicting ID 'a'", 3},
		{"a: 1\n---\nb: 2\n", "single document", 2},
		{"  a: 1\nb: 2\n", "", 2},
		{"a:\n\tb: 2\n", "tab", 2},
		{"a: {{ b }}\n", "double curly", 1},
		{"a: 1\nb: caf\xe9\n", "UTF-8", 2},
		{"a: !!python/object x\n", "constructor", 1},
		{"a: &a [*a]\n", "its own anchor", 1},
		{strings.Repeat("[", 300) + strings.Repeat("]", 300), "nested", 1},
		{bomb, "aliases expand", 7},
	} {
		_, err := Load([]byte(c.text))
		var failure *Error
		if !errors.As(err, &failure) || failure.Line != c.line || !strings.Contains(failure.Message, c.message) {
			t.Errorf("%.40q gave %v; want %q at line %d", c.text, err, c.message, c.line)
		}
	}
}

func TestLocate(t *testing.T) {
	document, err := Parse([]byte("base: &b\n  x: 1\nuse:\n  <<: *b\n  80:\n    - a\n    - k: v\n"))
	if err != nil {
		t.Fatal(err)
	}
	for want, path := range map[int][]value.Value{2: {"use", "x"}, 3: {"use", "missing"}, 7: {"use", 80, 1, "k"}} {
		if got := document.Locate(path...); got != want {
			t.Errorf("%v is at line %d; want %d", path, got, want)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	var text []byte
	for i := range 5000 {
		text = fmt.Appendf(text, "state-%d:\n  test.nop:\n    - name: /srv/file-%[1]d\n    - require:\n", i)
		for j := range 5 {
			text = fmt.Appendf(text, "      - test: state-%d\n", i-j)
		}
	}
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := Load(text); err != nil {
			b.Fatal(err)
		}
	}
}
