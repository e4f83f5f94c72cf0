package pillar

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
)

func envWith(tb testing.TB, files map[string]string) *job.Env {
	root := tb.TempDir()
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700), os.WriteFile(filepath.Join(root, name), []byte(text), 0o600)); err != nil {
			tb.Fatal(err)
		}
	}
	roots := value.DictOf("__env__", value.ListOf(filepath.Join(root, "envs", "__env__")))
	return &job.Env{
		ID: "web1", Grains: &value.Dict{}, Functions: job.Table{}, Log: slog.New(slog.DiscardHandler), Job: &job.Store{}, Process: &job.Store{},
		Config: config.New(config.Defaults(config.Master)).With(value.DictOf("pillar_roots", roots)),
	}
}

func TestPublicErrorQuotesNothing(t *testing.T) {
	for _, broken := range []string{"hunter2: 1\nhunter2: 2\n", "a: {{ hunter2 }}\n", "include: [{a: {key: hunter2}}]\n"} {
		_, err := Compile(t.Context(), envWith(t, map[string]string{"envs/base/top.sls": "base: {'*': [site]}", "envs/base/site.sls": broken}), "")
		failed, ok := errors.AsType[*Error](err)
		if !ok || !strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "site.sls:") || strings.Contains(failed.Public(), "hunter2") {
			t.Errorf("%q gave %v", broken, err)
		}
	}
}

func TestEnvironmentStaysInItsRoot(t *testing.T) {
	env := envWith(t, map[string]string{
		"envs/dev/top.sls": "dev: {'*': [site]}", "envs/dev/site.sls": "tier: dev",
		"top.sls": "{{ saltenv }}: {'*': [site]}", "site.sls": "tier: outside",
	})
	for pillarenv, want := range map[string]string{"dev": "dev", "..": "", "dev/../..": ""} {
		if data, err := Compile(t.Context(), env, pillarenv); err != nil || data.Text("tier") != want {
			t.Errorf("%q gave %s, %v", pillarenv, value.Repr(data), err)
		}
	}
}

func TestOverrideLeavesTheAnchorAlone(t *testing.T) {
	data, err := Compile(t.Context(), envWith(t, map[string]string{
		"envs/base/top.sls": "base: {'*': [a, b]}", "envs/base/a.sls": "x: &x {port: 1}\ny: *x", "envs/base/b.sls": "y: {port: 2}",
	}), "")
	if got := value.Repr(data); err != nil || got != "{'x': {'port': 1}, 'y': {'port': 2}}" {
		t.Errorf("got %s, %v", got, err)
	}
}

// BenchmarkCompile is one minion's pillar of twenty templated files.
func BenchmarkCompile(b *testing.B) {
	files := map[string]string{"envs/base/top.sls": "base:\n  '*':\n"}
	for i := range 20 {
		files["envs/base/top.sls"] += fmt.Sprintf("    - part%d\n", i)
		files[fmt.Sprintf("envs/base/part%d.sls", i)] = fmt.Sprintf("users:\n{%% for n in range(10) %%}\n  u%d-{{ n }}:\n    uid: {{ n }}\n    shell: /bin/sh\n{%% endfor %%}\n", i)
	}
	env := envWith(b, files)
	for b.Loop() {
		if _, err := Compile(b.Context(), env, ""); err != nil {
			b.Fatal(err)
		}
	}
}
