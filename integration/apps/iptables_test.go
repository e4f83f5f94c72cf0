package apps

import (
	"testing"

	"natron/integration/contract"
	"natron/integration/rig"
)

// The throwaway machine has a network namespace of its own, and so its own rules.
func TestIptables(t *testing.T) {
	rig.NeedsRoot(t)
	rig.NeedsProgram(t, "iptables")
	const web = `chain: web, protocol: tcp, dports: [80, 443], connstate: NEW, source: '! 10.0.0.0/8', comment: 'it is "web"; $x', jump: ACCEPT`
	each(t, "", "iptables -S", []contract.Row{
		{Function: "iptables.chain_present", Args: "name: web"},
		{Function: "iptables.append", Args: web + ", save: $W/rules", Verify: `grep -F -- '-A web ! -s 10.0.0.0/8 -p tcp' rules | grep -F '"it is \"web\"; $x" -j ACCEPT'`},
		{Function: "iptables.insert", Args: "chain: web, position: 1, reject-with: tcp-reset, jump: REJECT, proto: tcp, dport: 23", Verify: "iptables -S web 1 | grep tcp-reset"},
		{Function: "iptables.insert", Args: "chain: web, position: -1, jump: DROP", Verify: "iptables -S web 3 | grep DROP"},
		{Function: "iptables.append", Args: "chain: web, jump: ACCEPT, dprot: 1", Fails: "--dprot"},
		{Function: "iptables.append", Args: "rules: [{name: a, chain: web, jump: RETURN}, {name: b, chain: web, jump: DROP}, {name: c, chain: web, jump: LOG}]", Shows: "['a', 'c']"},
		{Function: "iptables.set_policy", Args: "chain: FORWARD, policy: DROP"},
		{Function: "iptables.delete", Args: web},
		{Function: "iptables.flush", Args: "chain: web"},
		{Function: "iptables.chain_absent", Args: "name: web"},
	}...)
}

func TestIptablesForIPv6(t *testing.T) {
	rig.NeedsRoot(t)
	rig.NeedsProgram(t, "ip6tables")
	const ping = "family: ipv6, chain: INPUT, protocol: ipv6-icmp, icmpv6-type: echo-request, source: '2001:db8::/32', jump: ACCEPT"
	each(t, "iptables.save_filters: [DOCKER]", "ip6tables -S; iptables -S", []contract.Row{
		{Function: "iptables.chain_present", Args: "name: DOCKER, family: ipv6", Verify: "ip6tables -S DOCKER; ! iptables -S DOCKER"},
		{Function: "iptables.append", Args: ping + ", save: $W/rules", Verify: "grep 2001:db8 rules; ip6tables-restore --test rules; ! grep DOCKER rules"},
		{Function: "iptables.delete", Args: ping},
	}...)
}
