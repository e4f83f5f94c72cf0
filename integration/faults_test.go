package integration

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"natron/integration/rig"
)

// gated is a command that notes its start in a file, and ends when the site's file "go" appears.
func gated(site *rig.Site, id string) string {
	return fmt.Sprintf("echo ran >> %s; while [ ! -e %s ] && [ -d %s ]; do sleep 0.02; done; echo finished", site.Path(id+".runs"), site.Path("go"), site.Dir)
}

func awaitStart(site *rig.Site, id string) {
	site.Eventually("the job starts", func() bool { return site.Read(id+".runs") != "" })
}

func ranOnce(site *rig.Site, id string) {
	site.T.Helper()
	if runs := site.Read(id + ".runs"); runs != "ran\n" {
		site.T.Fatalf("the job's runs on %s were %q", id, runs)
	}
}

// inBackground runs a command, and returns a function that waits for its result.
func inBackground(daemon *rig.Daemon, words ...string) func() rig.Result {
	result := make(chan rig.Result, 1)
	go func() { result <- daemon.Run(words...) }()
	return func() rig.Result { return <-result }
}

func TestMasterKilledDuringJob(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	master := site.Master("master", "")
	master.Fleet("web1")
	command := inBackground(master.Daemon, "salt", "web1", "cmd.run", gated(site, "web1"))
	awaitStart(site, "web1")
	master.Kill()
	site.Write("go", "")
	site.Eventually("the return is on the minion's disk", func() bool {
		kept, _ := exec.Command("grep", "-rl", "finished", site.Path("web1/var/lib")).Output()
		return len(kept) > 0
	})
	master.Start()
	site.Expect(command(), 0, "finished")
	ranOnce(site, "web1")
}

func TestReturnOutlivesMasterAndMinion(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	master := site.Master("master", "")
	minion := master.Fleet("web1")["web1"]
	jid := master.Async("web1", "cmd.run", gated(site, "web1"))
	awaitStart(site, "web1")
	master.Kill()
	site.Write("go", "")
	site.Eventually("the return is on disk", func() bool { return strings.Contains(site.Read("web1/var/lib/natron/minion/jobs/"+jid), "finished") })
	minion.Kill()
	master.Start()
	minion.Start()
	master.AwaitStatuses(jid, "web1=succeeded")
	site.Expect(master.Run("salt-run", "jobs.lookup_jid", jid), 0, "finished")
	ranOnce(site, "web1")
}

func TestMinionKilledDuringJob(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	master := site.Master("master", "")
	minion := master.Fleet("web1", "web2")["web1"]
	command := inBackground(master.Daemon, "salt", "-t", "1", "web1", "cmd.run", gated(site, "web1"))
	awaitStart(site, "web1")
	minion.Kill()
	site.Expect(command(), 1, "web1:", "Minion did not return. [Disconnected during the job]")
	site.Expect(master.Run("salt", "*", "test.ping", "--out=txt"), 1, "web1: Minion did not return. [Not connected]", "web2: True")

	minion.Start()
	site.Eventually("the minion owns up", func() bool {
		listed := strings.Fields(master.OK("natron", "job", "--function=cmd.run"))
		return strings.Contains(master.Run("natron", "job", listed[6]).Stdout, "The minion stopped during the job")
	})
	ranOnce(site, "web1")
}

func TestStoppingMinionFinishesItsJob(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	master := site.Master("master", "")
	minion := master.Fleet("web1")["web1"]
	command := inBackground(master.Daemon, "salt", "web1", "cmd.run", gated(site, "web1"))
	awaitStart(site, "web1")
	minion.Signal(syscall.SIGTERM)
	site.Write("go", "")
	site.Expect(command(), 0, "finished")
}

