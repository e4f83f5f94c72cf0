package rig

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
)

// Shell runs a script in the site's folder, and fails the test if it fails.
func (s *Site) Shell(script string) string {
	s.T.Helper()
	command := exec.Command("sh", "-ec", strings.ReplaceAll(script, "$SITE", s.Dir))
	command.Dir = s.Dir
	text, err := command.CombinedOutput()
	if err != nil {
		s.T.Fatalf("%s: %v: %s", script, err, text)
	}
	return string(text)
}

// SSHD starts OpenSSH's server on loopback, and returns its port. Any user may log in with the site's
// file "key". Settings win over the usual ones.
func (s *Site) SSHD(settings string) int {
	s.T.Helper()
	NeedsRoot(s.T)
	NeedsProgram(s.T, "/usr/sbin/sshd")
	port := FreePort(s.T)
	s.Check(os.Chmod(s.Dir, 0o755))
	s.Shell("mkdir -p /run/sshd home; for name in key host_key; do [ -e $name ] || ssh-keygen -q -t ed25519 -N '' -f $name; done")
	name := fmt.Sprint("sshd-", port)
	s.Write(name, fmt.Sprintf("%s\nListenAddress 127.0.0.1:%d\nHostKey $SITE/host_key\nAuthorizedKeysFile $SITE/key.pub\nStrictModes no\n"+
		"PidFile none\nMaxStartups 500\nSetEnv HOME=$SITE/home\nSubsystem sftp internal-sftp\n", settings, port))
	server := exec.Command("/usr/sbin/sshd", "-D", "-f", s.Path(name))
	s.Check(server.Start())
	s.T.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait() // the signal shows as an error
	})
	s.Eventually("sshd listens", func() bool {
		conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
		return err == nil && conn.Close() == nil
	})
	return port
}
