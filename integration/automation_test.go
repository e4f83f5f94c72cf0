package integration

import (
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"natron/integration/rig"
	"natron/internal/value"
	"natron/minion"
	"natron/transport"
)

func TestEventDataStaysDataInAReaction(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Write("react.sls", `{% macro options() %}tgt: web1{% endmacro %}
note:
  local.test.arg:
    - {{ options() }}
    - arg:
      - {{ data['data']['text'] }}
      - 'quoted {{ data['data']['text'].upper() }}'
      - {{ data['data']['words'] | json }}
      - {{ data['data']['pair'] }}
`)
	master := site.Master("master", "reactor: [{'app/*': [$SITE/react.sls]}]\n")
	web1 := master.Fleet("web1")["web1"]
	const text = "x'\nevil:\n  local.cmd.run: [{tgt: '*'}, {arg: [id]}]\n# {{ 6 * 7 }}"
	sent, _ := value.JSON(value.DictOf("text", text, "words", value.ListOf("a: b", 1), "pair", "runas=root"), value.JSONOptions{})
	web1.OK("salt-call", "event.send", "app/note", sent)
	var last string
	site.Eventually("the reaction has run", func() bool {
		last = master.OK("salt-run", "jobs.last_run", "function=test.arg", "--out=json", "--out-indent=-1")
		return strings.Contains(last, "retcode")
	})
	want, _ := value.JSON(value.DictOf("args", value.ListOf(text, "quoted "+strings.ToUpper(text), value.ListOf("a: b", 1), "runas=root"), "kwargs", value.DictOf()), value.JSONOptions{})
	site.Expect(rig.Result{Stdout: last}, 0, want)
	site.Expect(master.Run("salt-run", "jobs.last_run", "function=cmd.run"), 0, "False")

	for _, tag := range []string{"salt/auth", "salt/minion/db1/start", "salt/beacon/db1/load/", "salt/job/20250101000000000000/ret/web1"} {
		site.Expect(web1.Run("salt-call", "event.send", tag), 1, "may not send")
	}
}

