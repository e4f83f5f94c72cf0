package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"natron/integration/rig"
)

func salt(want string, count int, words ...string) run {
	return run{config: "master", words: words, want: want, count: count}
}

// grow starts minions until there are this many, with Salt's default grains.
func grow(master *rig.Master, minions []*rig.Daemon, count int) []*rig.Daemon {
	var ids []string
	for n := range count {
		if ids = append(ids, fmt.Sprintf("m%02d", n)); n >= len(minions) {
			minions = append(minions, master.Minion(ids[n], ""))
		}
	}
	master.AwaitUp(ids...)
	return minions
}

func (c *contest) memory(work string, target, kibibytes float64) {
	c.rows = append(c.rows, row{work: work, figure: kibibytes / 1024, unit: "MiB", target: target})
}

func sumMemory(daemons []*rig.Daemon) (total float64) {
	for _, daemon := range daemons {
		total += float64(daemon.Memory())
	}
	return total
}

// settle leaves the daemons idle after a job, so that their memory holds what a job needs.
func settle(master *rig.Master) {
	time.Sleep(3 * time.Second)
	master.OK("salt", "*", "test.ping")
	time.Sleep(2 * time.Second)
}

func BenchmarkFleet(b *testing.B) {
	compare(b, func(c *contest) {
		c.masterless()
		c.mixedStates(100)
		master := c.Master("master", "")
		minions := grow(master, nil, 1)
		settle(master)
		lone := sumMemory(minions)
		c.memory("idle memory (PSS): the master", 6, float64(master.Memory()))
		c.memory("idle memory (PSS): a lone minion", 5, lone)
		c.time("salt test.ping, 1 minion", 40, salt("True", 1, "salt", "*", "test.ping"))
		minions = grow(master, minions, 25)
		settle(master)
		c.memory("idle memory (PSS): each further minion", 20, (sumMemory(minions)-lone)/24)
		c.time("salt test.ping, 25 minions", 40, salt("True", 25, "salt", "*", "test.ping"))
		c.firstAndUnchanged("highstate, 10 minions of 100 states", 15, 50, salt("Succeeded: 100\n", 10, "salt", "m0*", "state.apply"), c.remove("out"))
		jid := master.Async("*", "test.ping")
		master.AwaitUp("m00")
		c.time("jobs.list_jobs", 30, salt(jid, 0, "salt-run", "jobs.list_jobs"))
		c.time("jobs.lookup_jid", 30, salt("True", 25, "salt-run", "jobs.lookup_jid", jid))
		c.Write("salt/orch.sls", each(5, "salt.state: [{tgt: m00}, {sls: mixed}]"))
		c.time("orchestration, 5 steps", 5, salt("Succeeded: 5", 0, "salt-run", "state.orchestrate", "orch"))
	})
}

func BenchmarkTransfers(b *testing.B) {
	compare(b, func(c *contest) {
		master := c.Master("master", "")
		for n := range 1000 {
			c.Write(fmt.Sprintf("salt/tree/d%d/f%d", n%20, n), strings.Repeat(fmt.Sprintln("line of file", n), 40))
		}
		content := make([]byte, 256<<20)
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		c.Check(os.WriteFile(c.Path("salt/big.bin"), content, 0o644))
		c.Write("salt/recurse.sls", "$SITE/copied:\n  file.recurse: [{source: 'salt://tree'}]\n")
		c.Write("salt/big.sls", "$SITE/big:\n  file.managed: [{source: 'salt://big.bin'}]\n")
		grow(master, nil, 1)
		const cache = "m00/var/cache/salt/minion/files"
		c.firstAndUnchanged("file.recurse, 1,000 files", 20, 50, salt("Succeeded: 1\n", 1, "salt", "*", "state.apply", "recurse"), c.remove("copied", cache))
		c.firstAndUnchanged("file.managed, 256 MiB", 3, 15, salt("Succeeded: 1\n", 1, "salt", "*", "state.apply", "big"), c.remove("big", cache))
	})
}

func BenchmarkLargeReturn(b *testing.B) {
	compare(b, func(c *contest) {
		const roomy = "max_event_size: 200000000\n" // or Salt trims it
		master := c.Master("master", roomy)
		master.Minion("m00", roomy)
		master.AwaitUp("m00")
		c.time("a 50 MB return", 5, salt("end", 0, "salt", "*", "cmd.run", "yes 0123456789012345678901234567890123456789 | head -c 50000000; echo end", "--out=json"))
	})
}

func BenchmarkReactor(b *testing.B) {
	compare(b, func(c *contest) {
		const events = 50
		c.Write("react.sls", "note:\n  local.file.touch:\n    - tgt: m00\n    - arg: ['$SITE/seen/{{ data['data']['n'] }}']\n")
		c.Write("salt/burst.sls", each(events, "event.send: [{name: burst}, {data: {n: {{ n }}}}]"))
		master := c.Master("master", "reactor: [{burst: [$SITE/react.sls]}]\n")
		grow(master, nil, 1)
		forget := func() {
			c.remove("seen")()
			c.Check(os.Mkdir(c.Path("seen"), 0o755))
		}
		c.measure("reactor, 50 events to their jobs' ends", 5, forget, func() {
			master.OK("salt", "m00", "state.apply", "burst")
			c.Eventually("each event has its reaction", func() bool {
				seen, _ := os.ReadDir(c.Path("seen"))
				return len(seen) == events
			})
		})
	})
}