// largeTransfer starts a job that copies a large file through a relay, and returns when that has
// stalled half way.
func largeTransfer(t *testing.T, prepare func(minion *rig.Daemon) (host string)) (*rig.Master, *rig.Daemon, *rig.Relay, string) {
	t.Helper()
	site := rig.NewSite(t)
	content := make([]byte, 24<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	site.Write("salt/big.sls", "$SITE/out/copy:\n  file.managed:\n    - source: salt://big.bin\n    - show_changes: false\n")
	site.Check(os.WriteFile(site.Path("salt/big.bin"), content, 0o644))
	site.Write("out/copy", "old\n")
	master := site.Master("master", "")
	relay := master.Relay(len(content) / 2)
	minion := site.Stopped("web1", "salt-minion")
	master.MinionConfig("web1", "web1", fmt.Sprintf("master: %s\nmaster_port: %d\n", prepare(minion), relay.Port))
	minion.Start()
	master.AwaitUp("web1")
	jid := master.Async("web1", "state.apply", "big")
	<-relay.Stalled
	return master, minion, relay, jid
}

func onLoopback(*rig.Daemon) string { return "127.0.0.1" }

func copyIsWhole(site *rig.Site) {
	site.T.Helper()
	if site.Read("out/copy") != site.Read("salt/big.bin") {
		site.T.Fatal("the copy differs from its source")
	}
}

func TestMasterRestartsDuringTransfer(t *testing.T) {
	t.Parallel()
	master, _, relay, jid := largeTransfer(t, onLoopback)
	master.Kill()
	relay.Cut()
	master.Start()
	master.AwaitStatuses(jid, "web1=succeeded")
	copyIsWhole(master.Site)
}

func TestMinionKilledWhileReplacingFile(t *testing.T) {
	t.Parallel()
	master, minion, relay, jid := largeTransfer(t, onLoopback)
	minion.Kill()
	relay.Cut()
	if got := master.Read("out/copy"); got != "old\n" {
		t.Fatalf("the old file became %d bytes", len(got))
	}
	minion.Start()
	master.AwaitStatuses(jid, "web1=lost")
	master.AwaitUp("web1")
	master.OK("salt", "web1", "state.apply", "big")
	copyIsWhole(master.Site)
	if left, _ := os.ReadDir(master.Path("out")); len(left) != 1 {
		t.Errorf("the killed job left files behind: %v", left)
	}
}

func shell(t *testing.T, script string) {
	t.Helper()
	if text, err := exec.Command("sh", "-ec", script).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", script, err, text)
	}
}

func TestNetworkCutDuringTransfer(t *testing.T) {
	t.Parallel()
	rig.NeedsRoot(t)
	rig.NeedsProgram(t, "ip")
	master, _, relay, jid := largeTransfer(t, func(minion *rig.Daemon) string {
		holder := exec.Command("unshare", "--net", "sh", "-c", "echo; exec sleep 600")
		ready, err := holder.StdoutPipe()
		minion.Check(errors.Join(err, holder.Start()))
		t.Cleanup(func() { _, _ = holder.Process.Kill(), holder.Wait() })
		_, _ = ready.Read(make([]byte, 1))
		minion.Wrapper = []string{"nsenter", "--net", "--target", fmt.Sprint(holder.Process.Pid)}
		shell(t, fmt.Sprintf(`ip link add near type veth peer name far netns %d; ip address add 10.77.0.1/24 dev near; ip link set near up
			%s sh -ec 'ip address add 10.77.0.2/24 dev far; ip link set far up'`, holder.Process.Pid, strings.Join(minion.Wrapper, " ")))
		return "10.77.0.1"
	})
	shell(t, "ip link set near down")
	relay.Cut()
	master.AwaitStatuses(jid, "web1=lost")
	shell(t, "ip link set near up")
	master.AwaitStatuses(jid, "web1=succeeded")
	copyIsWhole(master.Site)
}

