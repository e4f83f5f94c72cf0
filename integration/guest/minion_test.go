package guest

import "testing"

// fleet starts the shipped units under Salt's names, and accepts the minion.
func fleet(t *testing.T) {
	t.Helper()
	installed(t)
	if sh(t, "systemctl is-active natron-minion || true") != "active" {
		apply(t, "daemons: {service.running: [names: [salt-master, salt-minion], enable: True]}", "Succeeded: 2")
		await(t, "salt-key -y -a guest; salt-key -l accepted | grep guest")
	}
	await(t, "salt guest test.ping")
}

func minionPID(t *testing.T) string { return sh(t, "systemctl show -P MainPID natron-minion") }

func awaitNewMinion(t *testing.T, oldPID string) {
	t.Helper()
	await(t, "systemctl show -P MainPID natron-minion | grep -vx -e 0 -e "+oldPID+"; salt guest test.ping")
}

func TestShippedUnits(t *testing.T) {
	installed(t)
	if complaints := sh(t, "cd /usr/lib/systemd/system; systemd-analyze verify --man=no natron-*.service"); complaints != "" {
		t.Error(complaints)
	}
}

func TestMinionRestartsItself(t *testing.T) {
	fleet(t)
	before := minionPID(t)
	write(t, "/srv/salt/restart.sls", `
daemon: {cmd.run: [name: '(while sleep 1; do echo alive && touch /run/alive; done) & echo $! >/run/daemon.pid']}
/etc/salt/minion.d/role.conf: {file.managed: [contents: 'grains: {role: web}']}
salt-minion: {service.running: [watch: [file: /etc/salt/minion.d/role.conf]]}
afterwards: {cmd.run: [name: sleep 1]}
`)
	expect(t, "salt -t 60 guest state.apply restart", "Service restarted", "Succeeded: 4")
	awaitNewMinion(t, before)
	sh(t, "salt -G role:web test.ping; rm -f /run/alive")
	await(t, "test -e /run/alive; kill $(cat /run/daemon.pid)")
}

func TestTransactionOutlivesMinion(t *testing.T) {
	fleet(t)
	sh(t, `mkdir -p /tmp/slow/DEBIAN; cd /tmp/slow
		printf 'Package: slow\nVersion: 1\nArchitecture: all\nMaintainer: m\nDescription: d\n' >DEBIAN/control
		printf '#!/bin/sh -e\ntouch /run/started\nuntil [ -e /run/go ]; do sleep 1; done\necho done\n' >DEBIAN/postinst
		chmod 755 DEBIAN/postinst; dpkg-deb -Znone -b . ../slow.deb
		salt --async guest pkg.install sources='[{slow: /tmp/slow.deb}]'`)
	await(t, "test -e /run/started")
	before := minionPID(t)
	sh(t, "systemctl kill --signal KILL natron-minion") // all of its control group
	awaitNewMinion(t, before)
	await(t, "touch /run/go; dpkg -s slow | grep 'ok installed'; ! pgrep -x apt-get")
}

func TestMinionUpgradesItself(t *testing.T) {
	fleet(t)
	before := minionPID(t)
	write(t, "/srv/salt/upgrade.sls", "natron: {pkg.installed: [sources: [natron: /payload/natron-1.0.1.deb]]}")
	// The package restarts the master too, so the return is read from its store.
	jid := sh(t, "salt --async guest state.apply upgrade | grep -Eo '[0-9]{20}'")
	awaitNewMinion(t, before)
	await(t, "salt-run jobs.lookup_jid "+jid+" | grep Summary")
	expect(t, "salt-run jobs.lookup_jid "+jid, "1.0.1", "Succeeded: 1 (changed=1)")
	expect(t, "readlink /proc/"+minionPID(t)+"/exe; systemctl is-enabled natron-minion", "/usr/bin/natron\nenabled")
}
