package devices

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"natron/integration/rig"
)

const password = "c0rrect-h0rse"

// background runs a program until the test ends.
func background(t testing.TB, command string) {
	t.Helper()
	process := exec.Command("sh", "-c", "exec "+command)
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL)
		_ = process.Wait()
	})
}

// sshd starts a real server, at which the user netops has a password.
func sshd(site *rig.Site, name, prefix, settings string) {
	site.T.Helper()
	rig.NeedsRoot(site.T)
	rig.NeedsProgram(site.T, "sshd")
	shell(site.T, fmt.Sprintf("mkdir -p /run/sshd; id netops || { useradd -m netops; echo netops:%s | chpasswd; }; ssh-keygen -q -N '' -t ed25519 -f %s",
		password, site.Path(name+".key")))
	site.Write(name+".sshd", "HostKey $SITE/"+name+".key\nPidFile $SITE/"+name+".pid\nUsePAM no\n"+settings)
	background(site.T, prefix+" /usr/sbin/sshd -D -f "+site.Path(name+".sshd"))
	site.Eventually("sshd listens", func() bool { return site.Read(name+".pid") != "" })
}

// router starts FRR in the network namespace rN, whose management address is 10.99.N.2.
func router(site *rig.Site, number int, pathspace, login string) {
	name := fmt.Sprint("r", number)
	inside := "ip netns exec " + name
	site.T.Cleanup(func() { shell(site.T, "ip link del to-"+name+"; ip netns del "+name) })
	shell(site.T, fmt.Sprintf(`ip netns add %[1]s; ip link add to-%[1]s type veth peer name mgmt netns %[1]s
		ip addr add 10.99.%[2]d.1/24 dev to-%[1]s; ip link set to-%[1]s up
		ip -n %[1]s addr add 10.99.%[2]d.2/24 dev mgmt; ip -n %[1]s link set mgmt up; ip -n %[1]s link set lo up
		install -d -o frr -g frr /run/frr /run/frr/%[1]s /etc/frr/%[1]s; touch /etc/frr/%[1]s/vtysh.conf`, name, number))
	sshd(site, name, inside, login)
	shell(site.T, "usermod -aG frrvty,frr netops")
	for _, daemon := range []string{"zebra", "bgpd", "staticd"} {
		background(site.T, fmt.Sprintf("%s /usr/lib/frr/%s -P 0 -f /dev/null %s", inside, daemon, pathspace))
		site.Eventually(daemon+" answers", func() bool {
			return exec.Command("sh", "-c", "vtysh "+pathspace+" -d "+daemon+" -c 'show version'").Run() == nil
		})
	}
}

// console returns r1's configuration without going through the proxy.
func console(t testing.TB) string { return shell(t, "vtysh -N r1 -c 'show running-config'") }

const routerTemplate = `{% import_yaml 'routers.yaml' as routers %}
{% from 'macros.jinja' import peering %}
{% set own = routers[grains.id] %}
interface wan
 description to {{ own.peer }}, is it up?
 ip address {{ own.address }}/30
 no shutdown
router bgp {{ own.as }}
 no bgp ebgp-requires-policy
{{ peering(routers[own.peer]) }}
 address-family ipv4 unicast
  redistribute connected
 exit-address-family
ip prefix-list {{ list }} permit 10.0.0.0/8
end
`

func TestFRR(t *testing.T) {
	rig.NeedsRoot(t)
	rig.NeedsProgram(t, "vtysh")
	site := rig.NewSite(t)
	router(site, 1, "-N r1", "ForceCommand vtysh -N r1\n")
	router(site, 2, "", "") // the login lands in a shell
	sshd(site, "jump", "", "ListenAddress 127.0.0.1:2022\n")
	shell(t, "ip -n r1 link add wan type veth peer name wan netns r2; ip -n r1 link set wan up; ip -n r2 link set wan up")
	site.Write("salt/top.sls", "base: {'os:frr': [{match: grain}, router]}\n")
	site.Write("salt/router.sls", "routing:\n  netconfig.managed:\n    - template_name: salt://router.jinja\n    - list: PRIVATE\n")
	site.Write("salt/router.jinja", routerTemplate)
	site.Write("salt/routers.yaml", "r1: {as: 65001, address: 192.0.2.1, peer: r2}\nr2: {as: 65002, address: 192.0.2.2, peer: r1}\n")
	site.Write("salt/macros.jinja", "{% macro peering(peer) %} neighbor {{ peer.address }} remote-as {{ peer.as }}\n neighbor {{ peer.address }} timers connect 1{% endmacro %}")
	login := "username: netops, password: " + password
	n := newNetwork(site, map[string]string{
		"r1":     "proxytype: napalm, driver: frr, host: 10.99.1.2, timeout: 3, " + login,
		"r2":     "proxytype: netmiko, device_type: frr, ip: 10.99.2.2, jump_host: {host: 127.0.0.1, port: 2022, " + login + "}, " + login,
		"locked": "proxytype: napalm, driver: ios, host: 10.99.1.2, username: netops, passwd: wr0ng-guess",
	})
	for _, test := range []struct {
		name string
		run  func(*network)
	}{
		{"dry run", dryRun}, {"highstate", highstate}, {"tables", routerTables}, {"rejected line", rejectedLine}, {"replace", replaceAll},
		{"staged", stagedChange}, {"timed revert", timedRevert}, {"cut off", cutOff}, {"dropped", droppedInMidChange}, {"logins", logins},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(n.in(t)) })
	}
}

