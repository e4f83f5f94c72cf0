package apps

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"natron/integration/contract"
	"natron/integration/rig"
)

// exchange is a state, what its program answers before and after it acts, and the command lines
// with which it has to act.
type exchange struct{ function, args, before, after, commands string }

// converse holds states to the contract against a stand-in for some programs. The stand-in answers
// the command lines that match a shell pattern, and writes down the others.
func converse(t *testing.T, programs, questions string, exchanges ...exchange) {
	folder := standIn(t, `case "${0##*/} $*" in
		*--query-*) exit 1;;
		`+questions+`) if test -s $D/log; then cat $D/after; else cat $D/before; fi;;
		*) echo "${0##*/} $*" $(cat) >>$D/log;;
		esac`, strings.Fields(programs)...)
	for _, x := range exchanges {
		for name, text := range map[string]string{"before": x.before, "after": x.after, "wanted": x.commands + "\n", "log": ""} {
			if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		each(t, "", "cat "+folder+"/log", contract.Row{Function: x.function, Args: x.args, Verify: "cd " + folder + "; diff wanted log"})
	}
}

func TestFirewalld(t *testing.T) {
	const zone = "firewall-cmd --permanent --zone=public "
	converse(t, "firewall-cmd", "*--list-all-zones", exchange{
		"firewalld.present", `name: public, services: [ssh], prune_services: true, masquerade: true, port_fwd: ['80:8080:tcp'], rich_rules: ['rule service name=ftp accept']`,
		"public (active)\n  target: default\n  icmp-block-inversion: no\n  services: ssh cockpit\n  masquerade: no\n\nwork\n  masquerade: yes\n",
		"public (active)\n  services: ssh\n  masquerade: yes\n  forward-ports: \n\tport=80:proto=tcp:toport=8080:toaddr=\n  rich rules: \n\trule service name=\"ftp\" accept\n",
		zone + "--add-forward-port=port=80:proto=tcp:toport=8080\n" + zone + "--remove-service=cockpit\n" +
			zone + "--add-rich-rule=rule service name=ftp accept\n" + zone + "--add-masquerade\nfirewall-cmd --reload",
	})
}

func TestRabbitMQ(t *testing.T) {
	const ann = `[{"user":"ann","tags":["monitoring"],"vhost":"/","configure":"a","write":"b","read":"c"}]`
	converse(t, "rabbitmqctl", "*list_*|*authenticate_user*", []exchange{
		{"rabbitmq_user.present", "name: ann, password: pw, tags: monitoring, perms: [/: [a, b, c]]", "[]", ann,
			"rabbitmqctl -q add_user ann pw\nrabbitmqctl -q set_user_tags ann monitoring\nrabbitmqctl -q set_permissions -p / ann a b c"},
		{"rabbitmq_user.absent", "name: ann", ann, "[]", "rabbitmqctl -q delete_user ann"},
		{"rabbitmq_vhost.present", "name: v", "[]", `[{"name":"v"}]`, "rabbitmqctl -q add_vhost v"},
		{"rabbitmq_vhost.absent", "name: v", `[{"name":"v"}]`, "[]", "rabbitmqctl -q delete_vhost v"},
	}...)
}

func TestSELinux(t *testing.T) {
	const programs, questions = "semanage setsebool semodule restorecon getenforce setenforce", `*" -l"*|restorecon*" -n "*|getenforce*`
	const rule, port = "/srv(/.*)?    all files    system_u:object_r:web_t:s0 \n", "http_port_t  tcp  80, 8081\n"
	converse(t, programs, questions, []exchange{
		{"selinux.boolean", "name: b, value: true, persist: true", "b  (on   ,  off)  Allow\n", "b  (on   ,   on)  Allow\n", "setsebool -P b on"},
		{"selinux.module", "name: m", "100 m pp disabled\n", "100 m pp\n", "semodule -e m"},
		{"selinux.fcontext_policy_present", "name: '/srv(/.*)?', sel_type: web_t", "", rule, "semanage fcontext -a -f a -t web_t -- /srv(/.*)?"},
		{"selinux.fcontext_policy_absent", "name: '/srv(/.*)?'", rule, "", "semanage fcontext -d -f a -- /srv(/.*)?"},
		{"selinux.fcontext_policy_applied", "name: /srv, recursive: true", "Would relabel /srv from a to b\n", "", "restorecon -F -R -- /srv"},
		{"selinux.port_policy_present", "name: tcp/8081, sel_type: http_port_t", "other_t tcp 8081\n", port, "semanage port -m -t http_port_t -p tcp -- 8081"},
		{"selinux.port_policy_absent", "name: tcp/8081", port, "", "semanage port -d -p tcp -- 8081"},
	}...)
	rig.NeedsRoot(t)
	shell(t, "mkdir -p /etc/selinux; echo SELINUX=permissive >/etc/selinux/config")
	converse(t, programs, questions, exchange{"selinux.mode", "name: enforcing", "Permissive\n", "Enforcing\n", "setenforce 1"})
	shell(t, "grep -x SELINUX=enforcing /etc/selinux/config")
}

func TestRabbitMQAvoidsDebiansShell(t *testing.T) {
	rig.NeedsRoot(t)
	folder := standIn(t, `echo "[{\"name\": \"$(id -un)\"}]"`, "rabbitmq-script-wrapper")
	shell(t, "id rabbitmq || useradd rabbitmq; cd "+folder+"; chmod 755 . ..; ln -s rabbitmq-script-wrapper rabbitmqctl")
	_, call := caller(t, "")
	call(0, `"rabbitmq"`, "rabbitmq.list_vhosts")
}

func TestSELinuxFunctions(t *testing.T) {
	folder := standIn(t, `case ${0##*/} in
		getenforce) echo Permissive;;
		semanage) echo 'b  (on   ,  off)  Allow it';;
		semodule) printf '400 m cil disabled\n100 m pp\n';;
		*) echo "$*" >$D/log;;
		esac`, "getenforce", "semanage", "semodule", "setsebool")
	_, call := caller(t, "")
	call(0, "Permissive", "selinux.getenforce")
	call(0, `"Default": "off"`, "selinux.getsebool", "b")
	call(0, `"Description": "Allow it"`, "selinux.list_sebool")
	call(0, `"Enabled": false`, "selinux.getsemod", "m")
	call(0, "true", "selinux.setsebool", "b", "True", "persist=True")
	shell(t, "grep -x -- '-P b on' "+folder+"/log")
}
