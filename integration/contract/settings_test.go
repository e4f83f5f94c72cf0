package contract

import "testing"

func TestCommands(t *testing.T) {
	const script = "echo 'echo new > f' > ../salt/s"
	Check(t, []Row{
		{Function: "cmd.run", Args: "name: echo new > f, cwd: $W", Always: true, Verify: isNew},
		{Function: "cmd.script", Args: "name: 'salt://s', cwd: $W", Setup: script, Always: true, Verify: isNew},
		{Function: "cmd.wait", Args: "name: echo new > f, cwd: $W", Settled: true},
		{Function: "cmd.watch", Args: "name: echo new > f, cwd: $W", Settled: true},
		{Function: "cmd.wait_script", Args: "name: 'salt://s', cwd: $W", Setup: script, Settled: true},
		{Function: "environ.setenv", Args: "name: NOTE, value: new", Always: true, Shows: "new"},
	})
}

func TestNames(t *testing.T) {
	rows := []Row{
		{Function: "host.present", Args: "name: b, ip: 192.0.2.2, clean: True", Verify: "grep -x '192.0.2.1\t*a' f; grep '^192.0.2.2.*b' f"},
		{Function: "host.present", Args: "name: c, ip: [192.0.2.2, junk]", Fails: "Invalid IP"},
		{Function: "host.absent", Args: "name: b, ip: 192.0.2.1", Verify: "! grep b f"},
		{Function: "host.only", Args: "name: 192.0.2.1, hostnames: [c]", Shows: "'old': 'a b'", Verify: "grep -x '192.0.2.1\t*c' f"},
		{Function: "alias.present", Args: "name: root, target: ana", Verify: "grep -x 'root: ana' g"},
		{Function: "alias.absent", Args: "name: root", Verify: "! test -s g"},
	}
	for i := range rows {
		rows[i].Config, rows[i].Setup = "hosts.file: $W/f\naliases.file: $W/g", "echo '192.0.2.1 a b' > f; echo 'root: ben' > g"
	}
	Check(t, rows)
}

func TestGrains(t *testing.T) {
	const stored = " ../etc/grains"
	rows := []Row{
		{Function: "grains.exists", Args: "name: roles", Settled: true},
		{Function: "grains.present", Args: "name: 'site:floor', value: 2", Verify: "grep 'floor: 2'" + stored},
		{Function: "grains.present", Args: "name: roles, value: 2", Fails: "force"},
		{Function: "grains.absent", Args: "name: roles, destructive: True, force: True", Verify: "! grep roles" + stored},
		{Function: "grains.list_present", Args: "name: roles, value: [web, db]", Verify: "grep db" + stored},
		{Function: "grains.list_absent", Args: "name: roles, value: web", Verify: "! grep web" + stored},
		{Function: "grains.append", Args: "name: roles, value: db", Verify: "grep db" + stored},
	}
	for i := range rows {
		rows[i].Setup, rows[i].Probe = "echo 'roles: [web]' >"+stored, "cat"+stored
	}
	Check(t, rows)
}
