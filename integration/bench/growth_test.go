package bench

import (
	"fmt"
	"strings"
	"testing"

	"natron/integration/rig"
)

// tenfold times some work at a size and at ten times that. Its name has a %d for the size.
func tenfold(b *testing.B, work string, size int, prepare func(c *contest, size int) run) {
	var times []float64
	for _, size := range []int{size, 10 * size} {
		times = append(times, side(b, rig.Bin(), func(c *contest) { c.time(work, 0, prepare(c, size)) })[0].figure)
	}
	reportAtMost(fmt.Sprintf(work, 10*size), times[1], "ms", "a tenth", times[0], 12)
}

func BenchmarkGrowth(b *testing.B) {
	tenfold(b, "salt-call, %d states: no change", 1000, func(c *contest, states int) run {
		c.masterless()
		c.mixedStates(states)
		return call(fmt.Sprint("Succeeded: ", states), "state.apply")
	})
	tenfold(b, "salt-call, %d SLS that include each other", 500, func(c *contest, files int) run {
		c.masterless()
		for n := 1; n <= files; n++ {
			c.Write(fmt.Sprintf("salt/s%d.sls", n), fmt.Sprintf("include: [s%d]\ns%d: {test.nop: [require: [sls: s%[1]d]]}\n", n/2, n))
		}
		c.Write("salt/s0.sls", "s0: test.nop\n")
		return call(fmt.Sprint("Succeeded: ", files+1), "state.apply", "s*")
	})
	tenfold(b, "file.recurse, %d files: no change", 1000, func(c *contest, files int) run {
		for n := range files {
			c.Write(fmt.Sprintf("salt/tree/d%d/f%d", n%20, n), fmt.Sprintln("file", n))
		}
		c.Write("salt/recurse.sls", "$SITE/copied:\n  file.recurse: [{source: 'salt://tree'}, {clean: true}]\n")
		grow(c.Master("master", ""), nil, 1)
		return salt("Succeeded: 1", 1, "salt", "*", "state.apply", "recurse")
	})
	tenfold(b, "a return of %d MB", 5, func(c *contest, size int) run {
		grow(c.Master("master", ""), nil, 1)
		return salt("end", 1, "salt", "*", "cmd.run", fmt.Sprintf("yes 0123456789012345678901234567890123456789 | head -c %dMB; echo end", size))
	})
	tenfold(b, "gitfs, %d commits: fetched before", 20_000, func(c *contest, commits int) run {
		c.masterless()
		c.history(200, commits)
		c.Write("local/minion.d/git.conf", "fileserver_backend: [gitfs]\ngitfs_remotes: ['file://$SITE/origin']\n")
		return call("Succeeded: 200\n", "state.apply", "app.*")
	})
	tenfold(b, "orchestration, %d steps", 20, func(c *contest, steps int) run {
		c.Write("salt/orch.sls", each(steps, "salt.function: [{name: test.ping}, {tgt: m00}]"))
		grow(c.Master("master", ""), nil, 1)
		return salt(fmt.Sprint("Succeeded: ", steps), 1, "salt-run", "state.orchestrate", "orch")
	})
	tenfold(b, "jobs.list_jobs, %d jobs", 300, func(c *contest, jobs int) run {
		c.Write("salt/orch.sls", each(jobs, "salt.function: [{name: test.ping}, {tgt: m00}]"))
		master := c.Master("master", "")
		grow(master, nil, 1)
		master.OK("salt-run", "state.orchestrate", "orch")
		return salt("test.ping", 0, "salt-run", "jobs.list_jobs")
	})
	tenfold(b, "a grain target and the mine, %d minions", 100, func(c *contest, minions int) run {
		c.Write("pillar/top.sls", "base: {'*': [mine]}\n")
		c.Write("pillar/mine.sls", "mine_functions: {test.echo: [mined]}\n")
		master := c.Master("master", "")
		master.Crowd(minions)
		master.AwaitCrowd(minions)
		master.OK("salt", "-t", "60", "*", "mine.update")
		return salt("mined", minions, strings.Fields("salt m00000 mine.get kernel:Linux test.echo grain")...)
	})
}
