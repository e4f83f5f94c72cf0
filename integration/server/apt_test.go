package server

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"golang.org/x/sys/unix"

	"natron/integration/contract"
	"natron/integration/rig"
)

const buildDeb = `mkdir -p deb/DEBIAN deb/opt; echo whole > deb/opt/nt-d; chmod -R 755 deb
printf 'Package: nt-d\nVersion: 1\nArchitecture: all\nMaintainer: a <a@example.test>\nDescription: d\n' > deb/DEBIAN/control
dpkg-deb --build deb nt-d.deb`

func TestAptWaitsForTheLock(t *testing.T) {
	rig.NeedsRoot(t)
	lock, err := os.OpenFile("/var/lib/dpkg/lock-frontend", os.O_RDWR|os.O_CREATE, 0o640)
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	if err := unix.FcntlFlock(lock.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}); err != nil {
		t.Fatal(err)
	}
	folder := standIn(t, "apt-get", `echo tried >> calls; exec /usr/bin/apt-get "$@"`)
	go func() {
		for len(calls(folder)) <= len("tried\n") && t.Context().Err() == nil {
			time.Sleep(20 * time.Millisecond)
		}
		lock.Close()
	}()
	check(t, "dpkg --get-selections | grep nt-d || true", "", []contract.Row{
		{Function: "pkg.installed", Args: "sources: [nt-d: $W/nt-d.deb]", Setup: buildDeb, Verify: "dpkg -s nt-d"},
		{Function: "pkg.held", Args: "name: nt-d", Verify: "apt-mark showhold | grep nt-d"},
		{Function: "pkg.installed", Args: "name: nt-d, hold: False", Verify: "! apt-mark showhold | grep nt-d"},
		{
			Function: "pkg.installed", Args: "sources: [nt-d: $W/nt-d.deb], pkg_verify: True, debconf: $W/answers", Setup: buildDeb + "; echo altered > /opt/nt-d; echo nt-d nt-d/q string yes > answers",
			Verify: "grep whole /opt/nt-d; echo GET nt-d/q | debconf-communicate | grep yes",
		},
		{Function: "pkg.purged", Args: "name: nt-d", Verify: "! dpkg -s nt-d"},
	})
}

func TestKeyServer(t *testing.T) {
	entity, err := openpgp.NewEntity("ops", "", "ops@example.test", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	if err != nil {
		t.Fatal(err)
	}
	var public bytes.Buffer
	if err := entity.Serialize(&public); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(public.Bytes()) }))
	defer server.Close()
	id := fmt.Sprintf("%X", entity.PrimaryKey.Fingerprint)
	repo := "name: 'deb file:/nt keyed main', file: /etc/apt/sources.list.d/keyed.list, refresh: False, keyserver: '" + server.URL + "', keyid: "
	check(t, "ls /etc/apt/trusted.gpg.d /etc/apt/sources.list.d", "", []contract.Row{
		{Function: "pkgrepo.managed", Args: repo + "ABCDEF0123456789", Fails: "did not answer with the key"},
		{Function: "pkgrepo.managed", Args: repo + "'" + id + "'", Verify: "test -s /etc/apt/trusted.gpg.d/natron-" + id + ".gpg"},
		{Function: "pkgrepo.absent", Args: repo + "'" + id + "'", Verify: "! ls /etc/apt/trusted.gpg.d | grep natron"},
	})
	private := "name: ours, ppa: shop/tools, refresh: False, keyserver: '" + server.URL + "', "
	const list, login = "/etc/apt/sources.list.d/shop-ubuntu-tools-noble.list", "/etc/apt/auth.conf.d/shop-ubuntu-tools.conf"
	const line = "deb https://private-ppa.launchpad.net/shop/tools/ubuntu noble main"
	check(t, "grep -rs shop /etc/apt || true; ls /etc/apt/trusted.gpg.d", "grains: {os: Ubuntu, oscodename: noble}", []contract.Row{
		{Function: "pkgrepo.managed", Args: private + "ppa_auth: 'ana:hunter2'", Fails: "require a keyid"},
		{Function: "pkgrepo.managed", Args: private + "ppa_auth: 'ana:hunter2', keyid: '" + id + "'", Secret: "hunter2",
			Verify: "grep -x '" + line + "' " + list + "; grep 'login ana password hunter2' " + login + "; test $(stat -c %a " + login + ") = 600"},
		{Function: "pkgrepo.managed", Args: private + "ppa_auth: 'ana:hunter3', keyid: '" + id + "'", Secret: "hunter", Setup: "sed -i 's|//|//ana:hunter2@|' " + list,
			Verify: "grep -x '" + line + "' " + list + "; grep hunter3 " + login},
		{Function: "pkgrepo.absent", Args: private + "keyid_ppa: True", Shows: id[32:], Verify: "! find /etc/apt | grep shop"},
	})
	expectCalls(t, "", map[string]string{"pkg.add_repo_key('" + server.URL + "')": "true"})
	expectCalls(t, "", map[string]string{"pkg.get_repo_keys()['" + id[24:] + "'].fingerprint": `"` + id + `"`})
	expectCalls(t, "", map[string]string{"pkg.del_repo_key(keyid='" + id + "')": `"` + id + `"`})
	expectCalls(t, "", map[string]string{"pkg.get_repo_keys().get('" + id[24:] + "')": "null"})
}

func TestAptDownloads(t *testing.T) {
	folder := t.TempDir()
	server := httptest.NewServer(http.FileServer(http.Dir(folder))) // apt downloads nothing from a folder
	defer server.Close()
	setup := "cd " + folder + "; " + buildDeb + "; dpkg-scanpackages . > Packages; rm -f /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/docker-clean /etc/apt/apt.conf.d/*prox*\n" +
		"echo 'deb [trusted=yes] " + server.URL + " ./' > /etc/apt/sources.list"
	check(t, "ls /var/cache/apt/archives", "", []contract.Row{
		{Function: "pkg.downloaded", Args: "name: nt-d", Setup: setup, Verify: "! dpkg -s nt-d"},
	})
	expectCalls(t, "", map[string]string{"pkg.list_downloaded()['nt-d']['1'].path": `"/var/cache/apt/archives/nt-d_1_all.deb"`})
}
