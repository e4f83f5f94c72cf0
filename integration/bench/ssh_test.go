package bench

import (
	"fmt"
	"testing"

	"natron/integration/rig"
)

// overSSH puts one host in a roster in the folder "ssh", and returns its port.
func (c *contest) overSSH() int {
	port := c.SSHD("")
	c.masterless()
	c.Write("ssh/master", "root_dir: $SITE/ssh\n"+rig.Roots)
	c.Write("ssh/roster", fmt.Sprintf("web1: {host: 127.0.0.1, port: %d, user: root, priv: $SITE/key, thin_dir: $SITE/thin}\n", port))
	return port
}

func saltSSH(want string, words ...string) run {
	return run{config: "ssh", words: append([]string{"salt-ssh", "-i", "web1"}, words...), want: want}
}

func BenchmarkSSH(b *testing.B) {
	rig.NeedsRoot(b)
	compare(b, func(c *contest) {
		c.overSSH()
		c.mixedStates(100)
		c.time("salt-ssh, 100 states: no change", 10, saltSSH("Succeeded: 100", "state.apply"))
	})
}

// BenchmarkSSHOverhead compares a ping with the least that any use of SSH costs.
func BenchmarkSSHOverhead(b *testing.B) {
	c := &contest{Site: rig.NewSite(b)}
	port := c.overSSH()
	c.time("", 0, saltSSH("True", "test.ping"))
	c.Bin = c.Dir
	c.Shell("ln -s $(command -v ssh) plain")
	c.time("", 0, run{words: []string{"plain", "-i", c.Path("key"), "-p", fmt.Sprint(port), "root@127.0.0.1", "true"}})
	reportAtMost("salt-ssh test.ping", c.rows[0].figure, "ms", "ssh host true", c.rows[1].figure, 2)
}
