package integration

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"natron/integration/rig"
)

func TestJobsForMinionsThatAreDown(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Write("salt/secret.sls", "$SITE/web1.runs:\n  file.append:\n    - text: {{ pillar['word'][:3] }}\n")
	master := site.Master("master", "")
	minion := master.Fleet("web1")["web1"]
	minion.Kill()
	const secret = "randomsecretword"
	kept := master.Async("--deliver-within", "1h", "web1", "state.apply", "secret", "pillar={word: "+secret+"}")
	brief := master.Async("--deliver-within", "300ms", "web1", "cmd.run", gated(site, "late"))
	plain := master.Async("web1", "cmd.run", gated(site, "late"))
	cancelled := master.Async("--deliver-within", "1h", "web1", "cmd.run", gated(site, "late"))
	site.Expect(master.Run("natron", "job", cancelled, "--cancel"), 0, "Cancelled on 1 ")
	master.AwaitStatuses(brief, "web1=expired")
	master.AwaitStatuses(kept, "web1=waiting")

	master.Kill()
	master.Start()
	minion.Start()
	master.AwaitReady()
	site.Expect(master.Run("natron", "job", kept, "--watch"), 0, "Succeeded: 1")
	master.AwaitStatuses(plain, "web1=expired")
	master.AwaitStatuses(cancelled, "web1=killed")
	ranOnce(site, "web1")
	if site.Read("late.runs") != "" {
		t.Error("a job started late")
	}
	site.Expect(master.Run("salt-run", "jobs.list_job", kept), 0, "**********")
	site.Eventually("the payload is erased", func() bool { return exec.Command("grep", "-rq", secret, site.Path("master")).Run() != nil })
}

func TestJobNeverStartsLate(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	master := site.Master("master", "gather_job_timeout: 0\n")
	minion := master.Fleet("web1")["web1"]
	site.Write("go", "")
	minion.Signal(syscall.SIGSTOP)
	site.Expect(master.Run("salt", "-t", "0.2", "web1", "cmd.run", gated(site, "late")), 1, "[No response]")
	minion.Signal(syscall.SIGCONT)
	master.OK("salt", "web1", "cmd.run", gated(site, "web1"))
	if site.Read("late.runs") != "" {
		t.Error("a job that was given up on started later")
	}
}

func TestBatchOutlivesItsOperatorAndMaster(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	master := site.Master("master", "")
	master.Fleet("a", "b", "c")["c"].Kill()
	var printed strings.Builder
	command := site.Command(context.Background(), "master", "salt", "-b", "1", "*", "cmd.run", gated(site, "{{ grains.id }}"), "template=jinja")
	command.Stderr = &printed
	site.Check(command.Start())
	awaitStart(site, "a")
	site.Check(command.Process.Signal(os.Interrupt))
	_ = command.Wait()
	site.Expect(rig.Result{Stderr: printed.String(), Status: command.ProcessState.ExitCode()}, 130, "natron job 2")
	words := strings.Fields(printed.String())
	jid := words[len(words)-2]
	master.AwaitStatuses(jid, "a=running b=waiting c=waiting")

	master.Kill()
	master.Start()
	site.Write("go", "")
	master.AwaitReady()
	site.Expect(master.Run("natron", "job", jid, "--watch", "--out=txt"), 1, "a: finished", "b: finished", "c: Minion did not return")
	ranOnce(site, "a")
	ranOnce(site, "b")
}

func TestChangesAreGroupedAndHaveAnExitStatus(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Write("salt/motd.sls", "motd:\n  file.managed:\n    - name: $SITE/motd\n    - contents: {{ 'old' if grains.id == 'c' else 'new' }}\n")
	site.Write("motd", "old\n")
	master := site.Master("master", "")
	master.Fleet("a", "b", "c")
	site.Expect(master.Run("salt", "c", "state.apply", "motd", "test=True", "--exit-on-changes"), 0)
	dry := master.Run("salt", "*", "state.apply", "motd", "test=True", "--exit-on-changes", "--show-jid")
	site.Expect(dry, 3)
	grouped := master.Run("natron", "job", strings.Fields(dry.Stdout)[1], "--changes")
	site.Expect(grouped, 0, "2 of them (a, b):", "1 of them (c):\n    No changes")
	if strings.Count(grouped.Stdout, "+new") != 1 {
		t.Errorf("the diff should stand once:\n%s", grouped.Stdout)
	}
}

func TestLargeReturnsArgumentsAndPillar(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Write("pillar/top.sls", "base: {'*': [big]}")
	site.Write("pillar/big.sls", "big: {{ 'p' * 3000000 }}")
	site.Write("source", strings.Repeat("0123456789", 300_000))
	master := site.Master("master", "max_return_bytes: 8000000\n")
	master.Fleet("web1")
	if got := master.OK("salt", "web1", "pillar.get", "big", "--out=txt"); got != "web1: "+strings.Repeat("p", 3_000_000)+"\n" {
		t.Errorf("got %d bytes of pillar back", len(got))
	}
	master.OK("salt-cp", "web1", "source", site.Path("copy"))
	if site.Read("copy") != site.Read("source") {
		t.Error("salt-cp changed the file")
	}
	site.Expect(master.Run("salt", "web1", "cmd.run", "yes | head -c 9000000"), 1, "the job ran and succeeded", "max_return_bytes")
}

