package integration

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"natron/integration/rig"
)

func startCluster(site *rig.Site) []*rig.Master {
	site.Expect(site.RunIn("none", "salt-key", "--gen-keys", "shared"), 0)
	ports := []int{rig.FreePort(site.T), rig.FreePort(site.T), rig.FreePort(site.T)}
	var masters []*rig.Master
	for i, port := range ports {
		name := fmt.Sprint("m", i)
		site.Write(name+"/var/lib/natron/master/master.key", site.Read("shared.pem"))
		masters = append(masters, site.Master(name, fmt.Sprintf("id: %s\nlog_level: info\ncluster_pool_port: %d\ncluster_peers: ['127.0.0.1:%d', '127.0.0.1:%d']\n",
			name, port, ports[(i+1)%3], ports[(i+2)%3])))
	}
	return masters
}

func TestClusterSurvivesOneMasterAndRefusesWithoutTwo(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	masters := startCluster(site)
	ids := []string{"a", "b", "c", "d"}
	for _, id := range ids {
		masters[0].Minion(id, fmt.Sprintf("master: ['127.0.0.1:%d', '127.0.0.1:%d', '127.0.0.1:%d']\n", masters[0].Port, masters[1].Port, masters[2].Port))
	}
	for _, master := range masters {
		master.AwaitUp(ids...)
	}
	spare := masters[0].Minion("spare", "")
	masters[0].AwaitUp("spare")
	spare.Kill()
	masters[0].OK("salt-key", "-y", "-r", "spare", "--include-accepted")
	for _, master := range masters {
		awaitKeys(master, "rejected", "spare")
	}
	leader := slices.IndexFunc(masters, func(m *rig.Master) bool {
		return strings.Count(m.Log(), "is in charge") > strings.Count(m.Log(), "no longer in charge")
	})
	first, second, last := masters[leader], masters[(leader+1)%3], masters[(leader+2)%3]

	// Under load: one long job, and short ones all the while.
	long := inBackground(last.Daemon, "salt", "*", "cmd.run", gated(site, "{{ grains.id }}"), "template=jinja", "--out=txt")
	for _, id := range ids {
		awaitStart(site, id)
	}
	confirmed := map[int]string{}
	for n := range 30 {
		if n == 10 {
			go first.Kill()
		}
		result := last.Run("salt", "--async", "--deliver-within", "1h", "*", "cmd.run", fmt.Sprintf("echo %d >> %s/{{ grains.id }}.short", n, site.Dir), "template=jinja")
		if result.Status == 0 {
			confirmed[n] = regexp.MustCompile(`\d{20}`).FindString(result.Stdout)
		}
	}
	site.Expect(last.Run("salt-key", "-y", "-d", "spare"), 0, "deleted") // the keys may still be electing their own leader
	site.Write("go", "")
	site.Expect(long(), 0, "a: finished", "d: finished")
	if len(confirmed) < 20 {
		t.Errorf("only %d of 30 jobs were taken", len(confirmed))
	}
	for _, jid := range confirmed {
		second.AwaitStatuses(jid, "a=succeeded b=succeeded c=succeeded d=succeeded")
	}
	for _, id := range ids {
		ranOnce(site, id)
		runs := slices.Sorted(strings.FieldsSeq(site.Read(id + ".short")))
		if len(runs) < len(confirmed) || len(slices.Compact(slices.Clone(runs))) != len(runs) {
			t.Errorf("%s ran %v, of %d confirmed jobs", id, runs, len(confirmed))
		}
	}

	second.Kill()
	site.Eventually("the last master refuses clearly", func() bool {
		refused := last.Run("salt", "*", "test.ping")
		return refused.Status == 1 && strings.Contains(refused.Stderr, "more than half of the cluster's masters must be up")
	})
	first.Start()
	last.AwaitUp(ids...)
	first.AwaitStatuses(confirmed[29], "a=succeeded b=succeeded c=succeeded d=succeeded")
	first.OK("salt-key", "-y", "-r", "d", "--include-accepted")
	awaitKeys(last, "rejected", "d")
}
