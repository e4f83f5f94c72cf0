// Package integration tests the built commands as users run them.
package integration

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/tools/txtar"

	"natron/integration/rig"
)

var record = flag.Bool("record", false, "rewrite the cases' want/ files from what the commands in $SALT_BIN print")

const commandTimeout = 90 * time.Second

// machine is held by a case that may change the accounts, packages or settings that others read.
var machine sync.Mutex

func TestMain(m *testing.M) { rig.Main(m) }

// TestCases runs testdata/cases, whose README gives the format.
func TestCases(t *testing.T) {
	areas, err := filepath.Glob("testdata/cases/[a-z]*")
	if err != nil || len(areas) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, area := range areas {
		t.Run(filepath.Base(area), func(t *testing.T) {
			testscript.Run(t, testscript.Params{Dir: area, Setup: setUpCase, Cmds: map[string]func(*testscript.TestScript, bool, []string){
				"same":  func(ts *testscript.TestScript, _ bool, words []string) { same(ts, area, words) },
				"fleet": startFleet,
			}})
		})
	}
}

// setUpCase expands $WORK in the case's files and configures a masterless minion named web1.
func setUpCase(env *testscript.Env) error {
	t, _ := env.T().(testing.TB)
	env.Values[testKey{}] = t
	if needsRoot(t.Name()) {
		rig.NeedsRoot(t)
		machine.Lock()
		t.Cleanup(machine.Unlock)
	}
	work := env.WorkDir
	root, err := os.MkdirTemp("", "r") // short, for the sake of Salt's sockets
	if err != nil {
		return err
	}
	env.Defer(func() { os.RemoveAll(root) })
	bin := rig.Bin()
	if *record {
		bin = os.Getenv("SALT_BIN")
	}
	env.Vars = append(env.Vars, "ROOT="+root, "HOME="+root, "LANG=C.UTF-8", "SALT_CONFIG_DIR="+work+"/etc", "PATH="+bin+":"+env.Getenv("PATH"))
	err = filepath.WalkDir(work, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(path, work+"/want/") {
			return err
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return writeFile(path, strings.ReplaceAll(string(data), "$WORK", work))
	})
	return errors.Join(err, writeFile(work+"/etc/minion", "id: web1\nfile_client: local\nmaster: 127.0.0.1\nroot_dir: "+root+"\n"+roots(work)))
}

// needsRoot reports whether testdata/cases/ROOT lists a case or its area.
func needsRoot(test string) bool {
	listed, _ := os.ReadFile("testdata/cases/ROOT")
	return slices.ContainsFunc(strings.Fields(string(listed)), func(prefix string) bool { return strings.HasPrefix(test, "TestCases/"+prefix) })
}

func roots(work string) string { return strings.ReplaceAll(rig.Roots, "$SITE", work) }

func writeFile(path, text string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
}

// caseCommand prepares a program to run in the case's folder and environment.
func caseCommand(ctx context.Context, ts *testscript.TestScript, words ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "env", words...)
	command.Dir, command.WaitDelay = ts.MkAbs("."), 2*time.Second
	for _, name := range []string{"WORK", "ROOT", "LANG", "HOME", "PATH", "SALT_CONFIG_DIR"} {
		command.Env = append(command.Env, name+"="+ts.Getenv(name))
	}
	return command
}

// same implements "same NAME COMMAND...": standard output and exit status must equal want/NAME.
func same(ts *testscript.TestScript, area string, words []string) {
	if len(words) < 2 {
		ts.Fatalf("usage: same NAME COMMAND...")
	}
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	var stdout bytes.Buffer
	command := caseCommand(ctx, ts, words[1:]...)
	command.Stdout, command.Stderr = io.MultiWriter(&stdout, ts.Stdout()), ts.Stderr()
	if err := command.Run(); ctx.Err() != nil || command.ProcessState == nil {
		ts.Fatalf("did not finish: %v", err)
	}
	paths := strings.NewReplacer(ts.Getenv("WORK"), "$WORK", ts.Getenv("ROOT"), "$ROOT")
	got := fmt.Sprintf("%s[exit %d]\n", normalize(paths.Replace(stdout.String())), command.ProcessState.ExitCode())
	name := "want/" + words[0]
	if *record {
		ts.Check(store(filepath.Join(area, ts.Name()+".txtar"), name, got))
	} else if want := ts.ReadFile(name); got != want {
		ts.Fatalf("%s", diff.Diff(name, []byte(want), "got", []byte(got)))
	}
}

// store puts one file into a case's archive.
func store(path, name, text string) error {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		return err
	}
	archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return f.Name == name })
	archive.Files = append(archive.Files, txtar.File{Name: name, Data: []byte(text)})
	return os.WriteFile(path, txtar.Format(archive), 0o644)
}

// startFleet implements "fleet ID... proxy:ID...". Each minion's config folder is etc/ID.
func startFleet(ts *testscript.TestScript, _ bool, members []string) {
	work, root := ts.Getenv("WORK"), ts.Getenv("ROOT")
	t, _ := ts.Value(testKey{}).(testing.TB)
	port := rig.FreePort(t)
	ts.Check(writeFile(work+"/etc/master", fmt.Sprintf(
		"root_dir: %s/master\ninterface: 127.0.0.1\nret_port: %d\npublish_port: %d\nauto_accept: true\nworker_threads: 3\n%s",
		root, port, rig.FreePort(t), roots(work))))
	startDaemon(ts, "salt-master")
	var ids []string
	for _, member := range members {
		id, isProxy := strings.CutPrefix(member, "proxy:")
		ids = append(ids, id)
		dir := work + "/etc/" + id
		config := fmt.Sprintf("root_dir: %s/%s\nmaster: 127.0.0.1\nmaster_port: %d\nacceptance_wait_time: 1\n", root, id, port)
		if isProxy {
			ts.Check(writeFile(dir+"/proxy", config))
			startDaemon(ts, "salt-proxy", "-c", dir, "--proxyid", id)
		} else {
			ts.Check(writeFile(dir+"/minion", config+"id: "+id+"\n"))
			startDaemon(ts, "salt-minion", "-c", dir)
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		out, err := caseCommand(ctx, ts, "salt", "-t", "2", "--out=txt", "-L", strings.Join(ids, ","), "test.ping").Output()
		if err == nil && strings.Count(string(out), ": True") == len(ids) {
			return
		}
	}
	ts.Fatalf("the fleet did not come up")
}

type testKey struct{}

// startDaemon starts a program in a process group of its own, which ends with the case.
func startDaemon(ts *testscript.TestScript, words ...string) {
	command := caseCommand(context.Background(), ts, words...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	ts.Check(command.Start())
	ts.Defer(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_ = command.Wait() // the signal shows as an error
	})
}