func TestPillarErrorsReachOnlyTheOperator(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Write("salt/top.sls", "base: {}")
	master := site.Master("master", "")
	minion := master.Fleet("web1")["web1"]
	site.Write("pillar/top.sls", "base: {'*': [broken]}")
	site.Write("pillar/broken.sls", "a: 1\npassword: hunter2 {{ nope }}\n")
	site.Expect(master.Run("salt", "web1", "state.apply"), 1, "broken.sls:2", "hunter2")
	own := minion.Run("salt-call", "state.apply")
	site.Expect(own, 1, "broken")
	if strings.Contains(own.Stdout+own.Stderr+minion.Log(), "hunter2") {
		t.Error("the minion saw the pillar's source")
	}
}

func TestGrainsThatNeedDNSAreSentOnlyIfRead(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Write("pillar/top.sls", "base: {'*': [name]}")
	site.Write("pillar/name.sls", "name: {{ grains['fqdn'] }}")
	master := site.Master("master", "")
	minion := master.Fleet("web1")["web1"]
	if got, want := minion.OK("salt-call", "pillar.get", "name"), minion.OK("salt-call", "grains.get", "fqdn"); got != want {
		t.Errorf("the pillar saw %q, not %q", got, want)
	}
}

func TestTargetsFollowGrainsButNotAForgedID(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Write("pillar/top.sls", "base:\n  'id:db1': [{match: grain}, db]\n  db1: [db]\n")
	site.Write("pillar/db.sls", "password: hunter2")
	master := site.Master("master", "")
	master.Minion("web1", "grains: {id: db1}\n")
	master.AwaitUp("web1")
	site.Expect(master.Run("salt", "-G", "id:db1", "test.ping"), 2)
	site.Expect(master.Run("salt", "web1", "pillar.items", "--out=txt"), 0, "web1: {}")
	master.OK("salt", "web1", "grains.setval", "role", "cache")
	site.Expect(master.Run("salt", "-G", "role:cache", "test.ping"), 0, "web1")
	site.Expect(master.Run("salt", "-S", "127.0.0.0/8", "--subset", "1", "--summary", "test.ping"), 0, "# of minions returned: 1")
}

func TestBlackout(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Write("pillar/top.sls", "base: {'*': [calm]}")
	site.Write("pillar/calm.sls", "minion_blackout: true\nminion_blackout_whitelist: [test.ping]\n")
	master := site.Master("master", "")
	master.Fleet("web1")
	site.Expect(master.Run("salt", "web1", "test.echo", "hello"), 1, "blackout mode")
	site.Write("pillar/calm.sls", "minion_blackout: false\n")
	master.OK("salt", "web1", "saltutil.refresh_pillar")
	master.OK("salt", "web1", "test.echo", "hello")
}

func TestRetention(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	byAge, bySize := site.Master("age", "keep_jobs_seconds: 1\n"), site.Master("size", "keep_jobs_bytes: 300000\n")
	byAge.Fleet("a")
	bySize.Fleet("b")
	aged, crowded := byAge.Async("a", "test.ping"), bySize.Async("b", "test.ping")
	for range 4 {
		bySize.OK("salt", "b", "cmd.run", "yes | head -c 100000")
	}
	byAge.AwaitStatuses(aged, "")
	site.Expect(bySize.Run("natron", "job", crowded), 1, "no such job")
}

func TestBackupAndRestore(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	old := site.Master("old", "")
	old.Fleet("web1")
	jid := old.Async("web1", "test.echo", "remembered")
	old.AwaitStatuses(jid, "web1=succeeded")
	old.OK("natron", "backup", "saved")
	old.Kill()

	fresh := site.Master("fresh", fmt.Sprintf("ret_port: %d\nauto_accept: false\n", old.Port))
	fresh.AwaitReady()
	site.Write("cut", site.Read("saved")[:200])
	site.Expect(fresh.Run("natron", "restore", "cut"), 1, "cut short")
	site.Expect(fresh.Run("natron", "restore", "saved"), 0, "Restored")
	fresh.AwaitUp("web1")
	site.Expect(fresh.Run("salt-run", "jobs.lookup_jid", jid), 0, "remembered")
	for _, private := range []string{"saved", "fresh/var/lib/natron/master", "web1/var/lib/natron/minion", "fresh/var/run/salt/master/natron.sock"} {
		if info, err := os.Stat(filepath.Join(site.Dir, private)); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not its owner's alone: %v %v", private, info, err)
		}
	}
}

func TestMetricsAndHealth(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	address := fmt.Sprint("127.0.0.1:", rig.FreePort(t))
	site.Master("master", "metrics_listen: "+address+"\n").Fleet("web1")
	for path, want := range map[string]string{"/healthz": "ok", "/metrics": "natron_keys{state=\"minions\"} 1\n"} {
		reply, err := http.Get("http://" + address + path)
		site.Check(err)
		body, _ := io.ReadAll(reply.Body)
		reply.Body.Close()
		site.Expect(rig.Result{Stdout: string(body), Status: reply.StatusCode}, http.StatusOK, want)
	}
}

func TestProgressOnATerminal(t *testing.T) {
	t.Parallel()
	rig.NeedsProgram(t, "script")
	site := rig.NewSite(t)
	site.Write("salt/slow.sls", "slow-step:\n  cmd.run:\n    - name: sleep 2.5\n")
	master := site.Master("master", "")
	master.Fleet("web1")
	command := exec.Command("script", "-qec", rig.Bin()+"/salt -c "+site.Path("master")+" web1 state.apply slow", "/dev/null")
	command.Env = append(os.Environ(), "TERM=xterm", "NO_COLOR=")
	screen, err := command.Output()
	site.Check(err)
	site.Expect(rig.Result{Stdout: string(screen)}, 0, "0 of 1 done | web1: slow-step", "\x1b[0;32mSucceeded")
}

func TestDemo(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Expect(site.RunIn("none", "natron", "demo"), 0, "switch1: True", "+listen 8080", "Result: Changed", "4 succeeded")
}
