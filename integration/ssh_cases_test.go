package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"natron/integration/rig"
)

// callOverSSH stands in for salt-call. The host's id is web1, and salt-call prints "local" in its place.
const callOverSSH = `#!/bin/sh
out=$(mktemp)
salt-ssh -c "$ROOT/ssh" --no-host-keys web1 "$@" > "$out"
status=$?
sed -e '1s/^web1:/local:/' -e '2s/^    "web1":/    "local":/' -e 's/^Summary for web1$/Summary for local/' "$out"
exit $status
`

// TestCasesOverSSH holds salt-ssh to what salt-call must give for states and templates.
func TestCasesOverSSH(t *testing.T) {
	site := rig.NewSite(t)
	port := site.SSHD("KexAlgorithms curve25519-sha256\nSetEnv LANG=C.UTF-8 HOME=$SITE/home")
	site.Write("bin/salt-call", callOverSSH)
	site.Check(os.Chmod(site.Path("bin/salt-call"), 0o755))
	login := fmt.Sprintf("host: 127.0.0.1, port: %d, priv: %s", port, site.Path("key"))
	site.Write("etc/master", "root_dir: $SITE/etc")
	site.Write("etc/roster", "web1: {thin_dir: $SITE/first, "+login+"}")
	site.Expect(site.RunIn("etc", "salt-ssh", "--no-host-keys", "web1", "test.ping"), 0)
	setUp := func(env *testscript.Env) error {
		if err := setUpCase(env); err != nil {
			return err
		}
		env.Setenv("PATH", site.Path("bin")+":"+env.Getenv("PATH"))
		// Each case is a host of its own, that already has the program.
		folder := env.Getenv("ROOT") + "/thin"
		if err := exec.Command("cp", "-al", site.Path("first"), folder).Run(); err != nil {
			return err
		}
		return configureSSH(env, login+", thin_dir: "+folder)
	}
	for _, name := range []string{"state", "render"} {
		area := filepath.Join("testdata/cases", name)
		t.Run(name, func(t *testing.T) {
			testscript.Run(t, testscript.Params{Dir: area, Setup: setUp, Cmds: map[string]func(*testscript.TestScript, bool, []string){
				"same": func(ts *testscript.TestScript, _ bool, words []string) { same(ts, area, words) },
			}})
		})
	}
}

// configureSSH gives a case's minion settings to both ends: the trees to salt-ssh, and all as minion_opts.
func configureSSH(env *testscript.Env, login string) error {
	work, root := env.WorkDir, env.Getenv("ROOT")
	own, _ := filepath.Glob(work + "/etc/minion.d/*.conf")
	settings := "root_dir: " + root + "\n"
	for _, path := range own {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		settings += string(text)
	}
	master := fmt.Sprintf("root_dir: %s/ssh\n%sinclude: %s/etc/minion.d/*.conf\nroster_defaults: {%s}\n", root, roots(work), work, login)
	if err := writeFile(root+"/ssh/master", master); err != nil {
		return err
	}
	return writeFile(root+"/ssh/roster", "#!yaml\nweb1:\n  minion_opts:\n    "+strings.ReplaceAll(settings, "\n", "\n    "))
}
