// Package apps tests the states that manage applications, against the real ones where they can run.
package apps

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"natron/integration/contract"
	"natron/integration/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// shell runs a script that has to succeed.
func shell(t *testing.T, script string) string {
	t.Helper()
	output, err := exec.Command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// each holds rows to the contract, with the settings and the probe that they share.
func each(t *testing.T, config, probe string, rows ...contract.Row) {
	for i := range rows {
		rows[i].Config, rows[i].Probe = config, probe
	}
	contract.Check(t, rows)
}

// caller returns a way to run salt-call, and to expect an exit status and a text of it.
func caller(t *testing.T, config string) (*rig.Site, func(status int, text string, words ...string)) {
	site := rig.NewSite(t)
	site.Write("call/minion", "id: web1\nfile_client: local\nroot_dir: $SITE/root\n"+rig.Roots+config)
	return site, func(status int, text string, words ...string) {
		t.Helper()
		site.Expect(site.RunIn("call", append([]string{"salt-call", "--out=json"}, words...)...), status, text)
	}
}

// answers makes the calls of a script in one job of a caller's site. Each line is a call as a
// template would write it, then " -> " and some text of the result, as Python prints it.
func answers(site *rig.Site, script string) {
	site.T.Helper()
	lines := strings.Split(strings.TrimSpace(script), "\n")
	var template strings.Builder
	for _, line := range lines {
		call, _, _ := strings.Cut(line, " -> ")
		template.WriteString("{{ salt." + call + " | string | replace('\\n', ' ') }}\n")
	}
	site.Write("calls.jinja", template.String())
	result := site.RunIn("call", "salt-call", "--out=newline_values_only", "slsutil.renderer", site.Path("calls.jinja"), "default_renderer=jinja")
	site.Expect(result, 0)
	results := strings.Split(result.Stdout, "\n")
	for i, line := range lines {
		if call, want, _ := strings.Cut(line, " -> "); !strings.Contains(results[i], want) {
			site.T.Errorf("%s gave %.500s, without %s", call, results[i], want)
		}
	}
}

// standIn puts a shell script first on the path, and returns the folder that it knows as $D.
func standIn(t *testing.T, script string, names ...string) string {
	folder := t.TempDir()
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\nD="+folder+"\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
	return folder
}
