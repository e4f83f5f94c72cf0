// Package rig runs the built commands as real processes, for the tests and benchmarks of the whole program.
package rig

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	binVariable     = "NATRON_TEST_BIN"
	sandboxVariable = "NATRON_TEST_SANDBOX"
)

// Main is a TestMain. It builds the commands and, for root, runs the tests in a throwaway copy of the
// machine with only a loopback network, so that they may add users and packages.
func Main(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == crowdArgument {
		log.Fatal(runCrowd(os.Args[2]))
	}
	if os.Getenv(binVariable) != "" {
		os.Exit(m.Run())
	}
	status, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func buildAndRun(m *testing.M) (int, error) {
	top, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return 0, fmt.Errorf("finding the module: %w", err)
	}
	module := strings.TrimSpace(string(top))
	bin, err := os.MkdirTemp("", "natron-bin-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(bin)
	if err := errors.Join(os.Chmod(bin, 0o755), build(module, bin), os.Setenv(binVariable, bin)); err != nil {
		return 0, err
	}
	sandbox := filepath.Join(module, "integration", "sandbox")
	if os.Geteuid() != 0 || os.Getenv(sandboxVariable) == "off" {
		return m.Run(), nil
	} else if text, err := exec.Command(sandbox, "true").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "no throwaway root can be made here: %v: %s", err, text)
		return m.Run(), nil
	}
	inside := exec.Command(sandbox, os.Args...)
	inside.Env = append(os.Environ(), sandboxVariable+"=on", "KEEP="+strings.Join([]string{module, bin, filepath.Dir(os.Args[0]), os.Getenv("KEEP")}, " "))
	inside.Stdout, inside.Stderr = os.Stdout, os.Stderr
	if err := inside.Run(); inside.ProcessState == nil {
		return 0, err
	}
	return inside.ProcessState.ExitCode(), nil
}

func build(module, bin string) error {
	command := exec.Command("make", "-s", "-C", module, "build", "BIN="+bin)
	command.Stdout, command.Stderr = os.Stderr, os.Stderr
	return command.Run()
}

// Bin returns the folder of the commands under test.
func Bin() string { return os.Getenv(binVariable) }

// Raced reports whether the commands have the race detector, whose memory dwarfs their own.
func Raced() bool { return strings.Contains(os.Getenv("GOFLAGS"), "-race") }

// Throwaway reports whether the tests run as root on a machine that they may change.
func Throwaway() bool { return os.Getenv(sandboxVariable) == "on" }

// NeedsRoot skips a test that changes the machine, unless that is a throwaway one. In CI it fails instead.
func NeedsRoot(t testing.TB) {
	t.Helper()
	if !Throwaway() {
		Missing(t, "root, and a kernel that lets root make a throwaway copy of the machine")
	}
}

// NeedsProgram skips a test unless a program is installed. In CI it fails instead.
func NeedsProgram(t testing.TB, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		Missing(t, "the program "+name)
	}
}

// Missing skips a test for lack of something. In CI, where nothing is skipped, it fails the test.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("skipped: this test needs %s", what)
}
