package server

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"natron/integration/contract"
	"natron/integration/rig"
)

const key = "AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"

func check(t *testing.T, probe, config string, rows []contract.Row) {
	rig.NeedsRoot(t)
	for i := range rows {
		rows[i].Probe, rows[i].Config = probe, config
	}
	contract.Check(t, rows)
}

func TestAccounts(t *testing.T) {
	check(t, "grep nt- /etc/passwd /etc/group /etc/shadow || true; cat /var/spool/cron/crontabs/nt-a /home/nt-a/.ssh/* 2>&1 || true", "", []contract.Row{
		{Function: "group.present", Args: "name: nt-g, members: [nobody]", Verify: "getent group nt-g | grep nobody"},
		{Function: "group.present", Args: "name: nt-g, members: []", Verify: "getent group nt-g | grep ':$'"},
		{Function: "user.present", Args: "name: nt-a, groups: [nt-g], password: hunter2, hash_password: True", Secret: "hunter2", Verify: `grep -F 'nt-a:$6$' /etc/shadow`},
		{Function: "user.present", Args: "name: nt-a, password: hunter2, hash_password: True, password_lock: True", Secret: "$6$", Verify: `grep -F 'nt-a:!$6$' /etc/shadow`},
		{Function: "user.present", Args: "name: nt-a, groups: [nt-nosuch], shell: /bin/false", Fails: "nt-nosuch"},
		{Function: "user.present", Args: `name: nt-a, password: "x\nroot:y"`, Fails: "line break"},
		{Function: "ssh_auth.present", Args: `user: nt-a, name: 'command="echo ssh-rsa, hi" ssh-ed25519 ` + key + ` me'`, Verify: "ssh-keygen -lf /home/nt-a/.ssh/authorized_keys"},
		{Function: "ssh_auth.present", Args: `user: nt-a, name: ` + key + `, comment: "a\nb"`, Fails: "single line"},
		{
			Function: "ssh_auth.present", Args: "user: nt-a, enc: ed25519, comment: new, name: " + key, Shows: "Updated",
			Setup: "echo ssh-ed25519 " + key + " twin >> /home/nt-a/.ssh/authorized_keys", Verify: "echo ssh-ed25519 " + key + " new | cmp - /home/nt-a/.ssh/authorized_keys",
		},
		{Function: "ssh_auth.absent", Args: "user: nt-a, name: " + key, Verify: "! test -s /home/nt-a/.ssh/authorized_keys"},
		{Function: "ssh_auth.manage", Args: "user: nt-a, ssh_keys: [ssh-ed25519 " + key + "]", Verify: "test -s /home/nt-a/.ssh/authorized_keys"},
		{Function: "ssh_auth.manage", Args: "user: nt-a, ssh_keys: []", Verify: "! test -s /home/nt-a/.ssh/authorized_keys"},
		{Function: "ssh_known_hosts.present", Args: "name: h, user: nt-a, enc: ed25519, port: 2222, key: " + key, Verify: "ssh-keygen -F '[h]:2222' -f /home/nt-a/.ssh/known_hosts"},
		{Function: "ssh_known_hosts.absent", Args: "name: h, user: nt-a, port: 2222", Verify: "! test -s /home/nt-a/.ssh/known_hosts"},
		{Function: "cron.present", Args: "name: date, user: nt-a, minute: random, hour: '1:3'", Verify: "crontab -l -u nt-a | grep '^[0-9]* [123] '"},
		{Function: "cron.present", Args: "name: date, user: nt-a, minute: 99", Fails: "bad minute"},
		{Function: "cron.absent", Args: "name: date, user: nt-a", Verify: "! crontab -l -u nt-a | grep date"},
		{Function: "cron.env_present", Args: "name: NOTE, value: a, user: nt-a", Verify: "crontab -l -u nt-a | grep -x NOTE=a"},
		{Function: "cron.env_absent", Args: "name: NOTE, user: nt-a", Verify: "! crontab -l -u nt-a | grep NOTE"},
		{Function: "cron.file", Args: "name: $W/tab, user: nt-a, replace: False", Setup: "printf '@daily id' > tab", Settled: true},
		{
			Function: "cron.file", Args: "name: $W/tab, user: nt-a, backup: minion", Setup: "printf '@daily id' > tab", Shows: "+@daily id",
			Verify: "crontab -l -u nt-a | grep -x '@daily id'; grep -r 'Lines below' ../minion/var/cache/salt/minion/file_backup/var/spool/cron",
		},
		{Function: "user.absent", Args: "name: nt-a, purge: True", Verify: "! test -e /home/nt-a"},
		{Function: "group.absent", Args: "name: nt-g", Verify: "! getent group nt-g"},
	})
}

