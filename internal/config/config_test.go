package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"natron/internal/value"
)

func load(t *testing.T, files map[string]string) (*Config, error) {
	t.Helper()
	folder := t.TempDir()
	for name, text := range files {
		path := filepath.Join(folder, name)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
			t.Fatalf("cannot write %s", path)
		}
	}
	return Load(Master, folder, nil)
}

func TestIncludesAddUpAndWinOverTheMainFile(t *testing.T) {
	settings, err := load(t, map[string]string{
		"master":          "\uFEFFtimeout: 1\r\nauto_accept: 'no'\r\nroot_dir: /x\r\nnodegroups: {old: a}\r\ninclude: extra",
		"master.d/a.conf": "nodegroups: {a: é}\ntimeout: '2'",
		"master.d/b.conf": "nodegroups: {b: b}\ninclude: ../master",
		"master.d/c.conf": "",
		"extra":           "keep_jobs: 2",
	})
	if err != nil {
		t.Fatal(err)
	}
	got := value.Repr(value.Tuple{settings.Get("timeout"), settings.Get("auto_accept"), settings.Get("nodegroups"), settings.Get("keep_jobs_seconds"), settings.DataPath()})
	if want := "(2, False, {'a': 'é', 'b': 'b'}, 7200, '/x/var/lib/natron/master')"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestFaultsNameFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nauto_accept: maybe": "master:2: auto_accept: expected True or False",
		"a: 1\n\nret_port: [1]":    "master:3: ret_port: expected a number",
		"a: 1\na: 2":               "master:2: ",
		"- a":                      "master:1: expected lines of 'key: value'",
	} {
		if _, err := load(t, map[string]string{"master": text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestProblems(t *testing.T) {
	settings, err := load(t, map[string]string{"master": "worker_threads: 9\nopen_mode: true\nauto_acept: true\nour_team: ops\njob_cache: false\n" +
		"max_minions: 0\nengines: [slack]\nprocess_count_max: -1\nnatron: {engines: [], ret_port: '4516'}\n"})
	if err != nil || settings.Get("ret_port") != 4516 {
		t.Fatal(err)
	}
	want := []string{"master:2: Natron does not support 'open_mode'", "master:3: 'auto_acept' is not a setting; did you mean 'auto_accept'?", "master:5: Natron does not support 'job_cache'"}
	if got := settings.Problems(); !slices.EqualFunc(got, want, func(p Problem, text string) bool { return strings.Contains(p.Message, text) }) {
		t.Errorf("got %v", got)
	}
}

func TestGlobOfRootsPassesOverHiddenFolders(t *testing.T) {
	top := t.TempDir()
	for _, name := range []string{"nginx", ".nginx-old"} {
		if err := os.Mkdir(filepath.Join(top, name), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	roots := New(value.DictOf("file_roots", value.DictOf("base", value.ListOf(top+"/*")))).Roots("file_roots")
	if !slices.Equal(roots[0].Folders, []string{top + "/nginx"}) {
		t.Errorf("got %v", roots)
	}
}
