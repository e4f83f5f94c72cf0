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

// commit writes files, given as names and texts, to a branch of a repository. It returns the commit's id.
func (s site) commit(repository, branch string, files ...string) string {
	s.T.Helper()
	s.Shell(fmt.Sprintf("[ -d %[1]s/.git ] || git init -q -b %[2]s %[1]s; cd %[1]s; git checkout -q %[2]s || git checkout -q -b %[2]s", repository, branch))
	for i := 0; i < len(files); i += 2 {
		s.Write(repository+"/"+files[i], files[i+1])
	}
	return strings.TrimSpace(s.Shell("cd " + repository + "; git add -A; git -c user.name=a -c user.email=a@example.test commit -qm change; git rev-parse HEAD"))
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
