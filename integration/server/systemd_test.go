package server

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"natron/integration/contract"
	"natron/integration/rig"
)

// systemctl follows the documented command line, and keeps each unit's state in files.
const systemctl = `echo "$*" >> calls
test "$1" = --no-block && shift
verb=$1
while [ "$1" != -- ]; do shift; done; shift
for unit; do
  case $verb in
    start|restart) touch "$unit.active" ;;
    stop) rm "$unit.active" ;;
    enable) touch "$unit.enabled" ;;
    disable) rm "$unit.enabled" ;;
    mask) ln -s /dev/null "/etc/systemd/system/$unit" ;;
    unmask) rm "/etc/systemd/system/$unit" ;;
    show)
      echo LoadState=loaded
      test -e "$unit.active" && echo ActiveState=active || echo ActiveState=inactive
      test -e "$unit.enabled" && echo UnitFileState=enabled || echo UnitFileState=disabled
      test "$unit" = own.service && echo "ControlGroup=$(tail -1 /proc/self/cgroup | cut -d: -f3)"
      echo ;;
  esac
done`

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

func TestSystemd(t *testing.T) {
	folder := standIn(t, "systemctl", systemctl)
	unit := folder + "/web.service"
	check(t, "ls /etc/systemd/system "+folder+" | grep -v calls", useSystemd, []contract.Row{
		{Function: "service.running", Args: "name: web, enable: True", Verify: "ls " + unit + ".active " + unit + ".enabled"},
		{Function: "service.disabled", Args: "name: web", Verify: "! test -e " + unit + ".enabled"},
		{Function: "service.dead", Args: "name: web", Verify: "! test -e " + unit + ".active"},
		{Function: "service.masked", Args: "name: web", Verify: "test -L /etc/systemd/system/web.service"},
		{Function: "service.unmasked", Args: "name: web", Verify: "! test -L /etc/systemd/system/web.service"},
	})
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

func TestRestartOfOwnUnitDoesNotBlock(t *testing.T) {
	folder := standIn(t, "systemctl", systemctl)
	call(t, "", "service.restart", "own")
	call(t, "", "service.restart", "other")
	if got := calls(folder); !strings.Contains(got, "--no-block restart -- own") || !strings.Contains(got, "\nrestart -- other") {
		t.Errorf("systemctl was called as:\n%s", got)
	}
}

func TestRebootReturnsBeforeItActs(t *testing.T) {
	rig.NeedsRoot(t)
	folder := standIn(t, "shutdown", `echo "$*" > calls`)
	if call(t, "", "system.reboot"); calls(folder) != "" {
		t.Fatal("shutdown ran before the job returned")
	}
	for deadline := time.Now().Add(time.Minute); calls(folder) != "-r now\n"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("shutdown was called as %q", calls(folder))
		}
	}
}