func dryRun(n *network) {
	before := console(n.T)
	n.salt(0, call("r1", "state.apply", "test=True"), "Result: None", "+router bgp 65001", "+ neighbor 192.0.2.2 remote-as 65002")
	n.salt(1, call("r1", "net.load_template", "salt://router.jinja", "list=A", "tset=True"), "slip for 'test'")
	same(n.T, console(n.T), before)
}

func highstate(n *network) {
	n.salt(0, call("-G", "vendor:FRRouting", "state.apply"), "Configuration changed!", "+router bgp 65001", "+router bgp 65002", "is it up?")
	n.Eventually("the BGP session is up", func() bool { return strings.Contains(string(n.result("r1", "bgp.neighbors").Out), `"up": true`) })
	for _, test := range []string{"test=True", "test=False"} {
		if output := n.salt(0, call("r?", "state.apply", test)); strings.Contains(output, "changed=") {
			n.T.Fatalf("a second run with %s has changes:\n%s", test, output)
		}
	}
}

func routerTables(n *network) {
	n.shows("r2", "net.facts", `"vendor":"FRRouting"`, `"mgmt"`)
	n.shows("r2", "net.interfaces", `"wan":{"is_up":true,"is_enabled":true,"description":"tor1,isitup?"`, `"mtu":1500`)
	n.shows("r2", "net.ipaddrs", `"wan":{"ipv4":{"192.0.2.2":{"prefix_length":30}}`)
	n.shows("r2", "bgp.neighbors", `"global":{"65001":[`, `"remote_address":"192.0.2.1"`, `"local_as":65002`)
	n.salt(1, call("r1", "net.lldp"), "the frr driver cannot read the LLDP neighbors")
	n.salt(0, call("r1", "net.cli", "configure terminal"))
	n.salt(0, call("r1", "net.cli", "show version"), "FRRouting")
	n.salt(1, call("r1", "net.cli", "show nonsense"), "Unknown command")
	n.Write("salt/fsm/index", "Template, Hostname, Platform, Command\n\nbrief.textfsm, .*, frr, sh[[ow]] int[[erface]] br[[ief]]\n")
	n.Write("salt/fsm/brief.textfsm", "Value NAME (\\S+)\nValue STATUS (up|down)\n\nStart\n  ^${NAME}\\s+${STATUS} -> Record\n")
	n.salt(0, call("--out=txt", "r1", "net.cli", "show int brief", "textfsm_parse=True", "textfsm_path=salt://fsm"), "{'name': 'wan', 'status': 'up'}")
	n.salt(0, call("r1", "state.single", "netconfig.saved", n.Path("r1.conf")))
	same(n.T, n.Read("r1.conf"), n.running("r1"))
	same(n.T, shell(n.T, "stat -c %a "+n.Path("r1.conf")), "600\n")
}

func rejectedLine(n *network) {
	before := console(n.T)
	n.Write("salt/bad.conf", "\ufeffip route 198.51.100.0/24 blackhole\r\nroute-map NEW permit 10\r\n set metric 5\r\ninterface wan\r\n description other\r\n"+
		"interface lo\r\n ip address 203.0.113.1/32\r\nrouter bgp 65001\r\n no neighbor 192.0.2.2\r\n neighbor 192.0.2.9 bogus\r\n")
	n.salt(1, call("r1", "state.single", "netconfig.managed", "bad", "template_name=salt://bad.conf"),
		"rejected line 10, 'neighbor 192.0.2.9 bogus'", "as it was before")
	same(n.T, console(n.T), before)
	n.salt(1, call("r1", "net.load_config", "text=router bgp 7"), "line 1", "already running")
	n.salt(1, call("r1", "net.load_config", "salt://bad.conf", "replace=True"), "bogus", "as it was before")
	n.salt(1, call("r1", "net.load_config", "text=''", "replace=True"), "would erase")
	same(n.T, console(n.T), before)
}

