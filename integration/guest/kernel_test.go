package guest

import (
	"testing"

	"natron/integration/contract"
)

func TestKernelParameters(t *testing.T) {
	check(t, "cat /proc/sys/net/ipv4/ip_local_port_range /proc/sys/vm/swappiness /etc/sysctl.d/*", []contract.Row{
		{Function: "sysctl.present", Args: "name: net.ipv4.ip_local_port_range, value: 20000 40000", Verify: "grep 40000 /proc/sys/net/ipv4/ip_local_port_range"},
		{Function: "sysctl.present", Args: "name: vm.swappiness, value: many", Fails: "invalid argument"},
		{Function: "sysctl.present", Args: "name: vm.nosuch, value: 1", Fails: "does not exist"},
	}...)
}

func TestKernelModules(t *testing.T) {
	check(t, "grep -e ^sch_ -e ^crc /proc/modules | cut -d' ' -f1; cat /etc/modules-load.d/*", []contract.Row{
		{Function: "kmod.present", Args: "mods: [sch-htb, sch_sfq], persist: True", Verify: "test -d /sys/module/sch_htb -a -d /sys/module/sch_sfq"},
		{Function: "kmod.absent", Args: "name: sch_htb, persist: True", Verify: "! test -d /sys/module/sch_htb"},
		{Function: "kmod.present", Args: "name: sch_red, persist: True", Setup: "echo install sch_red /bin/true >/etc/modprobe.d/nt.conf", Fails: "Failed to load"},
		{Function: "kmod.present", Args: "name: nosuch, persist: True", Fails: "not found"},
	}...)
	apply(t, `built-in: {kmod.present: [name: ext4]}
facts:
  test.nop:
    - name: >-
        {{ salt.kmod.check_available('sch-htb') }} {{ salt.kmod.check_available('ext4') }} {{ salt.kmod.check_available('nosuch') }}
        {{ salt.kmod.load('sch_htb') }} {{ salt.kmod.lsmod()[0].module }} {{ salt.kmod.remove('sch_htb') }}
`, "Succeeded: 2\n", "True True False ['sch_htb'] sch_htb ['sch_htb']")
}

func TestBlockDevices(t *testing.T) {
	device := sh(t, `dd if=/dev/zero of=/var/nt.swap bs=1M count=2 2>/dev/null; chmod 600 /var/nt.swap; mkswap -q /var/nt.swap
		truncate -s 4M /var/nt.img; mkfs.ext4 -q -L nt /var/nt.img; losetup --find --show /var/nt.img; udevadm settle`)
	check(t, "cat /proc/swaps /proc/mounts /etc/fstab", []contract.Row{
		{Function: "mount.swap", Args: "name: /var/nt.swap, config: $W/fstab", Verify: "grep nt.swap /proc/swaps; grep nt.swap fstab"},
		{Function: "mount.swap", Args: "name: /etc/hostname", Fails: "swapon"},
		{Function: "mount.mounted", Args: "name: /mnt, device: LABEL=nt, fstype: ext4, persist: False", Verify: "mountpoint /mnt"},
		{Function: "mount.mounted", Args: "name: /mnt, device: " + device + ", fstype: ext4, opts: [noatime, commit=30], persist: False", Verify: "grep noatime,commit=30 /proc/mounts"},
		{Function: "mount.mounted", Args: "name: /mnt, device: " + device + ", fstype: ext4, opts: [noatime, commit=40], persist: False", Verify: "grep commit=40 /proc/mounts"},
		{Function: "mount.mounted", Args: "name: /media, device: /mnt, fstype: none, opts: [bind, ro], persist: False", Verify: "! touch /media/f; touch /mnt/f"},
		{Function: "mount.unmounted", Args: "name: /media"},
		{Function: "mount.unmounted", Args: "name: /mnt, device: LABEL=nt"},
		{Function: "mount.fstab_present", Args: "name: " + device + ", fs_file: /mnt, fs_vfstype: ext4, mount_by: label, mount: False, config: $W/fstab", Verify: "grep ^LABEL=nt fstab"},
	}...)
	apply(t, `facts:
  test.nop:
    - name: >-
        {{ salt.mount.swapoff('/var/nt.swap') }} {{ salt.mount.swapoff('/var/nt.swap') }} {{ salt.mount.swapon('/var/nt.swap', 7).stats.priority }}
        {{ salt.disk.fstype('`+device+`') }} {{ salt.disk.blkid(token='LABEL=nt') | length }}
`, "True None 7 ext4 1")
}

func TestRegion(t *testing.T) {
	check(t, "readlink /etc/localtime; cat /etc/adjtime /etc/default/locale 2>&1 || true", []contract.Row{
		{Function: "timezone.system", Args: "name: Europe/Oslo", Setup: "timedatectl set-local-rtc 1", Verify: "timedatectl show | grep -x -e Timezone=Europe/Oslo -e LocalRTC=no -c | grep 2"},
		{Function: "locale.present", Args: "name: en_US", Verify: "locale -a | grep -x en_US"},
		{Function: "locale.system", Args: "name: en_US", Verify: "localectl status | grep LANG=en_US"},
	}...)
}

func TestHostName(t *testing.T) {
	installed(t)
	defer sh(t, "salt-call --local system.set_computer_name guest")
	expect(t, "salt-call --local --out=quiet network.mod_hostname other; hostname; cat /etc/hostname /etc/hosts", "other\nother\n", "localhost\tother")
}

func TestClock(t *testing.T) {
	installed(t)
	defer sh(t, "date -s @"+sh(t, "date +%s")+"; hwclock --systohc")
	expect(t, `salt-call --local --out=quiet system.set_system_date_time years=2040 hours=5 minutes=0 utc_offset="'-0200'"; date -u '+%Y %H'`, "2040 07")
}
