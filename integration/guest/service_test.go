package guest

import (
	"os"
	"testing"

	"natron/integration/contract"
)

const (
	units       = "/etc/systemd/system/"
	shipped     = "/usr/lib/systemd/system/"
	sleeper     = "[Service]\nExecStart=/bin/sleep 1000\nExecReload=/bin/touch /run/%n.reloaded\n"
	installable = sleeper + "[Install]\nWantedBy=multi-user.target\n"
	wants       = units + "multi-user.target.wants/"
	// unitProbe shows the links of the test's units, and which of them run.
	unitProbe = "cd /etc; echo systemd/system/nt* systemd/system/*.wants/nt* rc2.d/*nt* /run/systemd/system/nt* /run/systemd/units/*:nt*"
)

func TestServiceStates(t *testing.T) {
	write(t, shipped+"nt.service", installable)
	check(t, unitProbe, []contract.Row{
		{Function: "service.running", Args: "name: nt, enable: True", Verify: "systemctl is-active nt; test -L " + wants + "nt.service"},
		{Function: "service.disabled", Args: "name: nt", Verify: "! test -L " + wants + "nt.service"},
		{Function: "service.dead", Args: "name: nt", Verify: "! systemctl is-active nt"},
		{Function: "service.masked", Args: "name: nt", Verify: "test -L " + units + "nt.service"},
		{Function: "service.running", Args: "name: nt", Fails: "masked"},
		{Function: "service.unmasked", Args: "name: nt", Verify: "! test -L " + units + "nt.service"},
		{Function: "service.masked", Args: "name: nt, runtime: True", Verify: "test -L /run/systemd/system/nt.service"},
		{Function: "service.running", Args: "name: nt, unmask_runtime: True", Verify: "systemctl is-active nt"},
		{Function: "service.dead", Args: "name: nt", Setup: "rm " + shipped + "nt.service; systemctl daemon-reload", Always: true, Verify: "! systemctl is-active nt"},
		{Function: "service.running", Args: "name: nt", Fails: "not available"},
	}...)
}

const initScript = `#!/bin/sh
### BEGIN INIT INFO
# Provides: nt-script
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
echo $1 >/run/nt-script
`

func TestKindsOfUnit(t *testing.T) {
	write(t, units+"nt-each@.service", installable+"DefaultInstance=usual\n")
	write(t, shipped+"nt-real.service", installable)
	write(t, units+"nt-static.service", sleeper)
	write(t, units+"nt-broken.service", "[Service]\nType=oneshot\nExecStart=/bin/false\n")
	write(t, units+"nt-crashing.service", "[Service]\nExecStart=/bin/false\nRestart=always\nRestartSec=1000\n")
	write(t, "/etc/init.d/nt-script", initScript)
	sh(t, "ln -s nt-real.service "+shipped+"nt-alias.service")
	check(t, unitProbe, []contract.Row{
		{Function: "service.running", Args: "name: nt-script, enable: True", Verify: "grep start /run/nt-script; ls /etc/rc2.d/S*nt-script"},
		{Function: "service.enabled", Args: "name: nt-each@", Verify: "test -L " + wants + "nt-each@usual.service"},
		{Function: "service.running", Args: "name: nt-each@a-b, enable: True", Verify: "test -L " + wants + "nt-each@a-b.service"},
		{Function: "service.running", Args: "name: nt-alias, enable: True", Verify: "test -L " + wants + "nt-real.service"},
		{Function: "service.running", Args: "name: nt-static, enable: True", Verify: "systemctl is-active nt-static"},
		{Function: "service.dead", Args: "name: nt-static, enable: False", Verify: "! systemctl is-active nt-static"},
		{
			Function: "service.dead", Args: "name: nt-crashing", Verify: "! systemctl is-active nt-crashing | grep activating",
			Setup: "systemctl start nt-crashing; until systemctl is-active nt-crashing | grep activating; do sleep 0.1; done",
		},
	}...)
	check(t, "", contract.Row{Function: "service.running", Args: "name: nt-broken", Fails: "exited with error code"})
	apply(t, `{% set enabled = salt.service.get_enabled() %}
facts:
  test.nop:
    - name: >-
        {{ 'nt-real' in enabled }} {{ 'nt-script' in enabled }} {{ 'nt-static' in enabled }} {{ 'nt-static' in salt.service.get_static() }}
        {{ 'nt-each@a-b' in salt.service.get_running() }} {{ salt.service.show('nt-real').ExecStart.path }} {{ salt.service.status('nt-s*') }}
`, "True True False True True /bin/sleep {'nt-script': True, 'nt-static': False}")
}

func TestWatchedUnitFile(t *testing.T) {
	sls := func(seconds, more string) string {
		return units + "nt-watch.service:\n  file.managed:\n    - contents: ['[Service]', ExecStart=/bin/sleep " + seconds + ", ExecReload=/bin/touch /run/reloaded]\n" +
			"nt-watch:\n  service.running: [watch: [file: " + units + "nt-watch.service]" + more + "]\n"
	}
	apply(t, sls("1001", ""), "Started service nt-watch")
	apply(t, sls("1002", ""), "Service restarted")
	apply(t, sls("1003", ", reload: True"), "Service reloaded")
	sh(t, "test -e /run/reloaded; pgrep -fx '/bin/sleep 1002'")
}

func TestQuietRunAsksSystemdOnce(t *testing.T) {
	installed(t)
	write(t, "/usr/local/bin/systemctl", "#!/bin/sh\necho \"$1\" >>/run/calls\nexec /usr/bin/systemctl \"$@\"\n")
	defer os.Remove("/usr/local/bin/systemctl")
	apply(t, "{% for n in range(20) %}\nmodprobe@m{{ n }}: service.dead\n{% endfor %}\nsystemd-journald: {service.running: [enable: True]}", "Succeeded: 21\n")
	if calls := sh(t, "cat /run/calls"); calls != "show" {
		t.Errorf("systemctl was called for:\n%s", calls)
	}
}
