package bench

import (
	"fmt"
	"strings"
	"testing"

	"natron/integration/rig"
)

// way is how one command reaches the minion m00.
type way struct {
	name  string
	setUp func(c *contest) (prefix run)
}

func ways() []way {
	return []way{
		{"salt", func(c *contest) run {
			grow(c.Master("master", ""), nil, 1)
			return salt("", 0, "salt", "m00")
		}},
		{"salt-call with a master", func(c *contest) run {
			grow(c.Master("master", ""), nil, 1)
			return run{config: "m00", words: []string{"salt-call"}}
		}},
		{"a proxy", func(c *contest) run {
			master := c.Master("master", "")
			c.Write("pillar/common.sls", c.Read("pillar/common.sls")+"proxy: {proxytype: dummy}\n")
			master.MinionConfig("m00", "m00", "")
			c.Write("m00/proxy", c.Read("m00/minion"))
			c.Daemon("m00", "salt-proxy", "--proxyid", "m00")
			master.AwaitUp("m00")
			return salt("", 0, "salt", "m00")
		}},
		{"salt-ssh", func(c *contest) run {
			rig.NeedsRoot(c.T)
			c.overSSH()
			return saltSSH("")
		}},
	}
}

func (r run) then(want string, words ...string) run {
	r.words, r.want = append(r.words[:len(r.words):len(r.words)], words...), want
	return r
}

// BenchmarkCommands does the same work through each command that can.
func BenchmarkCommands(b *testing.B) {
	for _, way := range ways() {
		compare(b, func(c *contest) {
			c.masterless()
			prefix := way.setUp(c)
			c.time(way.name+": test.ping", 5, prefix.then("True", "test.ping"))
			c.time(way.name+": grains.items", 5, prefix.then("saltversion", "grains.items"))
			c.time(way.name+": pillar.items", 5, prefix.then("8080", "pillar.items"))
			c.mixedStates(400)
			c.time(way.name+": 400 states, a dry run", 5, prefix.then("Total states run:", "state.apply", "test=True"))
			c.time(way.name+": 400 states, no change", 5, prefix.then("Succeeded: 400", "state.apply"))
			c.Write("large", strings.Repeat("some setting = its value\n", 200_000)+"port = 80\n")
			c.Shell("mkdir tree; for n in $(seq 500); do seq $n 3000 > tree/f$n; done; tar czf salt/tree.tgz tree")
			c.Write("salt/large.sls", fmt.Sprintln("$SITE/large:\n  file.replace: [{pattern: '^port = \\d+$'}, {repl: port = 8080}]\n"+
				"$SITE/unpacked:\n  archive.extracted: [{source: 'salt://tree.tgz'}]"))
			c.time(way.name+": file.replace and an archive", 5, prefix.then("Succeeded: 2", "state.apply", "large"))
		})
	}
}
