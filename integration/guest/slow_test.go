//go:build slow

package guest

import (
	"testing"

	"natron/integration/contract"
)

// full adds these tests' programs to the guest, and turns SELinux on.
const full = true

func TestFirewalld(t *testing.T) {
	sh(t, "systemctl start firewalld")
	defer sh(t, "systemctl stop firewalld")
	const rule = `'rule family=ipv4 source address=192.0.2.0/24 port protocol=tcp port=5432 accept'` // firewalld puts port first
	check(t, "cat /etc/firewalld/*/*.xml 2>&1 || true", []contract.Row{
		{Function: "firewalld.service", Args: "name: shop, ports: [8443/tcp]", Verify: "grep 8443 /etc/firewalld/services/shop.xml"},
		{
			Function: "firewalld.present", Verify: "firewall-cmd --list-rich-rules | grep 5432; ! grep ssh /etc/firewalld/zones/public.xml",
			Args: "name: public, services: [shop, dhcpv6-client], prune_services: True, port_fwd: ['81:8080:tcp'], prune_rich_rules: True, rich_rules: [" + rule + "]",
		},
		{Function: "firewalld.present", Args: "name: public, ports: [90/tcp], services: [nosuch]", Fails: "INVALID_SERVICE"},
	}...)
}

func TestSELinux(t *testing.T) {
	const label = "stat -c %C /srv/nt/f | grep "
	sh(t, "mkdir /srv/nt; echo old >/srv/nt/f; restorecon -R /srv")
	check(t, "getenforce; getsebool allow_ptrace; cat /etc/selinux/config; ls -lZ /srv/nt /etc/selinux/default/policy", []contract.Row{
		{Function: "selinux.boolean", Args: "name: allow_ptrace, value: True", Verify: "getsebool allow_ptrace | grep 'on$'"},
		{Function: "selinux.fcontext_policy_applied", Args: "name: /srv/nt, recursive: True", Setup: "chcon -t etc_t /srv/nt/f", Verify: label + "var_t"},
		{Function: "selinux.mode", Args: "name: enforcing", Verify: "getenforce | grep Enforcing"},
		{Function: "file.managed", Args: "name: /srv/nt/f, contents: new", Setup: "chcon -t bin_t /srv/nt/f", Verify: label + "bin_t"},
		{Function: "file.replace", Args: "name: /srv/nt/f, pattern: new, repl: newer, backup: False, count: 1", Always: true, Verify: label + "bin_t"},
		{Function: "file.managed", Args: "name: /srv/nt/f, selinux: {setype: etc_t}, replace: False", Verify: label + "etc_t"},
		{Function: "selinux.mode", Args: "name: permissive", Verify: "getenforce | grep Permissive"},
	}...)
	apply(t, "facts: {test.nop: [name: \"{{ salt.selinux.getconfig() }} {{ grains.selinux }}\"]}",
		"Permissive {'enabled': True, 'enforced': 'Permissive'}")
}
