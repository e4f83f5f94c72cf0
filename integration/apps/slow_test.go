//go:build slow

package apps

import (
	"testing"

	"natron/integration/contract"
	"natron/integration/rig"
)

func TestRealRabbitMQ(t *testing.T) {
	rig.NeedsProgram(t, "rabbitmq-server")
	rig.NeedsRoot(t)
	shell(t, "echo 127.0.0.1 $(hostname) >>/etc/hosts; rabbitmq-server -detached; until rabbitmqctl await_startup; do sleep 1; done")
	defer shell(t, "rabbitmqctl stop")
	const policy = `name: ttl, vhost: shop, pattern: '^q\.', apply_to: queues, `
	each(t, "", "cat /etc/rabbitmq/enabled_plugins 2>&1 || true", []contract.Row{
		{Function: "rabbitmq_vhost.present", Args: "name: shop"},
		{Function: "rabbitmq_user.present", Args: "name: ann, password: 'hunter2 $x', tags: [monitoring, management], perms: [shop: ['^a$HOME', '', '.*']]", Secret: "hunter2", Verify: `rabbitmqctl authenticate_user ann 'hunter2 \$x'`},
		{Function: "rabbitmq_user.present", Args: "name: ann, password: other", Shows: "password"},
		{Function: "rabbitmq_policy.present", Args: policy + `definition: '{"message-ttl": 60, "max-length": 5}', priority: 2`},
		{Function: "rabbitmq_policy.absent", Args: "name: ttl, vhost: shop"},
		{Function: "rabbitmq_plugin.enabled", Args: "name: rabbitmq_shovel", Verify: "grep shovel /etc/rabbitmq/enabled_plugins"},
		{Function: "rabbitmq_plugin.disabled", Args: "name: rabbitmq_shovel"},
		{Function: "rabbitmq_user.absent", Args: "name: ann"},
		{Function: "rabbitmq_vhost.absent", Args: "name: shop"},
	}...)
}

// TestRealPolicyStore edits the policy on disk. The throwaway machine cannot load one, as its /sys is read-only.
func TestRealPolicyStore(t *testing.T) {
	rig.NeedsProgram(t, "semanage")
	rig.NeedsRoot(t)
	each(t, "", "ls -lR /etc/selinux/default/policy /etc/selinux/default/contexts/files", []contract.Row{
		{Function: "selinux.fcontext_policy_present", Args: "name: '/srv/nt(/.*)?', sel_type: etc_t", Verify: "grep /srv/nt /etc/selinux/default/contexts/files/*.local"},
		{Function: "selinux.fcontext_policy_present", Args: "name: '/srv/nt(/.*)?', sel_type: bin_t", Shows: "etc_t"},
		{Function: "selinux.fcontext_policy_absent", Args: "name: '/srv/nt(/.*)?'"},
		{Function: "selinux.port_policy_present", Args: "name: tcp/2299, sel_type: ssh_port_t"},
		{Function: "selinux.port_policy_absent", Args: "name: tcp/2299"},
		{Function: "selinux.module", Args: "name: nt, install: True, source: $W/nt.cil", Setup: "echo '(type nt_t)' >nt.cil", Verify: "semodule -l | grep -x nt"},
		{Function: "selinux.module", Args: "name: nt, module_state: Disabled"},
		{Function: "selinux.module_remove", Args: "name: nt"},
		{Function: "selinux.module_install", Args: "name: $W/nt.cil", Setup: "echo '(type nt_t)' >nt.cil", Always: true, Verify: "semodule -l | grep -x nt"},
	}...)
}
