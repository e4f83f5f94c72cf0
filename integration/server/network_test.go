package server

import (
	"fmt"
	"net"
	"testing"

	"natron/integration/rig"
)

func TestSocketsAndNeighbours(t *testing.T) {
	rig.NeedsRoot(t)
	rig.NeedsProgram(t, "ping")
	site := rig.NewSite(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	site.Check(err)
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	site.Check(err)
	defer client.Close()
	site.Shell("ip link add nt0 type veth peer nt1; ip link set nt0 up; ip neighbour add 192.0.2.9 lladdr 02:00:00:00:00:09 dev nt0")
	defer site.Shell("ip link delete nt0")
	site.Write("call/minion", "file_client: local\nroot_dir: $SITE/root\n")
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	for want, words := range map[string][]string{
		"'remote_addr': '127.0.0.1', 'remote_port': " + port:  {"network.active_tcp"},
		fmt.Sprintf("'local-address': '%s'", listener.Addr()): {"network.netstat"},
		"'program': 'server.test', 'state': 'LISTEN'":         {"network.netstat"},
		"{'02:00:00:00:00:09': '192.0.2.9'}":                  {"network.arp"},
		"4 packets transmitted, 4 received":                   {"network.ping", "127.0.0.1", "timeout=1"},
	} {
		site.Expect(site.RunIn("call", append([]string{"salt-call", "--out=raw"}, words...)...), 0, want)
	}
}
