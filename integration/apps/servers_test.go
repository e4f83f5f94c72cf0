package apps

import (
	"os/exec"
	"testing"

	"natron/integration/contract"
	"natron/integration/rig"
)

func TestSupervisord(t *testing.T) {
	rig.NeedsRoot(t)
	rig.NeedsProgram(t, "supervisord")
	shell(t, "supervisord -c /etc/supervisor/supervisord.conf; until supervisorctl pid; do sleep 0.1; done")
	defer shell(t, "supervisorctl shutdown")
	program := func(name, settings string) string {
		return `printf '[program:` + name + `]\n` + settings + `\n' >/etc/supervisor/conf.d/` + name + ".conf"
	}
	const pair = `numprocs=2\nprocess_name=%%(process_num)s\n`
	each(t, "", "pgrep -af '^sleep 300' || true", []contract.Row{
		{Function: "supervisord.running", Args: "name: 'web:'", Setup: program("web", pair+"command=sleep 3001"), Verify: "pgrep -cf '^sleep 3001' | grep 2"},
		{Function: "supervisord.dead", Args: "name: 'web:1'", Verify: "pgrep -cf '^sleep 3001' | grep 1"},
		{Function: "supervisord.running", Args: "name: 'web:*'", Verify: "pgrep -cf '^sleep 3001' | grep 2"},
		{Function: "supervisord.running", Args: "name: 'web:', update: True", Setup: program("web", pair+"command=sleep 3002"), Verify: "pgrep -f '^sleep 3002'"},
		{Function: "supervisord.running", Args: "name: idle", Setup: program("idle", `command=sleep 3003\nautostart=false`), Verify: "pgrep -f '^sleep 3003'"},
		{Function: "supervisord.running", Args: "name: nosuch", Fails: "no such"},
		{Function: "supervisord.running", Args: "name: broken", Setup: program("broken", "command=false"), Fails: "broken"},
	}...)
	_, call := caller(t, "")
	call(0, "idle: stopped", "supervisord.stop", "idle")
	call(0, `"state": "STOPPED"`, "supervisord.status", "idle")
	call(0, "idle: started", "supervisord.start", "idle")
	call(1, "no such process", "supervisord.restart", "nosuch")
}

// TestSlowServers takes minutes, so CI has stand-ins in its place. Installing rabbitmq-server, or
// policycoreutils-python-utils and selinux-policy-default, gives it its subtests.
func TestSlowServers(t *testing.T) {
	if _, err := exec.LookPath("rabbitmq-server"); err == nil {
		t.Run("rabbitmq", realRabbitMQ)
	}
	if _, err := exec.LookPath("semanage"); err == nil {
		t.Run("selinux", realPolicyStore)
	}
}

func realRabbitMQ(t *testing.T) {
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

// realPolicyStore edits the policy on disk. The throwaway machine cannot load one, as its /sys is read-only.
func realPolicyStore(t *testing.T) {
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
	}...)
}
