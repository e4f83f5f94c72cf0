package ssh

import (
	"context"
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"

	"natron/integration/rig"
)

func TestNoMatchAndNoConnection(t *testing.T) {
	l := newLab(t, "")
	l.roster("web1: {}\ngone: {port: %d}\nodd: {port: [1, 2]}", rig.FreePort(t))
	l.Expect(l.ssh("db*", "test.ping"), 2, "db*")
	l.Expect(l.ssh("-L", "web1,web9", "test.ping"), 1, "True", "web9", "no such host")
	l.Expect(l.ssh("gone", "test.ping"), 1, "gone", "no connection", "Connection refused")
	l.Expect(l.ssh("odd", "test.ping"), 1, "roster:3", "port")
	l.Expect(l.ssh("-G", "os:Debian", "test.ping"), 64, "by id only")
}

func TestHostKeys(t *testing.T) {
	l := newLab(t, "")
	l.Write("known_hosts", "")
	l.pingFails("host key is unknown or has changed")
	l.pings("-i")
	l.pings()
	l.Write("known_hosts", "* "+l.Read("key.pub"))
	l.pingFails("host key is unknown or has changed", "IDENTIFICATION HAS CHANGED")
	l.pings("-i")
}

func TestUnusableFolders(t *testing.T) {
	l := newLab(t, "")
	t.Cleanup(func() { l.Shell("umount full noexec") })
	l.Shell(`mkdir full noexec; mount -t tmpfs -o size=1m,mode=755 none full; mount -t tmpfs -o noexec,mode=755 none noexec
		mkdir -p open/.natron-0 theirs/.natron-0 linked exposed; chmod 777 open/.natron-0 exposed; chown nobody theirs/.natron-0; ln -s ../home linked/.natron-0`)
	for folder, texts := range map[string][]string{
		"full":    {"could not be uploaded", "No space left"},
		"noexec":  {"mounted noexec", "Permission denied"},
		"open":    {"other users can write"},
		"theirs":  {"belongs to another user"},
		"linked":  {"is a link"},
		"exposed": {"another user can write"},
	} {
		l.roster("web1: {thin_dir: $SITE/%s}", folder)
		l.pingFails(texts...)
	}
	if left := l.Shell("find full noexec exposed -type f"); left != "" {
		t.Errorf("failed uploads are left: %s", left)
	}
}

func TestDamagedProgram(t *testing.T) {
	l := newLab(t, "")
	l.roster("web1: {thin_dir: $SITE/thin, set_path: '$SITE/bin:$PATH'}")
	l.pretend("head", `/usr/bin/head "$@"; echo extra`)
	l.pingFails("SHA-256")
	l.Shell("rm bin/head")
	l.pings()
	l.Shell("truncate -s 100000 thin/.natron-0/natron-*")
	l.pings()
}

func TestOtherCPU(t *testing.T) {
	l := newLab(t, "")
	l.roster("web1: {set_path: '$SITE/bin:$PATH'}")
	l.Write("etc/master.d/cpu.conf", "ssh_binaries: $SITE/builds")
	l.pretend("uname", "echo Linux s390x")
	l.pingFails(l.Path("builds/natron-linux-s390x"))
	l.Shell("mkdir builds; ln -s " + rig.Bin() + "/natron builds/natron-linux-s390x") // only uname says that the CPU differs
	l.pings()
	l.pretend("uname", "echo Plan9 "+runtime.GOARCH)
	l.pingFails("no build of Natron runs on 'Plan9")
}

func TestJobsThatEndBadly(t *testing.T) {
	l := newLab(t, "")
	l.pings()
	// The command's parent is the remote end. Above that are its shell and the session's sshd.
	const cut = `true; p=$PPID; while [ "$(cat /proc/$p/comm | cut -c1-4)" != sshd ]; do p=$(cut -d' ' -f4 /proc/$p/stat); done; kill -9 $p; sleep 20`
	l.Expect(l.ssh("web1", "cmd.shell", "kill -9 $PPID"), 1, "web1", "gave no result", "137")
	l.Expect(l.ssh("web1", "cmd.shell", "kill -ABRT $PPID; sleep 1"), 1, "web1", "gave no result", "SIGABRT")
	l.Expect(l.ssh("web1", "cmd.shell", cut), 1, "web1", "the connection was cut")
	l.Expect(l.ssh("web1", "-r", cut), 1, "web1", "the connection was cut")
	l.Expect(l.ssh("web1", "--timeout=2", "cmd.shell", "kill -STOP $PPID; sleep 4; kill -CONT $PPID"), 1, "web1", "timed out")
}

func TestLongJobOutlastsTheTimeout(t *testing.T) {
	l := newLab(t, "")
	l.pings()
	l.Expect(l.ssh("web1", "--timeout=2", "cmd.shell", "sleep 3; echo done"), 0, "done")
}

func TestInterruptStopsTheJob(t *testing.T) {
	l := newLab(t, "")
	command := l.Command(context.Background(), "etc", "salt-ssh", "web1", "cmd.shell", "echo $$ > "+l.Path("pid")+"; exec sleep 300")
	l.Check(command.Start())
	l.Eventually("the job runs", func() bool { return l.Read("pid") != "" })
	l.Check(command.Process.Signal(os.Interrupt))
	if _ = command.Wait(); command.ProcessState.ExitCode() != 130 {
		t.Errorf("salt-ssh ended with %v", command.ProcessState)
	}
	l.Eventually("the job has ended", func() bool {
		_, err := os.Stat("/proc/" + strings.TrimSpace(l.Read("pid")) + "/cwd")
		return err != nil
	})
}

func TestHostThatRunsSomethingElse(t *testing.T) {
	l := newLab(t, "ForceCommand echo \"$SSH_ORIGINAL_COMMAND\"; echo not today >&2")
	l.pingFails("did not run the command", "not today")
	l.Expect(l.ssh("web1", "-r", "true"), 1, "did not run the command", "not today")
}

func TestHangingHostDelaysNoOther(t *testing.T) {
	l := newLab(t, "")
	l.pings()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	l.Check(err)
	defer silent.Close()
	l.roster("hangs: {port: %d, timeout: 3}\nweb1: {}", silent.Addr().(*net.TCPAddr).Port)
	l.Expect(l.ssh("--out=txt", "*", "test.ping"), 1, "web1: True\nhangs: ERROR", "timed out")
}

func TestTwoHundredHostsAtOnce(t *testing.T) {
	rig.NeedsRoot(t)
	l := &lab{Site: rig.NewSite(t)} // alone, as the load would make others time out
	l.Write("etc/master", "root_dir: $SITE/master\n")
	l.roster("{%% for n in range(1, 201) %%}\nweb{{ n }}: {host: 127.0.0.1, port: %d, priv: $SITE/key}\n{%% endfor %%}", l.SSHD(quickKeys))
	l.pings("--no-host-keys")
	result := l.ssh("--no-host-keys", "--max-procs=200", "--out=txt", "*", "grains.get", "id")
	for n := 1; n <= 200; n++ {
		l.Expect(result, 0, fmt.Sprintf("web%d: web%[1]d\n", n))
	}
}