// smallDisk mounts a file system at path, and returns functions that use it up and clear it again.
func smallDisk(t *testing.T, path, size string) (fill func(), free func()) {
	t.Helper()
	shell(t, fmt.Sprintf("mkdir -p %s; mount -t tmpfs -o size=%s,nr_inodes=500 small %[1]s", path, size))
	t.Cleanup(func() { _ = syscall.Unmount(path, syscall.MNT_DETACH) })
	return func() {
			shell(t, fmt.Sprintf("mkdir %s/filler; cd %[1]s/filler; cat /dev/zero >zeros || seq 500 | xargs touch || true", path))
		}, func() {
			shell(t, "rm -r "+path+"/filler")
		}
}

func TestFullDiskOnMaster(t *testing.T) {
	t.Parallel()
	rig.NeedsRoot(t)
	site := rig.NewSite(t)
	fill, free := smallDisk(t, site.Path("master/var/lib"), "64m")
	master := site.Master("master", "")
	master.Fleet("web1")
	jid := master.Async("web1", "cmd.run", gated(site, "web1"))
	awaitStart(site, "web1")
	fill()
	site.Write("go", "")
	site.Expect(master.Run("salt", "web1", "cmd.run", gated(site, "refused")), 1, "the job was not started", "disk is full")
	free()
	master.AwaitStatuses(jid, "web1=succeeded")
	master.AwaitUp("web1")
	if site.Read("refused.runs") != "" {
		t.Error("a refused job ran")
	}
}

func TestFullDiskOnMinion(t *testing.T) {
	t.Parallel()
	rig.NeedsRoot(t)
	site := rig.NewSite(t)
	fill, free := smallDisk(t, site.Path("web1/var/lib"), "1m")
	master := site.Master("master", "")
	master.Fleet("web1")
	site.Write("go", "")
	fill()
	site.Expect(master.Run("salt", "web1", "cmd.run", gated(site, "web1")), 1, "the job was not run", "no space left on device")
	master.AwaitUp("web1")
	free()
	master.OK("salt", "web1", "cmd.run", gated(site, "web1"))
	ranOnce(site, "web1")
}

func TestManySmallReturnsAllArrive(t *testing.T) {
	t.Parallel()
	master := rig.NewSite(t).Master("master", "")
	master.Fleet("web1")
	for n := range 80 { // several times what a minion keeps unacknowledged
		master.Expect(master.Run("salt", "web1", "test.echo", fmt.Sprint("n", n), "--out=txt"), 0, fmt.Sprintln("web1:", fmt.Sprint("n", n)))
	}
}

// The return of a job that only reads is sent once without an acknowledgement.
func TestSmallReturnOutlivesALostConnection(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	master := site.Master("master", "gather_job_timeout: 1\n")
	relay := master.Relay(-1)
	minion := master.Minion("web1", fmt.Sprintf("master_port: %d\nlog_level: info\n", relay.Port))
	master.AwaitUp("web1")
	relay.Deafen()
	jid := master.Async("-t", "1", "web1", "test.echo", "heard")
	site.Eventually("the job runs", func() bool { return strings.Contains(minion.Log(), jid) })
	master.AwaitStatuses(jid, "web1=lost")
	relay.Cut()
	master.AwaitStatuses(jid, "web1=succeeded")
	site.Expect(master.Run("salt-run", "jobs.lookup_jid", jid), 0, "heard")
}

func TestPushLeavesRoomOnTheMaster(t *testing.T) {
	t.Parallel()
	rig.NeedsRoot(t)
	site := rig.NewSite(t)
	smallDisk(t, site.Path("master/var/cache"), "8m")
	site.Write("small", "fits")
	site.Write("large", strings.Repeat("x", 8_100_000))
	master := site.Master("master", "file_recv: true\n")
	master.Fleet("web1")
	site.Expect(master.Run("salt", "web1", "cp.push", site.Path("large")), 1, "nearly full")
	site.Expect(master.Run("salt", "web1", "cp.push", site.Path("small")), 0, "True")
}
