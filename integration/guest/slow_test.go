package guest

import (
	"testing"

	"natron/integration/contract"
)

// TestSlowPrograms has subtests only with NATRON_GUEST=full. Otherwise package apps covers these
// families with stand-ins, which print what these programs do.
func TestSlowPrograms(t *testing.T) {
	if full() {
		t.Run("supervisord", supervisord)
		t.Run("firewalld", firewalld)
		t.Run("rabbitmq", rabbitMQ)
		t.Run("selinux", seLinux)
	}
}

func running(t *testing.T, unit string) {
	sh(t, "systemctl start "+unit)
	t.Cleanup(func() { sh(t, "systemctl stop "+unit) })
}

func supervisord(t *testing.T) {
	running(t, "supervisor")
	await(t, "supervisorctl pid")
	program := func(name, settings string) string {
		return `printf '[program:` + name + `]\n` + settings + `\n' >/etc/supervisor/conf.d/` + name + ".conf"
	}
	const pair = `numprocs=2\nprocess_name=%%(process_num)s\n`
	check(t, "pgrep -af '^sleep 300' || true", []contract.Row{
		{Function: "supervisord.running", Args: "name: 'web:'", Setup: program("web", pair+"command=sleep 3001"), Verify: "pgrep -cf '^sleep 3001' | grep 2"},
		{Function: "supervisord.dead", Args: "name: 'web:1'", Verify: "pgrep -cf '^sleep 3001' | grep 1"},
		{Function: "supervisord.running", Args: "name: 'web:*'", Verify: "pgrep -cf '^sleep 3001' | grep 2"},
		{Function: "supervisord.running", Args: "name: 'web:', update: True", Setup: program("web", pair+"command=sleep 3002"), Verify: "pgrep -f '^sleep 3002'"},
		{Function: "supervisord.running", Args: "name: idle", Setup: program("idle", `command=sleep 3003\nautostart=false`), Verify: "pgrep -f '^sleep 3003'"},
		{Function: "supervisord.running", Args: "name: nosuch", Fails: "no such"},
		{Function: "supervisord.running", Args: "name: broken", Setup: program("broken", "command=false"), Fails: "broken"},
	}...)
	apply(t, "facts: {test.nop: [name: \"{{ salt.supervisord.stop('idle') }} {{ salt.supervisord.status().idle.state }}\"]}", "idle: stopped STOPPED")
}

func firewalld(t *testing.T) {
	running(t, "firewalld")
	const rule = `'rule family=ipv4 source address=192.0.2.0/24 port protocol=tcp port=5432 accept'` // firewalld puts port first
	check(t, "cat /etc/firewalld/firewalld.conf /etc/firewalld/*/*.xml 2>&1 || true", []contract.Row{
		{Function: "firewalld.service", Args: "name: shop, ports: [8443/tcp], protocols: [gre]", Verify: "grep 8443 /etc/firewalld/services/shop.xml"},
		{
			Function: "firewalld.present", Verify: "nft list ruleset | grep 'dport 5432'; grep ^DefaultZone=edge /etc/firewalld/firewalld.conf",
			Args: `name: edge, default: True, services: [shop, ssh], ports: [80/tcp, 1000-1010/udp], block_icmp: [echo-request], masquerade: True,
    port_fwd: ['81:8080:tcp', '82:80:tcp:192.0.2.5'], sources: [198.51.100.0/24], interfaces: [eth9], rich_rules: [` + rule + "]",
		},
		{
			Function: "firewalld.present", Verify: "grep 5432 /etc/firewalld/zones/edge.xml; ! grep -e shop -e forward-port /etc/firewalld/zones/edge.xml",
			Args: "name: edge, services: [ssh], prune_services: True, prune_port_fwd: True, prune_rich_rules: True, rich_rules: [" + rule + "]",
		},
		{Function: "firewalld.present", Args: "name: edge, ports: [90/tcp], services: [nosuch]", Fails: "INVALID_SERVICE"},
	}...)
}