func TestSoakEventBurst(t *testing.T) {
	count := soakSize(1_000, 10_000)
	site := rig.NewSite(t)
	site.Write("react.sls", "note:\n  local.test.echo:\n    - tgt: web1\n    - arg: [n{{ data['data']['n'] }}]\n")
	master := site.Master("master", "reactor: [{burst: [$SITE/react.sls]}]\n")
	master.Fleet("web1")
	identity, err := transport.NewIdentity()
	site.Check(err)
	client := transport.NewClient(transport.Login{ID: "sender", Identity: identity, PinFile: site.Path("pin"),
		Masters: []string{fmt.Sprint("127.0.0.1:", master.Port)}}, nil, slog.New(slog.DiscardHandler))
	go client.Stay(t.Context(), time.Second)
	var senders sync.WaitGroup
	const lanes = 10
	start := time.Now()
	for lane := range lanes {
		senders.Go(func() {
			for n := lane; n < count; n += lanes {
				if _, err := (&minion.RemoteLink{Caller: client}).Ask(t.Context(), "event.send", value.DictOf("tag", "burst", "data", value.DictOf("n", n))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	senders.Wait()
	master.OK("salt", "web1", "test.ping")
	var echoed []string
	site.Eventually("each event has its reaction", func() bool {
		time.Sleep(200 * time.Millisecond)
		echoed = slices.DeleteFunc(strings.Fields(master.OK("salt-run", "jobs.list_jobs", "function=test.echo")), func(word string) bool { return word[0] != 'n' })
		return len(echoed) >= count
	})
	if slices.Sort(echoed); len(echoed) != count || len(slices.Compact(echoed)) != count {
		t.Errorf("%d events had %d reactions, or one had two", count, len(echoed))
	}
	t.Logf("%d events were answered in %v, with the master at %d MiB", count, time.Since(start).Round(time.Millisecond), master.Memory()>>10)
}

func TestBeaconsAndStartupStates(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Write("watched/old", "")
	site.Write("salt/hello.sls", "tick:\n  schedule.present:\n    - function: file.touch\n    - job_args: [$SITE/ticked]\n    - cron: '0 0 1 1 7'\n    - run_on_start: true\n")
	master := site.Master("master", "")
	master.AwaitReady()
	master.Minion("web1", `startup_states: sls
sls_list: [hello]
beacons:
  inotify: [{files: {$SITE/watched: {mask: [close_write]}}}, {interval: 0.1}]
  diskusage: [{/: 0%}, {interval: 0.2}]
  load: [{averages: {1m: [9000, 9001]}}, {interval: 0.2}]
`)
	master.AwaitUp("web1")
	next := func(pattern string) func() rig.Result {
		return inBackground(master.Daemon, "salt-run", "state.event", "salt/beacon/web1/"+pattern, "count=1")
	}
	site.Expect(next("diskusage/")(), 0, `"mount": "/"`, `"id": "web1"`)
	site.Expect(next("load/")(), 0, `"15m"`)
	changed, done := next("inotify/*"), make(chan struct{})
	defer close(done)
	go func() {
		for ticks := time.Tick(50 * time.Millisecond); ; {
			select {
			case <-done:
				return
			case <-ticks:
				_ = os.WriteFile(site.Path("watched/new"), nil, 0o644)
			}
		}
	}()
	site.Expect(changed(), 0, "IN_CLOSE_WRITE", "watched/new")
	site.Eventually("the job that the startup state scheduled has run", func() bool {
		return strings.Contains(master.OK("natron", "job", "--user=schedule@web1"), "file.touch  1 succeeded")
	})
	site.Expect(master.Run("salt", "web1", "state.apply", "hello", "--exit-on-changes"), 0, "Job tick in correct state")
}

func TestOrchestrationDryRunAndWaiting(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Write("salt/mark.sls", "$SITE/marked:\n  file.managed:\n    - contents: here\n")
	site.Write("salt/orch.sls", `ready:
  salt.wait_for_event:
    - name: app/ready
    - id_list: [web1]
mark:
  salt.state:
    - tgt: web1
    - sls: mark
    - test: false
`)
	master := site.Master("master", "")
	web1 := master.Fleet("web1")["web1"]
	site.Expect(master.Run("salt-run", "state.orchestrate", "orch", "test=True"), 0, "would wait for event", "is set to be changed")
	if site.Read("marked") != "" {
		t.Fatal("a dry run made a change")
	}
	jid := strings.Fields(master.OK("salt-run", "--async", "state.orchestrate", "orch"))[5]
	site.Eventually("the orchestration has seen the event", func() bool {
		web1.OK("salt-call", "event.send", "app/ready")
		return strings.HasSuffix(master.Statuses(jid), "=succeeded")
	})
	site.Expect(rig.Result{Stdout: site.Read("marked")}, 0, "here")
}

// asUser runs a program as another user, and fails the test if it fails.
func asUser(t *testing.T, name string, words ...string) string {
	t.Helper()
	command := exec.Command("setpriv", append([]string{"--reuid", name, "--regid", "nogroup", "--clear-groups"}, words...)...)
	command.Dir = "/"
	text, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v: %s", words, err, text)
	}
	return string(text)
}

func TestReturnersCatchUp(t *testing.T) {
	t.Parallel()
	rig.NeedsRoot(t)
	programs, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl")
	if programs == nil {
		rig.Missing(t, "PostgreSQL")
	}
	site := rig.NewSite(t)
	site.Check(os.Chmod(site.Dir, 0o777))
	port := rig.FreePort(t)
	postgres := func(words ...string) {
		asUser(t, "postgres", append([]string{programs[0], "-D", site.Path("db"), "-l", site.Path("db.log")}, words...)...)
	}
	query := func(sql string) string {
		return asUser(t, "postgres", "psql", "-XAt", "-h", "127.0.0.1", "-p", fmt.Sprint(port), "-c", sql)
	}
	postgres("init", "-o", "--no-sync")
	start := []string{"start", "-o", fmt.Sprintf("-p %d -k %s -F", port, site.Dir)}
	postgres(start...)
	query(`CREATE TABLE jids (jid varchar(255) PRIMARY KEY, load jsonb NOT NULL);
		CREATE TABLE salt_returns (fun varchar(50), jid varchar(255), return jsonb, id varchar(255), success varchar(10), full_ret jsonb);
		CREATE TABLE salt_events (tag varchar(255), data jsonb, master_id varchar(255))`)
	postgres("stop")
	syslog, err := net.ListenPacket("udp", "127.0.0.1:0")
	site.Check(err)
	defer syslog.Close()

	master := site.Master("master", fmt.Sprintf(`master_job_cache: pgjsonb
event_return: pgjsonb
event_return_whitelist: [app/*]
returner.pgjsonb.host: 127.0.0.1
returner.pgjsonb.port: %d
returner.pgjsonb.user: postgres
returner.pgjsonb.db: postgres
syslog.address: udp://%s
`, port, syslog.LocalAddr()))
	master.Fleet("web1")
	master.OK("salt", "web1", "test.echo", "it's; DROP TABLE jids", "--return", "syslog")
	master.OK("salt", "web1", "event.send", "app/done")
	line := make([]byte, 4096)
	site.Check(syslog.SetReadDeadline(time.Now().Add(time.Minute)))
	_, _, err = syslog.ReadFrom(line)
	site.Check(err)
	site.Expect(rig.Result{Stdout: string(line)}, 0, `"return": "it's; DROP TABLE jids"`)

	postgres(start...)
	defer postgres("stop")
	site.Eventually("PostgreSQL has caught up", func() bool {
		return query(`SELECT return, tag, load->>'fun' FROM salt_returns JOIN jids USING (jid), salt_events WHERE fun = 'test.echo'`) ==
			"\"it's; DROP TABLE jids\"|app/done|test.echo\n"
	})
}

func TestMasterlessDaemonKeepsItsScheduleAndNoMaster(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	master := site.Master("master", "")
	master.AwaitReady()
	site.Write("salt/top.sls", "base: {'*': [mark]}\n")
	site.Write("salt/mark.sls", "$SITE/marked:\n  file.managed: [contents: alone]\n")
	for _, setting := range []string{"master_type: disable\n", "file_client: local\n"} {
		site.Write("marked", "")
		minion := master.Minion("web1", setting+rig.Roots+"schedule: {apply: {function: state.apply, seconds: 1}}\n")
		site.Eventually("the schedule runs", func() bool { return site.Read("marked") == "alone\n" })
		minion.Kill()
	}
	if keys := master.OK("salt-key"); strings.Contains(keys, "web1") {
		t.Errorf("a masterless minion went to a master:\n%s", keys)
	}
}
