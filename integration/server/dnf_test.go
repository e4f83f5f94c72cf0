package server

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"natron/integration/contract"
	"natron/integration/rig"
)

// buildRPMs makes a repository with two versions of nt-r, an advisory for the second, and a group.
const buildRPMs = `mkdir -p /srv/nt /etc/yum.repos.d
echo '[main]
enabled = false' > /etc/dnf/plugins/local.conf
for package in r:1.0 r:2.0 m:1.0 d:1.0; do
  printf 'Name: nt-%s\nVersion: %s\nRelease: 1\nSummary: s\nLicense: MIT\nBuildArch: noarch\n%%description\ns\n' ${package%:*} ${package#*:} > spec
  printf '%%install\nmkdir -p %%{buildroot}/opt; echo a > %%{buildroot}/opt/%%{name}\n%%files\n/opt/%%{name}\n' >> spec
  rpmbuild --quiet -bb --define '_rpmdir /srv/nt' spec
done
echo '<comps><group><id>nt</id><name>Tools</name><packagelist><packagereq type="mandatory">nt-m</packagereq>
<packagereq type="default">nt-d</packagereq></packagelist></group><environment><id>nt-all</id><name>All</name>
<grouplist><groupid>nt</groupid></grouplist></environment></comps>' > /srv/nt/comps.xml
echo '<updates><update type="security"><id>NT-1</id><pkglist><collection>
<package name="nt-r" epoch="0" version="2.0" release="1" arch="noarch"/></collection></pkglist></update></updates>' > updateinfo.xml
createrepo_c -g /srv/nt/comps.xml /srv/nt; modifyrepo_c updateinfo.xml /srv/nt/repodata`

func TestDnf(t *testing.T) {
	rig.NeedsRoot(t)
	rig.NeedsProgram(t, "dnf")
	rig.NeedsProgram(t, "createrepo_c")
	server := httptest.NewServer(http.FileServer(http.Dir("/srv/nt"))) // dnf downloads nothing from a folder
	defer server.Close()
	const probe = "rpm -qa; cat /etc/yum.repos.d/* /etc/dnf/plugins/versionlock.list /opt/nt-* 2>&1 || true"
	const downgrade, cached = "rpm -U --oldpackage /srv/nt/noarch/nt-r-1.0-1.noarch.rpm", "ls /var/cache/dnf/*/packages/"
	const useDnf = "providers: {pkg: yumpkg}"
	check(t, probe, useDnf, []contract.Row{
		{Function: "pkgrepo.managed", Args: "name: nt, baseurl: '" + server.URL + "', gpgcheck: False", Setup: buildRPMs, Verify: "grep -x gpgcheck=0 /etc/yum.repos.d/nt.repo"},
		{Function: "pkg.installed", Args: "name: nt-r, version: '1.0'", Verify: "rpm -q nt-r-1.0"},
		{Function: "pkg.installed", Args: "name: nt-r, pkg_verify: [ignore_types: [config]], refresh: False", Setup: "echo b > /opt/nt-r", Verify: "grep a /opt/nt-r; rpm -q nt-r-1.0"},
		{Function: "pkg.held", Args: "name: nt-r", Verify: "dnf -qy upgrade; rpm -q nt-r-1.0"},
		{Function: "pkg.unheld", Args: "name: nt-r", Verify: "! grep ^nt-r /etc/dnf/plugins/versionlock.list"},
		{Function: "pkg.latest", Args: "name: nt-r, refresh: False", Shows: "2.0-1", Verify: "rpm -q nt-r-2.0"},
		{Function: "pkg.installed", Args: "sources: [nt-r: /srv/nt/noarch/nt-r-1.0-1.noarch.rpm]", Verify: "rpm -q nt-r-1.0"},
		{Function: "pkg.patch_downloaded", Args: "name: NT-1", Verify: "rpm -q nt-r-1.0; " + cached + "nt-r-2.0*"},
		{Function: "pkg.patch_installed", Args: "advisory_ids: [NT-1, NT-other]", Verify: "rpm -q nt-r-2.0"},
		{Function: "pkg.uptodate", Args: "security: True", Setup: downgrade, Shows: "2.0-1", Verify: "rpm -q nt-r-2.0"},
		{Function: "pkg.downloaded", Args: "name: nt-d, refresh: False", Verify: cached + "nt-d*; ! rpm -q nt-d"},
		{Function: "pkg.group_installed", Args: "name: Tools, skip: [nt-m]", Fails: "cannot be skipped"},
		{Function: "pkg.group_installed", Args: "name: All, skip: [nt-d]", Verify: "rpm -q nt-m; ! rpm -q nt-d"},
	})
	expectCalls(t, useDnf, map[string]string{
		"pkg.group_info('nt').mandatory":                     `["nt-m"]`,
		"pkg.group_diff('nt').default['not installed']":      `["nt-d"]`,
		"pkg.list_installed_patches()":                       `{"NT-1": {"installed": true, "summary": ["nt-r-2.0-1.noarch"]}}`,
		"pkg.info_installed('nt-r', attr='version,release')": `{"nt-r": {"release": "1", "version": "2.0"}}`,
	})
	expectCalls(t, useDnf, map[string]string{"pkg.group_install('nt')": `{"nt-d": {"new": "1.0-1", "old": ""}}`})
	expectCalls(t, useDnf, map[string]string{
		"pkg.install('nt-r', version='1.0', diff_attr='epoch')['nt-r']": `{"new": [{"arch": "noarch", "epoch": null, "version": "1.0"}], "old": [{"arch": "noarch", "epoch": null, "version": "2.0"}]}`,
	})
	const elsewhere = "name: other, basedir: '/nt-none,$W', provider: [pkg: yumpkg]"
	check(t, probe, "", []contract.Row{
		{Function: "pkg.latest", Args: "name: nt-r, refresh: False, provider: [pkg: yumpkg]", Verify: "rpm -q nt-r-2.0"},
		{Function: "pkg.installed", Args: "name: nt-r, provider: zypperpkg", Fails: "provider 'zypperpkg'"},
		{Function: "pkgrepo.managed", Args: elsewhere + ", baseurl: 'file:///srv/nt'", Verify: "grep baseurl other.repo; ! test -e /etc/yum.repos.d/other.repo"},
		{Function: "pkgrepo.absent", Args: elsewhere, Setup: "echo '[other]' > some.repo", Verify: "! grep other some.repo"},
	})
	check(t, probe, useDnf, []contract.Row{
		{Function: "pkg.removed", Args: "name: nt-r", Verify: "! rpm -q nt-r"},
		{Function: "pkgrepo.absent", Args: "name: nt", Verify: "! test -e /etc/yum.repos.d/nt.repo"},
	})
}
