package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// Site is a folder with a state tree in salt/, pillar in pillar/ and a folder for each daemon.
type Site struct {
	T   testing.TB
	Dir string
	Bin string // the commands: Natron's, or Salt's to compare with
	// Stdin, if set, is what the commands that RunIn runs read.
	Stdin io.Reader
}

// NewSite returns an empty site that is removed with the test.
func NewSite(t testing.TB) *Site {
	t.Helper()
	dir, err := os.MkdirTemp(os.Getenv("NATRON_SITE_DIR"), "s") // short, for the sake of Salt's sockets
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return &Site{T: t, Dir: dir, Bin: Bin()}
}

// Path returns a path in the site.
func (s *Site) Path(parts ...string) string { return filepath.Join(s.Dir, filepath.Join(parts...)) }

// Write makes a file of the site. $SITE in its text stands for the site's folder.
func (s *Site) Write(name, text string) {
	s.T.Helper()
	s.Check(os.MkdirAll(filepath.Dir(s.Path(name)), 0o755))
	s.Check(os.WriteFile(s.Path(name), []byte(strings.ReplaceAll(text, "$SITE", s.Dir)), 0o644))
}

// Read returns a file of the site, or "" if there is none.
func (s *Site) Read(name string) string {
	text, _ := os.ReadFile(s.Path(name))
	return string(text)
}

// Check fails the test on an error.
func (s *Site) Check(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

// Roots is the settings that serve the site's trees.
const Roots = "file_roots: {base: [$SITE/salt]}\npillar_roots: {base: [$SITE/pillar]}\n"

// Master is a master's daemon, and the way to run commands beside it.
type Master struct {
	*Daemon
	Port int
}

// Master starts a master with auto_accept, and with further settings that win over the usual ones.
func (s *Site) Master(name, settings string) *Master {
	s.T.Helper()
	port := FreePort(s.T)
	s.Write(name+"/master", fmt.Sprintf("root_dir: $SITE/%s\ninterface: 127.0.0.1\nret_port: %d\npublish_port: %d\nauto_accept: true\n%s",
		name, port, FreePort(s.T), Roots))
	s.Write(name+"/master.d/test.conf", settings)
	return &Master{Daemon: s.Daemon(name, "salt-master"), Port: port}
}

// MinionConfig writes the configuration of a minion in the folder name, without starting it.
func (m *Master) MinionConfig(name, id, settings string) {
	m.Write(name+"/minion", fmt.Sprintf("id: %s\nroot_dir: $SITE/%s\nmaster: 127.0.0.1\nmaster_port: %d\nacceptance_wait_time: 1\nenable_fqdns_grains: false\n", id, name, m.Port))
	m.Write(name+"/minion.d/test.conf", settings)
}

// Minion starts a minion of this master. It does not wait for it.
func (m *Master) Minion(id, settings string) *Daemon {
	m.T.Helper()
	m.MinionConfig(id, id, settings)
	return m.Site.Daemon(id, "salt-minion")
}

// Fleet starts minions, and waits until all answer.
func (m *Master) Fleet(ids ...string) map[string]*Daemon {
	m.T.Helper()
	daemons := map[string]*Daemon{}
	for _, id := range ids {
		daemons[id] = m.Minion(id, "")
	}
	m.AwaitUp(ids...)
	return daemons
}

// AwaitUp waits until the minions answer a ping.
func (m *Master) AwaitUp(ids ...string) {
	m.T.Helper()
	m.Eventually("the minions answer", func() bool {
		ping := m.Run("salt", "-t", "2", "--out=txt", "-L", strings.Join(ids, ","), "test.ping")
		return ping.Status == 0 && strings.Count(ping.Stdout, ": True") == len(ids)
	})
}

// Async publishes a job, and returns its id.
func (m *Master) Async(words ...string) string {
	m.T.Helper()
	return regexp.MustCompile(`\d{20}`).FindString(m.OK(append([]string{"salt", "--async"}, words...)...))
}

// Statuses returns a job's status on each minion, as "a=running b=failed".
func (m *Master) Statuses(jid string) string {
	var standings map[string]struct{ Status string }
	_ = json.Unmarshal([]byte(m.Run("natron", "job", jid, "--out=json").Stdout), &standings) // a failure gives ""
	var pairs []string
	for _, id := range slices.Sorted(maps.Keys(standings)) {
		pairs = append(pairs, id+"="+standings[id].Status)
	}
	return strings.Join(pairs, " ")
}

// AwaitStatuses waits until Statuses gives want.
func (m *Master) AwaitStatuses(jid, want string) {
	m.T.Helper()
	got := ""
	defer func() {
		if got != want {
			m.T.Logf("the job stands at %q", got)
		}
	}()
	m.Eventually("the job stands at "+want, func() bool {
		got = m.Statuses(jid)
		return got == want
	})
}

// Eventually fails the test unless done comes true within a generous time.
func (s *Site) Eventually(what string, done func() bool) {
	s.T.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.T.Fatalf("it never came true that %s", what)
		}
	}
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Command prepares one of the commands, with the configuration in the site's folder config.
func (s *Site) Command(ctx context.Context, config string, words ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, filepath.Join(s.Bin, words[0]), words[1:]...)
	command.Dir, command.WaitDelay = s.Dir, 2*time.Second
	command.Env = append(os.Environ(), "SALT_CONFIG_DIR="+s.Path(config), "LANG=C.UTF-8")
	return command
}

// RunIn runs a command to its end.
func (s *Site) RunIn(config string, words ...string) Result {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := s.Command(ctx, config, words...)
	command.Stdin, command.Stdout, command.Stderr = s.Stdin, &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		return Result{Stderr: err.Error(), Status: -1}
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Status: command.ProcessState.ExitCode()}
}

// Expect fails the test unless a command ended with a status and printed each of some texts.
func (s *Site) Expect(result Result, status int, texts ...string) {
	s.T.Helper()
	printed := result.Stdout + result.Stderr
	if result.Status != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(printed, text) }) {
		s.T.Fatalf("wanted status %d and %q, got status %d and:\n%.4000s", status, texts, result.Status, printed)
	}
}

// FreePort returns a port that nothing listens on, from below the range that outgoing connections
// use, so that it is still free when a daemon restarts.
func FreePort(t testing.TB) int {
	t.Helper()
	for range 1000 {
		port := 10000 + (os.Getpid()*131+int(portsGiven.Add(1)))%22000
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			listener.Close()
			return port
		}
	}
	t.Fatal("no port is free")
	return 0
}

var portsGiven atomic.Int32

// AwaitReady waits until the master takes commands.
func (m *Master) AwaitReady() {
	m.T.Helper()
	m.Eventually("the master runs", func() bool { return m.Run("salt-key").Status == 0 })
}