func rabbitMQ(t *testing.T) {
	running(t, "rabbitmq-server")
	const policy = `name: ttl, vhost: shop, pattern: '^q\.', apply_to: queues, `
	check(t, "cat /etc/rabbitmq/enabled_plugins 2>&1 || true", []contract.Row{
		{Function: "rabbitmq_vhost.present", Args: "name: shop"},
		{Function: "rabbitmq_user.present", Args: "name: ann, password: 'hunter2 $x', tags: [monitoring, management], perms: [shop: ['^a', '', '.*']]", Secret: "hunter2", Verify: "rabbitmqctl authenticate_user ann 'hunter2 $x'"},
		{Function: "rabbitmq_user.present", Args: "name: ann, password: other", Shows: "password"},
		{Function: "rabbitmq_policy.present", Args: policy + `definition: '{"message-ttl": 60, "max-length": 5}', priority: 2`},
		{Function: "rabbitmq_policy.absent", Args: "name: ttl, vhost: shop"},
		{Function: "rabbitmq_plugin.enabled", Args: "name: rabbitmq_shovel", Verify: "grep shovel /etc/rabbitmq/enabled_plugins"},
		{Function: "rabbitmq_plugin.disabled", Args: "name: rabbitmq_shovel"},
		{Function: "rabbitmq_user.absent", Args: "name: ann"},
		{Function: "rabbitmq_vhost.absent", Args: "name: shop"},
	}...)
}

func seLinux(t *testing.T) {
	const module = `echo '(type nt_t) (roletype object_r nt_t)' >nt.cil`
	const label = "stat -c %C /srv/nt/f | grep "
	sh(t, "mkdir /srv/nt; echo old >/srv/nt/f; restorecon -R /srv")
	check(t, "getenforce; getsebool allow_ptrace; cat /etc/selinux/config; ls -lZ /srv/nt /etc/selinux/default/policy", []contract.Row{
		{Function: "selinux.boolean", Args: "name: allow_ptrace, value: True", Verify: "getsebool allow_ptrace | grep 'on$'"},
		{Function: "selinux.boolean", Args: "name: allow_ptrace, value: True, persist: True", Shows: "Default"},
		{Function: "selinux.fcontext_policy_present", Args: "name: '/srv/nt(/.*)?', sel_type: etc_t"},
		{Function: "selinux.fcontext_policy_applied", Args: "name: /srv/nt, recursive: True", Verify: label + "etc_t"},
		{Function: "selinux.port_policy_present", Args: "name: tcp/2299, sel_type: ssh_port_t"},
		{Function: "selinux.port_policy_absent", Args: "name: tcp/2299"},
		{Function: "selinux.fcontext_policy_absent", Args: "name: '/srv/nt(/.*)?'"},
		{Function: "selinux.module", Args: "name: nt, install: True, source: $W/nt.cil", Setup: module, Verify: "semodule -l | grep -x nt"},
		{Function: "selinux.module", Args: "name: nt, module_state: Disabled"},
		{Function: "selinux.module_remove", Args: "name: nt"},
		{Function: "selinux.mode", Args: "name: enforcing", Verify: "getenforce | grep Enforcing"},
		{Function: "file.managed", Args: "name: /srv/nt/f, contents: new", Setup: "chcon -t bin_t /srv/nt/f", Verify: label + "bin_t"},
		{Function: "file.replace", Args: "name: /srv/nt/f, pattern: new, repl: newer, backup: False, count: 1", Always: true, Verify: label + "bin_t"},
		{Function: "file.managed", Args: "name: /srv/nt/f, selinux: {setype: etc_t}, replace: False", Verify: label + "etc_t"},
		{Function: "selinux.mode", Args: "name: permissive", Verify: "getenforce | grep Permissive"},
	}...)
	apply(t, "facts: {test.nop: [name: \"{{ salt.selinux.getconfig() }} {{ salt.selinux.getsebool('allow_ptrace').State }} {{ grains.selinux }}\"]}",
		"Permissive on {'enabled': True, 'enforced': 'Permissive'}")
}
