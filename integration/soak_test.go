package integration

import (
	"os"
	"testing"
	"time"

	"natron/integration/rig"
	"natron/internal/job"
	"natron/master"
	"natron/master/jobs"
	"natron/transport"
)

// soakSize returns the full size under make soak, and a small one otherwise.
func soakSize(small, full int) int {
	if os.Getenv("NATRON_SOAK") == "full" {
		return full
	}
	return small
}

func TestSoakManyMinions(t *testing.T) {
	count := soakSize(200, 10_000)
	m := rig.NewSite(t).Master("master", "")
	m.AwaitReady()
	alone, start := m.Memory(), time.Now()
	m.Crowd(count)
	m.AwaitCrowd(count)
	t.Logf("%d minions joined in %v, and cost the master %d KiB each", count, time.Since(start).Round(time.Second), (m.Memory()-alone)/count)
	start, used := time.Now(), m.CPU()
	m.OK("salt", "*", "test.ping")
	t.Logf("a ping took %v, and %.2f s of the master's CPU", time.Since(start).Round(time.Millisecond), m.CPU()-used)

	m.Kill()
	start = time.Now()
	m.Start()
	m.AwaitCrowd(count)
	t.Logf("all were back %v after a restart", time.Since(start).Round(time.Second))
}

func TestSoakManyJobs(t *testing.T) {
	count := soakSize(8_000, 100_000)
	m := rig.NewSite(t).Master("master", "")
	m.Fleet("web1")
	operator := transport.Operator{Socket: m.Path("master/var/run/salt/master/natron.sock"), User: "soak"}
	order, err := master.NewOrder(master.Target{Expression: "web1"}, job.Step{Function: "test.ping"})
	m.Check(err)
	ping := func(times int) (lastJID string) {
		for range times {
			var view *jobs.View
			m.Check(transport.Send(t.Context(), operator, master.CommandPublish, master.PublishCommand{Order: order, Follow: true}, func(update jobs.Update) error {
				view = view.With(update)
				return nil
			}))
			if lastJID = view.Head.Job.JID; view.Counts()[job.Succeeded] != 1 {
				t.Fatalf("job %s ended as %v", lastJID, view.Counts())
			}
		}
		return lastJID
	}
	lookUp := func(jid string) time.Duration {
		best := time.Hour
		for range 20 {
			start := time.Now()
			m.Expect(m.Run("salt-run", "jobs.lookup_jid", jid), 0, "True")
			best = min(best, time.Since(start))
		}
		return best
	}
	first := ping(count / 5)
	early, lookUpEarly := m.Memory(), lookUp(first)
	last := ping(count - count/5)
	late := m.Memory()
	t.Logf("after %d and %d jobs: %d and %d MiB; lookup_jid %v, then %v for the same job and %v for the last",
		count/5, count, early>>10, late>>10, lookUpEarly, lookUp(first), lookUp(last))
	if late > early+24<<10 && !rig.Raced() {
		t.Errorf("the master grew from %d to %d MiB", early>>10, late>>10)
	}
}
