package server

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"natron/integration/contract"
	"natron/integration/rig"
)

// systemctl knows only stopped units. Package guest tests against the real one.
const systemctl = `echo "$*" >> calls
while [ "$1" != -- ]; do shift; done; shift
for unit; do printf 'LoadState=loaded\nActiveState=inactive\n\n'; done`

const useSystemd = "providers: {service: systemd}"

// call runs salt-call with an SLS named sample.
func call(t *testing.T, sls string, words ...string) {
	t.Helper()
	root := t.TempDir()
	settings := fmt.Sprintf("file_client: local\nroot_dir: %s\nfile_roots: {base: [%[1]s]}\n%s\n", root, useSystemd)
	for name, text := range map[string]string{"minion": settings, "sample.sls": sls} {
		if err := os.WriteFile(root+"/"+name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if output, err := exec.Command(rig.Bin()+"/salt-call", append([]string{"-c", root}, words...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func calls(folder string) string {
	text, _ := os.ReadFile(folder + "/calls")
	return string(text)
}

const initScript = `cat > /etc/init.d/nt <<'END'
#!/bin/sh
### BEGIN INIT INFO
# Provides: nt
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
case $1 in status) test -e /run/nt ;; stop) rm /run/nt ;; *) touch /run/nt ;; esac
END
chmod 755 /etc/init.d/nt`

func TestInitScripts(t *testing.T) {
	check(t, "ls /run /etc/rc2.d", "providers: {service: debian_service}", []contract.Row{
		{Function: "service.running", Args: "name: nt, enable: True", Setup: initScript, Verify: "ls /run/nt /etc/rc2.d/S*nt"},
		{Function: "service.dead", Args: "name: nt, enable: False", Verify: "ls /etc/rc2.d/K*nt; ! test -e /run/nt"},
		{Function: "service.running", Args: "name: nt-nosuch", Fails: "not available"},
	})
}

func TestOfflineUnit(t *testing.T) {
	rig.NeedsProgram(t, "systemctl")
	check(t, "ls -R /etc/systemd/system", "", []contract.Row{{
		Function: "service.enabled", Args: "name: nt-unit", Verify: "test -L /etc/systemd/system/multi-user.target.wants/nt-unit.service",
		Setup: `printf '[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n' > /etc/systemd/system/nt-unit.service`,
	}})
}

func TestQuietRunAsksOnce(t *testing.T) {
	rig.NeedsProgram(t, "dpkg-query")
	systemd, dpkg := standIn(t, "systemctl", systemctl), standIn(t, "dpkg-query", `echo asked >> calls; exec /usr/bin/dpkg-query "$@"`)
	call(t, "{% for n in range(20) %}\ns{{ n }}: {service.dead: [], pkg.installed: [name: dpkg]}\n{% endfor %}", "state.apply", "sample")
	if asked := calls(systemd) + calls(dpkg); strings.Count(asked, "\n") != 2 {
		t.Errorf("forty states that change nothing ran:\n%s", asked)
	}
}