func TestAlternatives(t *testing.T) {
	const chosen = "readlink /etc/alternatives/nt | grep "
	check(t, "update-alternatives --display nt 2>&1 || true", "", []contract.Row{
		{Function: "alternatives.install", Args: "name: nt, link: /usr/bin/nt, path: /bin/true, priority: 2", Verify: chosen + "true"},
		{Function: "alternatives.set", Args: "name: nt, path: /bin/false", Setup: "update-alternatives --install /usr/bin/nt nt /bin/false 1", Verify: chosen + "false"},
		{Function: "alternatives.auto", Args: "name: nt", Verify: chosen + "true"},
		{Function: "alternatives.remove", Args: "name: nt, path: /bin/true", Verify: chosen + "false"},
	})
}

func TestAptSources(t *testing.T) {
	const file, line = "/etc/apt/sources.list.d/nt.sources", "refresh: False, name: 'deb "
	check(t, "cat /etc/apt/sources.list.d/* 2>&1 || true", "", []contract.Row{
		{
			Function: "pkgrepo.managed", Args: line + "[arch=amd64] file:/nt b main'", Verify: "grep -x 'Suites: a' " + file + "; grep -c X-Note " + file + " | grep 2",
			Setup: `printf 'Types: deb\nURIs: file:/nt\nSuites: a\n b\nComponents: main\nX-Note: kept\n' > ` + file,
		},
		{Function: "pkgrepo.managed", Args: line + "file:/nt c main', file: " + file, Verify: "apt-get update --print-uris | grep /nt/dists/c/"},
		{Function: "pkgrepo.managed", Args: line + "file:/nt d main', key_text: junk", Fails: "not an OpenPGP"},
		{Function: "pkgrepo.managed", Args: line + "file:/nt c main', disabled: True", Verify: "! apt-get update --print-uris | grep /nt/dists/c/"},
		{Function: "pkgrepo.absent", Args: line + "file:/nt a main'", Verify: "apt-get update --print-uris > uris; grep /nt/dists/b/ uris; ! grep /nt/dists/a/ uris"},
	})
}

