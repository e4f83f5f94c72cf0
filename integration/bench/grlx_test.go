package bench

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"

	"natron/integration/rig"
)

// BenchmarkGrlx compares with the grlx whose commands are in $GRLX_BIN. It reads /etc/grlx, so it needs root.
func BenchmarkGrlx(b *testing.B) {
	if os.Getenv("GRLX_BIN") == "" {
		b.Skip("GRLX_BIN is not set")
	}
	rig.NeedsRoot(b)
	const agents, files = 50, 200
	works := []string{"ping, 1 agent", fmt.Sprintf("ping, %d agents", agents), fmt.Sprintf("%d files: no change", files)}
	ours := side(b, rig.Bin(), func(c *contest) {
		c.Write("salt/files.sls", each(files, "file.managed: [{name: '$SITE/f{{ n }}'}, {contents: 'text {{ n }}'}]"))
		master := c.Master("master", "")
		minions := grow(master, nil, 1)
		c.time(works[0], 2, salt("True", 1, "salt", "*", "test.ping"))
		grow(master, minions, agents)
		c.time(works[1], 2, salt("True", agents, "salt", "*", "test.ping"))
		master.OK("salt", "m00", "state.apply", "files")
		c.time(works[2], 2, salt(fmt.Sprintf("Succeeded: %d\n", files), 1, "salt", "m00", "state.apply", "files"))
	})
	theirs := side(b, os.Getenv("GRLX_BIN"), func(c *contest) {
		c.startFarmer()
		c.startSprouts(0, 1)
		c.time(works[0], 2, grlx("pong", 1, "test", "ping", "-T", "m.*"))
		c.startSprouts(1, agents)
		c.time(works[1], 2, grlx("pong", agents, "test", "ping", "-T", "m.*"))
		recipe := "steps:\n"
		for n := range files {
			recipe += fmt.Sprintf("  s%d:\n    file.content: [{name: $SITE/f%[1]d}, {text: text %[1]d}]\n", n)
		}
		c.Write("files.grlx", recipe)
		c.Shell("cp files.grlx /srv/grlx/recipes/prod")
		c.time(works[2], 2, grlx(fmt.Sprint("Successes:\t", files), 1, "cook", "files", "-T", "m00"))
	})
	report(ours, "grlx", theirs)
}

func grlx(want string, count int, words ...string) run {
	return run{words: append([]string{"grlx"}, words...), want: want, count: count}
}

func (c *contest) startFarmer() {
	c.T.Setenv("HOME", c.Dir)
	c.Shell(c.Bin + "/grlx auth privkey; mkdir -p /etc/grlx /srv/grlx/recipes/prod; rm -rf /etc/grlx/*\n" +
		`echo "{farmerinterface: 127.0.0.1, roles: {admin: [action: admin]}, pubkeys: {admin: [$(` + c.Bin + `/grlx auth pubkey)]}}" >/etc/grlx/farmer`)
	c.Daemon("farmer", "farmer")
	c.Eventually("the farmer has its certificate", func() bool {
		return exec.Command("cp", "/etc/grlx/pki/farmer/tls-rootca.pem", c.Path(".config/grlx")).Run() == nil
	})
	// Its command connects only if it reads from a terminal.
	keyboard, terminal, err := pty.Open()
	c.Check(err)
	c.T.Cleanup(func() { keyboard.Close() })
	c.Stdin = terminal
}

// startSprouts gives each its own /etc/grlx.
func (c *contest) startSprouts(first, end int) {
	for n := first; n < end; n++ {
		id := fmt.Sprintf("m%02d", n)
		c.Write(id+"/sprout", "farmerinterface: 127.0.0.1\nsproutid: "+id+"\njoblogdir: $SITE/"+id+"/jobs\n")
		sprout := c.Stopped(id, "sprout")
		sprout.Wrapper = []string{"unshare", "--mount", "--propagation=unchanged", "sh", "-c", "mount --bind " + c.Path(id) + ` /etc/grlx && exec "$0"`}
		sprout.Start()
	}
	c.Eventually("the sprouts answer", func() bool {
		c.RunIn("", "grlx", "keys", "accept", "--all", "--no-confirm")
		return strings.Count(c.RunIn("", "grlx", "test", "ping", "-T", "m.*").Stdout, "pong") == end
	})
}
