package ssh

import (
	"fmt"
	"strings"
	"testing"

	"natron/integration/rig"
)

func TestPasswordsAndKeyDeploy(t *testing.T) {
	l := newLab(t, "AuthorizedKeysFile .ssh/authorized_keys\nSetEnv LAB=1")
	l.user("ana", "")
	l.roster("web1: {user: ana, priv: null}")
	l.pingFails("login was refused", "Permission denied")
	l.Expect(l.ssh("--passwd=wrong", "web1", "test.ping"), 1, "login was refused")
	l.Expect(l.ssh("--passwd=open sesame", "web1", "cmd.run", "echo $(id -un) $(pwd)", "python_shell=True"), 0, "ana /home/ana")
	l.Shell("su ana -c 'mkdir ~/.ssh; printf \"# no newline\" > ~/.ssh/authorized_keys'")
	l.pings("--passwd=open sesame", "--key-deploy")
	l.pings("--key-deploy")
	l.pings()
	if keys := l.Shell("cat /home/ana/.ssh/authorized_keys"); strings.Count(keys, "\nssh-rsa ") != 1 {
		t.Errorf("authorized_keys holds %q", keys)
	}
}

func TestPassphraseAndAgent(t *testing.T) {
	l := newLab(t, "")
	l.Shell("cp key locked; ssh-keygen -q -p -a 1 -N hush -f locked")
	l.roster("web1: {priv: $SITE/locked}")
	l.pingFails("login was refused")
	l.pings("--priv-passwd=hush")
	l.roster("web1: {priv: agent-forwarding}")
	l.pingFails("login was refused")
	l.Shell("ssh-agent sh -c 'ssh-add key && " + rig.Bin() + "/salt-ssh -c etc web1 test.ping'")
}

func TestSudo(t *testing.T) {
	l := newLab(t, "")
	l.user("ben", "ALL=(ALL) NOPASSWD: ALL")
	l.user("cy", "ALL=(ALL) ALL")
	l.roster(`free: {user: ben, sudo: true}
other: {user: ben, sudo: true, sudo_user: cy}
asked: {user: cy, sudo: true, passwd: open sesame}
spared: {user: ben, sudo: true, passwd: open sesame}
web1: {user: cy, sudo: true}
wrong: {user: cy, sudo: true, passwd: wrong}`)
	result := l.ssh("--out=txt", "*", "cmd.run", "id -un")
	l.Expect(result, 1, "free: root", "other: cy", "asked: root", "spared: root",
		"web1: ERROR: sudo failed", "a password is required", "wrong: ERROR: sudo failed", "incorrect password")
	if strings.Contains(result.Stdout+result.Stderr, "sesame") {
		t.Errorf("the password shows: %v", result)
	}
}

func TestOperatorWhoIsNotRoot(t *testing.T) {
	l := newLab(t, "")
	l.user("dee", "")
	l.Write("project/Saltfile", "salt-ssh:\n  config_dir: .\n  ssh_max_procs: 2\n  output: txt\n  ssh_log_file: ./log\n")
	l.Write("project/master", "file_roots: {base: [.]}\n")
	l.Write("project/note", "served")
	l.Write("project/roster", "web1: inner\nweb2: outer")
	l.Write("config", fmt.Sprintf("Host inner\n ProxyJump jump\n User fay\nHost jump\n User root\nHost *\n HostName 127.0.0.1\n Port %d\n IdentityFile ~/.ssh/key\n", l.port))
	l.Shell("mkdir /home/dee/.ssh; cp config key known_hosts /home/dee/.ssh; chown -R dee /home/dee project")
	l.user("fay", "")
	run := "su dee -c 'cd project; " + rig.Bin() + "/salt-ssh web* %s'"
	l.Expect(rig.Result{Stdout: l.Shell(fmt.Sprintf(run, "cmd.run whoami"))}, 0, "web1: fay", "web2: root")
	l.Expect(rig.Result{Stdout: l.Shell(fmt.Sprintf(run, "cp.get_file_str salt://note"))}, 0, "web1: served")
}

func TestJumpHostDoesNotGetThePassword(t *testing.T) {
	l := newLab(t, "")
	l.user("eve", "")
	l.Write("etc/master.d/ssh.conf", "ssh_config_file: $SITE/config")
	l.roster("web1: {user: eve, passwd: open sesame, priv: null}")
	config := fmt.Sprintf("Host 127.0.0.1\n ProxyJump jump\nHost jump\n HostName 127.0.0.1\n Port %d\n User eve\n UserKnownHostsFile $SITE/known_hosts\n", l.port)
	l.Write("config", config)
	l.pingFails("Permission denied")
	l.Write("config", config+" IdentityFile $SITE/key\n")
	l.pings()
}

func TestBannerAndChattyProfile(t *testing.T) {
	l := newLab(t, "Banner /etc/passwd\nForceCommand printf 'welcome\\n{\"local\": '; echo noise >&2; eval \"$SSH_ORIGINAL_COMMAND\"")
	if result := l.ssh("--out=txt", "web1", "test.ping"); result != (rig.Result{Stdout: "web1: True\n"}) {
		t.Errorf("got %+v", result)
	}
	result := l.ssh("--out=json", "--out-indent=-1", "web1", "-r", "printf 'a\\nb'; echo c >&2; exit 255")
	l.Expect(result, 1, `{"web1": {"retcode": 255, "stderr": "c\n", "stdout": "a\nb"}}`)
}
