package devices

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"

	"natron/integration/rig"
)

func TestVendors(t *testing.T) {
	simulators, devices := map[string]*simulator{}, map[string]string{}
	for _, platform := range []string{"ios", "nxos", "iosxr", "eos", "junos"} {
		simulators[platform] = simulate(t, platform, ssh.Config{})
		devices[platform] = simulators[platform].settings()
	}
	simulators["ios"].running += "archive\n path flash:archive\n"
	old := simulate(t, "ios", ssh.Config{KeyExchanges: []string{ssh.InsecureKeyExchangeDH1SHA1}, Ciphers: []string{ssh.InsecureCipherAES128CBC}})
	old.outputs["show lldp neighbors detail"] = strings.Replace(old.outputs["show lldp neighbors detail"], "Local Intf: Gi1/0/1\n", "", 1)
	devices["old"], devices["allowed"] = old.settings(), old.settings()+", legacy_algorithms: true"
	devices["wrongsecret"] = strings.Replace(devices["ios"], enableSecret, "guess", 1)
	devices["wrongkey"] = devices["ios"] + ", host_key: 'SHA256:other'"
	devices["configured"] = "proxytype: netmiko, device_type: arista_eos, host: nickname, ssh_config_file: $SITE/ssh_config, password: " + password
	site := rig.NewSite(t)
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	site.Check(err)
	defer mute.Close()
	devices["mute"] = fmt.Sprintf("proxytype: napalm, driver: eos, host: 127.0.0.1, port: %d, conn_timeout: 0.3", mute.Addr().(*net.TCPAddr).Port)
	site.Write("ssh_config", fmt.Sprintf("Host nickname\n HostName 127.0.0.1\n Port %d\n", simulators["eos"].port))
	n := newNetwork(site, devices)
	for platform, device := range simulators {
		t.Run(platform, func(t *testing.T) {
			for name, wanted := range device.outputs {
				if function, ok := strings.CutPrefix(name, "want "); ok {
					n.in(t).shows(platform, function, strings.Fields(wanted)...)
				}
			}
			vendorChanges(n.in(t), device)
		})
	}
	n.salt(0, call("-C", "G@vendor:Juniper and G@model:mx240 and G@version:21.* and G@os:junos", "test.ping"), "junos:")
	n.salt(1, call("mute", "net.facts"), "did not answer within 300ms")
	n.salt(1, call("old", "test.ping"), "legacy_algorithms")
	n.shows("allowed", "net.lldp", `{"Gi1/0/1":[`)
	n.salt(1, call("wrongsecret", "test.ping"), "the enable secret was refused")
	n.salt(1, call("wrongkey", "test.ping"), "host_key asks for SHA256:other")
	rig.NeedsProgram(t, "ssh")
	n.salt(0, call("configured", "net.facts"), "Arista")
}

func vendorChanges(n *network, device *simulator) {
	good, bad, whole := "interface Loopback1\n description new\n", "interface Loopback2\n bogus\n", "interface Loopback3\n description new\n"
	if device.platform == "junos" {
		good, bad, whole = "set snmp location new\n", "snmp {\n bogus;\n}\n", "snmp contact new;\n"
	}
	load := func(text string, more ...string) []string {
		n.Write("salt/change.conf", text)
		return append(call(device.platform, "net.load_config", "salt://change.conf"), more...)
	}
	before, _ := device.state()
	expect := func(unchanged, timer bool) {
		n.T.Helper()
		if now, timed := device.state(); (now == before) != unchanged || timed != timer {
			n.T.Fatalf("wanted unchanged=%v and timer=%v; the timer is %v, and the configuration:\n%s", unchanged, timer, timed, now)
		}
	}
	n.salt(0, load(good, "test=True"), "new")
	n.salt(1, load(good+"commit\n", "test=True"), "'commit'")
	n.salt(1, load(bad), "rejected", "bogus")
	expect(true, false)
	n.salt(0, load(good, "revert_in=5"), "keeps the timer")
	expect(false, device.platform != "nxos")
	n.salt(0, call(device.platform, "net.rollback"))
	expect(true, false)
	n.salt(0, call(device.platform, "net.confirm_commit", n.result(device.platform, load(good, "revert_in=5")[1:]...).CommitID))
	expect(false, false)
	n.salt(0, load(good), "Already configured.")
	n.salt(0, load(whole, "replace=True"))
	now, _ := device.state()
	same(n.T, now, whole)
	n.salt(0, load(whole, "replace=True"), "Already configured.")
}

// restconfStandIn holds one datastore, and takes a PATCH for a PUT.
func restconfStandIn() http.HandlerFunc {
	var mu sync.Mutex
	data := `{"ietf-restconf:data": {"ietf-system:system": {"hostname": "old"}}}`
	return func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		switch _, given, _ := r.BasicAuth(); {
		case given != password:
			w.WriteHeader(http.StatusUnauthorized)
		case strings.Contains(string(body), "bogus"):
			http.Error(w, `{"ietf-restconf:errors": {"error": [{"error-tag": "unknown-element"}]}}`, http.StatusBadRequest)
		case r.Method != http.MethodGet:
			data = string(body)
		case strings.HasSuffix(r.URL.Path, ":interfaces"):
			fmt.Fprint(w, `{"ietf-interfaces:interfaces": {"interface": [{"name": "Gi1", "enabled": false,
				"ietf-ip:ipv4": {"address": [{"ip": "192.0.2.1", "netmask": "255.255.255.0"}]}}]}}`)
		case strings.Contains(r.URL.Path, ":"):
			w.WriteHeader(http.StatusNotFound)
		default:
			fmt.Fprint(w, data)
		}
	}
}

func TestRESTCONF(t *testing.T) {
	server := httptest.NewTLSServer(restconfStandIn())
	defer server.Close()
	settings := fmt.Sprintf("proxytype: restconf, hostname: '%s', username: netops, password: %s", server.Listener.Addr(), password)
	n := newNetwork(rig.NewSite(t), map[string]string{"api": settings + ", verify: false", "checked": settings})
	n.salt(1, call("checked", "test.ping"), "certificate")
	n.shows("api", "net.ipaddrs", `"Gi1":{"ipv4":{"192.0.2.1":{"prefix_length":24}}}`)
	n.shows("api", "net.interfaces", `"is_enabled":false`)
	n.Write("salt/name.json", `{"ietf-system:system": {"hostname": "new"}}`)
	n.Write("salt/bad.json", `{"ietf-system:system": {"bogus": 1}}`)
	before := n.running("api")
	n.salt(0, call("api", "net.load_config", "salt://name.json", "test=True"), `+    "hostname": "new"`)
	n.salt(1, call("api", "net.load_config", "salt://bad.json"), "unknown-element")
	same(t, n.running("api"), before)
	n.salt(0, call("api", "net.load_config", "salt://name.json", "revert_in=1s"), `-    "hostname": "old"`)
	n.Eventually("the change is taken back", func() bool { return n.running("api") == before })
	n.salt(0, call("api", "net.load_config", "salt://name.json"))
	n.salt(0, call("api", "net.load_config", "salt://name.json"), "Already configured.")
}