func replaceAll(n *network) {
	before := console(n.T)
	n.Write("salt/all.conf", "interface wan\n ip address 192.0.2.1/30\nrouter bgp 65009\n neighbor 192.0.2.2 remote-as 65002\n")
	n.salt(0, call("r1", "net.load_config", "salt://all.conf", "replace=True"), "-router bgp 65001", "+router bgp 65009", "-ip prefix-list", "- description")
	n.salt(0, call("r1", "net.load_config", "salt://all.conf", "replace=True"), "Already configured.")
	n.salt(0, call("r1", "net.rollback"))
	same(n.T, console(n.T), before)
}

const blackhole = "ip route 198.51.100.0/24 blackhole"

func stagedChange(n *network) {
	before := console(n.T)
	for _, ending := range []string{"net.discard_config", "net.commit"} {
		n.salt(0, call("r1", "net.load_config", "text="+blackhole, "commit=False"))
		n.salt(0, call("r1", "net.compare_config"), "+"+blackhole)
		same(n.T, console(n.T), before)
		n.salt(0, call("r1", ending))
		same(n.T, n.result("r1", "net.load_config", "text=''", "test=True").Diff, "")
	}
	n.salt(0, call("r1", "net.load_config", "text=no "+blackhole), "-"+blackhole)
	same(n.T, console(n.T), before)
}

func timedRevert(n *network) {
	before := console(n.T)
	n.salt(0, call("r1", "net.load_config", "text="+blackhole, "revert_in=3s"), "depends on reaching the device")
	n.salt(1, call("r1", "net.load_config", "text=ip route 198.51.101.0/24 blackhole"), "neither confirmed nor taken back")
	n.proxy.Kill()
	if console(n.T) == before {
		n.T.Fatal("the change was not made")
	}
	n.proxy.Start()
	n.Eventually("the restarted proxy takes the change back", func() bool { return console(n.T) == before })
	n.await("r1", "r2", "locked")
	id := n.result("r1", "net.load_config", "text="+blackhole, "revert_in=2s").CommitID
	n.salt(0, call("r1", "net.confirm_commit", id), "confirmed")
	time.Sleep(3500 * time.Millisecond)
	n.salt(0, call("r1", "net.load_config", "text=no "+blackhole), "-"+blackhole)
}

func cutOff(n *network) {
	before := console(n.T)
	n.Write("salt/cut.conf", blackhole+"\ninterface mgmt\n shutdown\n")
	n.salt(1, call("r1", "net.load_config", "salt://cut.conf", "revert_in=5"), "did not answer within 3s", "depends on reaching the device")
	n.salt(0, call("r2", "net.facts"))
	shell(n.T, "ip -n r1 link set mgmt up")
	n.Eventually("the change is undone once the device is back", func() bool { return console(n.T) == before })
}

func droppedInMidChange(n *network) {
	before := console(n.T)
	var routes strings.Builder
	for i := range 600 {
		fmt.Fprintf(&routes, "ip prefix-list MANY seq %d permit 10.%d.%d.0/24\n", i+1, i/250, i%250)
	}
	n.Write("salt/many.conf", routes.String())
	ended := make(chan rig.Result)
	go func() { ended <- n.Run("salt", "r1", "net.load_config", "salt://many.conf") }()
	n.Eventually("the change is under way", func() bool { return console(n.T) != before })
	listener := strings.TrimSpace(n.Read("r1.pid"))
	shell(n.T, `for pid in $(ip netns pids r1); do if [ $pid != `+listener+` ] && grep -qs ^sshd /proc/$pid/comm; then kill -9 $pid || true; fi; done`)
	n.Expect(<-ended, 1, "connection to the device was lost", "as it was before")
	same(n.T, console(n.T), before)
}

func logins(n *network) {
	printed := n.salt(1, call("locked", "test.ping"), "the login was refused") + n.salt(0, call("*", "grains.items")) + n.proxy.Log() + n.Log() +
		n.salt(1, call("r1", "net.load_config", "text=bogus "+password), "bogus <redacted>")
	if strings.Contains(printed, password) || strings.Contains(printed, "wr0ng-guess") {
		n.T.Fatalf("a password is in:\n%s", printed)
	}
	n.Check(os.Remove(n.Path("r1.key")))
	shell(n.T, fmt.Sprintf("ssh-keygen -q -N '' -t ed25519 -f %s; kill -HUP %s", n.Path("r1.key"), n.Read("r1.pid")))
	n.Eventually("a new host key is refused", func() bool {
		return strings.Contains(n.Run("salt", "locked", "net.connected").Stdout, "its host key has changed")
	})
}
