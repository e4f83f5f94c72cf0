package bench

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"natron/integration/rig"
)

// The throwaway machine shares its kernel, so these rows change only what belongs to its namespaces.
func BenchmarkMachineFamilies(b *testing.B) {
	rig.NeedsRoot(b)
	rig.NeedsProgram(b, "iptables")
	compare(b, func(c *contest) {
		c.masterless()
		c.family("iptables", 30, each(30, "iptables.append: [{chain: FORWARD}, {protocol: tcp}, {dport: {{ 1000 + n }}}, {jump: ACCEPT}]"))
		c.Shell("iptables -F FORWARD")
		c.family("sysctl", 8, "{% for name in 'accept_redirects accept_source_route arp_filter arp_ignore log_martians rp_filter secure_redirects send_redirects'.split() %}\n"+
			"net.ipv4.conf.lo.{{ name }}: {sysctl.present: [{value: 0}, {config: $SITE/sysctl.conf}]}\n{% endfor %}")
		c.Write("fstab", "")
		c.family("mount", 10, each(10, "mount.mounted: [{name: '$SITE/mnt{{ n }}'}, {device: tmpfs}, {fstype: tmpfs}, {mkmnt: true}, {config: $SITE/fstab}]"))
		c.Shell("umount mnt?")
		c.family("locale", 10, each(10, "locale.present: [{name: C.UTF-8}]"))
	})
}

// Salt cannot run these without the real daemons, so they have no ratio.
func BenchmarkStandIns(b *testing.B) {
	rig.NeedsRoot(b)
	b.Setenv("SALT_BIN", "")
	compare(b, func(c *contest) {
		c.masterless()
		c.family("timezone", 1, "Etc/UTC: timezone.system")
		b.Setenv("PATH", c.Path("bin")+":"+os.Getenv("PATH"))
		standIn := func(family, program, answer, declaration string) {
			c.Write("bin/"+program, "#!/bin/sh\n"+answer+"\n")
			c.Check(os.Chmod(c.Path("bin", program), 0o755))
			c.family(family+"-stand-in", 30, each(30, declaration))
		}
		standIn("kmod", "rmmod", "exit 1", "kmod.absent: [{name: 'bench{{ n }}'}]")
		standIn("supervisord", "supervisorctl", "seq -f 'p%g RUNNING' 0 29", "supervisord.running: [{name: 'p{{ n }}'}]")
		standIn("selinux", "semanage", "seq -f 'b%g (on , on) Allow' 0 29", "selinux.boolean: [{name: 'b{{ n }}'}, {value: on}]")
		standIn("firewalld", "firewall-cmd", "echo public; echo '  ports:' $(seq -f %g/tcp 0 29)", "firewalld.present: [{name: public}, {ports: ['{{ n }}/tcp']}]")
		standIn("rabbitmq", "rabbitmqctl", `echo "[$(seq -s, -f '{"name":"v%g"}' 0 29)]"`, "rabbitmq_vhost.present: [{name: 'v{{ n }}'}]")
		c.dockerStandIn()
		c.family("docker-stand-in", 30, each(30, "docker_container.running: [{name: 'c{{ n }}'}, {image: web}]"))
	})
}

// dockerStandIn serves an engine on which every container runs.
func (c *contest) dockerStandIn() {
	listener, err := net.Listen("unix", c.Path("docker"))
	c.Check(err)
	c.T.Cleanup(func() { listener.Close() })
	c.Write("local/minion.d/docker.conf", "docker.url: unix://$SITE/docker\n")
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `{"Id": "1", "Image": "1", "Name": %q, "State": {"Running": true}}`, strings.Split(r.URL.Path, "/")[2])
		}))
	}()
}
