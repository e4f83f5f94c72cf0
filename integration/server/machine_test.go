package server

import (
	"testing"

	"natron/integration/rig"
)

func TestMountFunctions(t *testing.T) {
	rig.NeedsRoot(t)
	site := rig.NewSite(t)
	site.Shell("echo tmpfs $SITE/point tmpfs size=1m >>/etc/fstab")
	point := site.Path("point")
	call(t, "", "mount.mount", point, "mkmnt=True")
	call(t, "", "state.single", "mount.mounted", point, "device=tmpfs", "fstype=tmpfs", "opts=size=2m", "persist=False", "extra_mount_invisible_keys=[size]")
	site.Shell("findmnt $SITE/point | grep size=1024k")
	call(t, "", "mount.umount", point)
	call(t, "", "mount.remount", point, "tmpfs", "fstype=tmpfs", "opts=noexec")
	site.Shell("findmnt $SITE/point | grep noexec; umount $SITE/point")
}

func TestHardwareClockWithoutSystemd(t *testing.T) {
	rig.NeedsRoot(t)
	site := rig.NewSite(t)
	call(t, "", "timezone.set_hwclock", "localtime")
	site.Shell("sed -n 3p /etc/adjtime | grep -x LOCAL")
	call(t, "", "timezone.set_hwclock", "UTC")
	site.Shell("sed -n 3p /etc/adjtime | grep -x UTC")
}
