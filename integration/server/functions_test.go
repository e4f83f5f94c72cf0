package server

import (
	"testing"

	"natron/integration/contract"
	"natron/integration/rig"
)

func TestChrootMountsOnlyForItsCommand(t *testing.T) {
	rig.NeedsRoot(t)
	site := rig.NewSite(t)
	site.Shell("mkdir -p root/usr root/proc root/dev root/sys; cp -P /bin /lib* root || true; mkdir root/etc; echo inner:x:4321:4321::/: > root/etc/passwd")
	run := "cmd.run_chroot('" + site.Path("root") + "', 'ls -d /proc/self /dev/null; id -u; pwd', cwd='/usr', runas='inner', binds=['/usr']).stdout"
	expectCalls(t, "", map[string]string{run: `"/dev/null\n/proc/self\n4321\n/usr"`})
	if left := site.Shell("find root/usr root/proc -mindepth 1 -maxdepth 1"); left != "" {
		t.Fatalf("still mounted:\n%s", left)
	}
}

func TestAttributes(t *testing.T) {
	rig.NeedsRoot(t)
	site := rig.NewSite(t)
	path := site.Path("f")
	check(t, "", "", []contract.Row{{Function: "file.managed", Args: "name: " + path + ", attrs: d", Verify: "lsattr " + path + " | grep -e -d-"}})
	expectCalls(t, "", map[string]string{"file.chattr('" + path + "', operator='add', attributes='A')": "true"})
	expectCalls(t, "", map[string]string{"file.lsattr('" + path + "')['" + path + "'][:2]": `["d", "A"]`})
}

func TestPresetsAndVerification(t *testing.T) {
	rig.NeedsRoot(t)
	site := rig.NewSite(t)
	site.Write("answers", "nt nt/rendered string {{ n }}\n")
	site.Shell(buildDeb + "; dpkg -i nt-d.deb; apt-mark hold nt-d; echo altered > /opt/nt-d")
	defer site.Shell("dpkg --force-hold --purge nt-d")
	expectCalls(t, "", map[string]string{
		"debconf.set_template('" + site.Path("answers") + "', 'jinja', {'n': 5}, None)": "true",
		"pkg.verify('nt-d')":                             `{"/opt/nt-d": {"mismatch": ["md5sum"]}}`,
		"pkg.list_holds() | select('eq', 'nt-d') | list": `["nt-d"]`,
	})
	site.Shell("echo GET nt/rendered | debconf-communicate | grep -x '0 5'")
}