func TestSettings(t *testing.T) {
	check(t, "readlink /etc/localtime; cat /etc/default/locale /proc/self/mounts 2>&1; echo GET nt/q | debconf-communicate || true", "", []contract.Row{
		{Function: "timezone.system", Args: "name: Europe/Oslo", Verify: "env -u TZ date +%Z | grep CE"},
		{Function: "timezone.system", Args: "name: ../../../etc/passwd", Fails: "Can't find"},
		{Function: "locale.system", Args: "name: nb_NO.UTF-8", Verify: "grep nb_NO /etc/default/locale"},
		{Function: "debconf.set", Args: "name: nt, data: {nt/q: {type: password, value: hunter2}}", Secret: "hunter2", Verify: "echo GET nt/q | debconf-communicate | grep hunter2"},
		{Function: "debconf.set_file", Args: "source: $W/f", Setup: "echo 'nt nt/r string yes' > f", Verify: "echo GET nt/r | debconf-communicate | grep yes"},
		{Function: "mount.mounted", Args: "name: /mnt/n t, device: tmpfs, fstype: tmpfs, mkmnt: True, opts: size=1M, config: $W/fstab", Verify: "findmnt -F fstab '/mnt/n t'; mountpoint '/mnt/n t'"},
		{Function: "mount.mounted", Args: "name: /mnt/n t, device: tmpfs, fstype: tmpfs, opts: [size=2M, noexec], persist: False", Verify: "findmnt '/mnt/n t' | grep noexec | grep 2048k"},
		{Function: "mount.mounted", Args: "name: /mnt/nosuch, device: tmpfs, fstype: tmpfs, config: $W/fstab", Fails: "does not exist"},
		{Function: "mount.fstab_present", Args: "name: /dev/b, fs_file: /b, fs_vfstype: ext4, fs_passno: 2, mount: False, config: $W/fstab", Verify: "findmnt -nF fstab -o SOURCE,PASSNO /b | grep '/dev/b *2'"},
		{Function: "mount.fstab_absent", Args: "name: /dev/b, fs_file: /b, config: $W/fstab", Setup: "echo '/dev/b /b ext4 defaults' > fstab", Verify: "! test -s fstab"},
		{Function: "mount.unmounted", Args: "name: /mnt/n t", Verify: "! mountpoint '/mnt/n t'"},
	})
}

// TestSysctl covers /proc/sys with an empty file system, as the throwaway root shares its kernel.
func TestSysctl(t *testing.T) {
	rig.NeedsRoot(t)
	if err := unix.Mount("stand-in", "/proc/sys", "tmpfs", 0, ""); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Unmount("/proc/sys", unix.MNT_DETACH) })
	check(t, "cat /proc/sys/nt/*", "", []contract.Row{
		{Function: "sysctl.present", Args: "name: nt.range, value: 1 2, config: $W/conf", Setup: "mkdir /proc/sys/nt; echo 0 > /proc/sys/nt/range", Verify: "grep -x 'nt.range = 1 2' conf; grep -x '1 2' /proc/sys/nt/range"},
		{Function: "sysctl.present", Args: "name: nt.nosuch, value: 1, config: $W/conf", Fails: "does not exist"},
	})
}

func TestHostKeyScan(t *testing.T) {
	site := rig.NewSite(t)
	port := site.SSHD("")
	fingerprint := strings.Fields(site.Shell("ssh-keygen -lf host_key.pub"))[1]
	host := fmt.Sprintf("name: 127.0.0.1, port: %d, config: $W/known, fingerprint: ", port)
	check(t, "", "", []contract.Row{
		{Function: "ssh_known_hosts.present", Args: host + "'SHA256:other'", Fails: "none of their fingerprints"},
		{Function: "ssh_known_hosts.present", Args: host + "'" + fingerprint + "'", Verify: fmt.Sprintf("ssh-keygen -F '[127.0.0.1]:%d' -f known", port)},
	})
}

// TestModules covers /proc, so that stand-ins for modprobe and rmmod can edit the list of modules.
func TestModules(t *testing.T) {
	rig.NeedsRoot(t)
	standIn(t, "modprobe", `echo "$2 1 0" > /proc/modules`)
	standIn(t, "rmmod", ": > /proc/modules")
	const cover = "mkdir /mnt/proc; mount -t proc proc /mnt/proc; mount -t tmpfs stand-in /proc; ln -s /mnt/proc/* /proc; rm -f /proc/modules; touch /proc/modules"
	if output, err := exec.Command("sh", "-ec", cover).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	t.Cleanup(func() { _ = unix.Unmount("/proc", unix.MNT_DETACH) })
	check(t, "cat /proc/modules /etc/modules 2>&1 || true", "", []contract.Row{
		{Function: "kmod.present", Args: "name: nt-sample, persist: True", Verify: "grep nt-sample /proc/modules; grep -x nt-sample /etc/modules"},
		{Function: "kmod.absent", Args: "name: nt-sample, persist: True", Verify: "grep -x '#nt-sample' /etc/modules; ! test -s /proc/modules"},
	})
}
