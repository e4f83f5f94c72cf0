package guest

import (
	"os"
	"testing"
)

// TestReboot runs twice, before and after the boot. The name of its file makes it the last test.
func TestReboot(t *testing.T) {
	fleet(t)
	if before, err := os.ReadFile("/var/rebooting"); err == nil {
		expect(t, "systemctl start swap.target; sysctl vm.swappiness; cat /proc/modules /proc/swaps", "vm.swappiness = 17", "sch_tbf", "/var/kept.swap")
		sh(t, "! grep "+string(before)+" /proc/sys/kernel/random/boot_id; salt-run jobs.list_jobs | grep system.reboot")
		return
	}
	sh(t, "dd if=/dev/zero of=/var/kept.swap bs=1M count=2; chmod 600 /var/kept.swap; mkswap /var/kept.swap")
	apply(t, "vm.swappiness: {sysctl.present: [value: 17]}\nsch_tbf: {kmod.present: [persist: True]}\n/var/kept.swap: mount.swap", "changed=3")
	write(t, "/var/rebooting", sh(t, "cat /proc/sys/kernel/random/boot_id"))
	expect(t, "salt guest system.reboot", "guest:")
}
