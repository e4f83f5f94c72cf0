// Package server holds the states that change a whole machine to the contract, in a throwaway root.
package server

import (
	"os"
	"path/filepath"
	"testing"

	"natron/integration/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// standIn puts a shell script first on the path.
func standIn(t *testing.T, name, script string) (folder string) {
	folder = t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\ncd "+folder+"\n"+script), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
	return folder
}

// expectCalls checks the JSON that each of some calls gives in a template. They run in any order.
func expectCalls(t *testing.T, config string, want map[string]string) {
	t.Helper()
	site := rig.NewSite(t)
	site.Write("local/minion", "file_client: local\nroot_dir: $SITE/local\n"+config)
	for call, result := range want {
		site.Write("call", "got {{ salt."+call+" | json }}.")
		site.Expect(site.RunIn("local", "salt-call", "slsutil.renderer", site.Path("call"), "default_renderer=jinja", "--out=txt"), 0, "got "+result+".")
	}
}
