package devices

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"natron/integration/rig"
)

func port(name, address string) string {
	return fmt.Sprintf(`<interfaces xmlns="urn:ietf:params:xml:ns:yang:ietf-interfaces"><interface><name>%s</name>
	<type xmlns:t="urn:ietf:params:xml:ns:yang:iana-if-type">t:ethernetCsmacd</type>
	<ipv4 xmlns="urn:ietf:params:xml:ns:yang:ietf-ip"><address><ip>%s</ip><prefix-length>24</prefix-length></address></ipv4>
	</interface></interfaces>`, name, address)
}

func TestNETCONF(t *testing.T) {
	rig.NeedsProgram(t, "netconfd")
	site := rig.NewSite(t)
	sshd(site, "box", "", "ListenAddress 127.0.0.1:830\nSubsystem netconf /usr/sbin/netconf-subsystem\n")
	background(t, "netconfd --no-startup --superuser=netops --module=ietf-interfaces --module=iana-if-type --module=ietf-ip")
	site.Eventually("netconfd listens", func() bool { return os.Chmod("/tmp/ncxserver.sock", 0o777) == nil })
	site.Write("salt/eth0.xml", `<?xml version="1.0"?><config>`+port("eth0", "192.0.2.1")+"</config>")
	site.Write("salt/eth1.xml", port("eth1", "198.51.100.1"))
	site.Write("salt/bad.xml", port("eth2", "not-an-address"))
	n := newNetwork(site, map[string]string{"box": "proxytype: netconf, host: 127.0.0.1, username: netops, password: " + password})

	before := n.running("box")
	manage := call("box", "state.single", "netconfig.managed", "ports", "template_name=salt://eth0.xml")
	n.salt(0, append(manage, "test=True"), "Result: None", "<ip>192.0.2.1</ip>")
	same(t, n.running("box"), before)
	n.salt(0, manage, "Configuration changed!")
	n.salt(0, manage, "Already configured.")
	n.shows("box", "net.ipaddrs", `"eth0":{"ipv4":{"192.0.2.1":{"prefix_length":24}}}`)
	n.shows("box", "net.facts", `"interface_list":["eth0"]`)
	n.salt(0, call("box", "net.cli", "<get-config><source><running/></source></get-config>"), "<name>eth0</name>")

	before = n.running("box")
	n.salt(1, call("box", "net.load_config", "salt://bad.xml"), "rejected", "invalid-value")
	n.salt(1, call("box", "net.load_config", "text=<a><b></a>"), "line 1")
	n.salt(0, call("box", "net.load_config", "salt://eth1.xml", "revert_in=60"), "The device keeps the timer")
	n.salt(0, call("box", "net.rollback"))
	same(t, n.running("box"), before)

	// The proxy leaves this revert to the device's own timer.
	n.salt(0, call("box", "net.load_config", "salt://eth1.xml", "revert_in=2s"), "eth1")
	n.proxy.Kill()
	n.proxy.Start()
	n.await("box")
	n.Eventually("the device takes the change back", func() bool {
		time.Sleep(1200 * time.Millisecond) // netconfd looks at its timers only after an idle second
		return n.running("box") == before
	})
	n.Eventually("the proxy learns of it", func() bool {
		return n.Run("salt", "box", "net.load_config", "salt://eth1.xml", "revert_in=1").Status == 0
	})
	n.salt(0, call("box", "net.rollback"))

	id := n.result("box", "net.load_config", "salt://eth1.xml", "replace=True", "revert_in=1").CommitID
	n.salt(0, call("box", "net.confirm_commit", id))
	if now := n.running("box"); strings.Contains(now, "eth0") || !strings.Contains(now, "eth1") {
		t.Fatalf("after the replacement, the configuration is:\n%s", now)
	}
	n.salt(0, call("box", "net.rollback"))
	same(t, n.running("box"), before)
}
