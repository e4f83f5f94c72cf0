// Package ssh tests salt-ssh against OpenSSH's server, on loopback in a throwaway root.
package ssh

import (
	"fmt"
	"sync"
	"testing"

	"natron/integration/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// lab is a site with a running sshd. Its hosts share one folder for the program, unless they name another.
type lab struct {
	*rig.Site
	port int
}

// quickKeys spares the tests the cost of the post-quantum key exchange.
const quickKeys = "KexAlgorithms curve25519-sha256\n"

func newLab(t *testing.T, sshd string) *lab {
	t.Helper()
	t.Parallel()
	l := &lab{Site: rig.NewSite(t)}
	l.port = l.SSHD(quickKeys + sshd)
	l.Write("etc/master", fmt.Sprintf("root_dir: $SITE/master\nknown_hosts_file: $SITE/known_hosts\n"+
		"roster_defaults: {host: 127.0.0.1, port: %d, priv: $SITE/key}\n%s", l.port, rig.Roots))
	l.Write("known_hosts", "* "+l.Read("host_key.pub"))
	l.roster("web1: {}")
	return l
}

func (l *lab) roster(format string, a ...any) { l.Write("etc/roster", fmt.Sprintf(format, a...)) }

func (l *lab) ssh(words ...string) rig.Result {
	return l.RunIn("etc", append([]string{"salt-ssh"}, words...)...)
}

func (l *lab) pings(words ...string) {
	l.T.Helper()
	l.Expect(l.ssh(append(words, "--out=txt", "web1", "test.ping")...), 0, "web1: True")
}

func (l *lab) pingFails(texts ...string) {
	l.T.Helper()
	l.Expect(l.ssh("web1", "test.ping"), 1, append(texts, "web1")...)
}

var accounts sync.Mutex

// user adds an account whose password is "open sesame".
func (l *lab) user(name, sudoers string) {
	accounts.Lock()
	defer accounts.Unlock()
	l.Shell(fmt.Sprintf("useradd -m -s /bin/sh %s; echo '%[1]s:open sesame' | chpasswd -c SHA256", name))
	if sudoers != "" {
		rig.NeedsProgram(l.T, "sudo")
		l.Shell(fmt.Sprintf("printf 'Defaults !fqdn\n%s %s\n' > /etc/sudoers.d/%[1]s", name, sudoers))
	}
}

// pretend puts a script before the real program on the hosts' path, for the roster's set_path: $SITE/bin:$PATH.
func (l *lab) pretend(name, script string) {
	l.Write("bin/"+name, "#!/bin/sh\n"+script+"\n")
	l.Shell("chmod +x bin/" + name)
}
