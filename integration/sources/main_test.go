// Package sources tests gitfs, git pillar, GPG, sdb and Vault through the commands, against the real programs.
package sources

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"

	"natron/integration/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

type site struct{ *rig.Site }

func newSite(t *testing.T, programs ...string) site {
	t.Helper()
	for _, program := range programs {
		rig.NeedsProgram(t, program)
	}
	return site{rig.NewSite(t)}
}

func (s site) shell(script string) string {
	s.T.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = s.Dir
	output, err := command.CombinedOutput()
	if err != nil {
		s.T.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// commit writes files, given as names and texts, to a branch of a repository. It returns the commit's id.
func (s site) commit(repository, branch string, files ...string) string {
	s.T.Helper()
	s.shell(fmt.Sprintf("[ -d %[1]s/.git ] || git init -q -b %[2]s %[1]s; cd %[1]s; git checkout -q %[2]s || git checkout -q -b %[2]s", repository, branch))
	for i := 0; i < len(files); i += 2 {
		s.Write(repository+"/"+files[i], files[i+1])
	}
	return s.shell("cd " + repository + "; git add -A; git -c user.name=a -c user.email=a@example.test commit -qm change; git rev-parse HEAD")
}

// local configures a masterless minion.
func (s site) local(settings string) {
	s.Write("local/minion", "id: web1\nfile_client: local\nroot_dir: $SITE/local\n"+rig.Roots+settings)
}

func (s site) call(words ...string) rig.Result {
	return s.RunIn("local", append([]string{"salt-call", "--out=json", "--out-indent=-1"}, words...)...)
}

func (s site) lacks(text string, unwanted ...string) {
	s.T.Helper()
	for _, word := range unwanted {
		if strings.Contains(text, word) {
			s.T.Fatalf("%q is in:\n%s", word, text)
		}
	}
}

// serve runs a server until the test ends, and waits for its port.
func (s site) serve(port int, words ...string) {
	s.T.Helper()
	server := exec.Command(words[0], words[1:]...)
	s.Check(server.Start())
	s.T.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	s.Eventually(words[0]+" listens", func() bool {
		connection, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
		return err == nil && connection.Close() == nil
	})
}

// sshd starts a server at which root may log in with the site's files plain.key and locked.key.
func (s site) sshd() (port int) {
	s.T.Helper()
	rig.NeedsRoot(s.T)
	rig.NeedsProgram(s.T, "sshd")
	port = rig.FreePort(s.T)
	s.shell(fmt.Sprintf(`mkdir -p /run/sshd; key() { ssh-keygen -q -a 1 -t ed25519 -f $1.key -N "$2"; }; key host ''; key plain ''; key locked 'open sesame'
		cat plain.key.pub locked.key.pub > authorized; echo "[127.0.0.1]:%d $(cat host.key.pub)" > known_hosts`, port))
	s.Write("sshd", fmt.Sprintf("ListenAddress 127.0.0.1:%d\nHostKey $SITE/host.key\nPidFile none\nUsePAM no\nStrictModes no\nAuthorizedKeysFile $SITE/authorized\n", port))
	s.serve(port, "/usr/sbin/sshd", "-D", "-f", s.Path("sshd"))
	return port
}
