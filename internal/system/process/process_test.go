package process

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"natron/internal/config"
	"natron/internal/job"
)

func newEnv() *job.Env {
	return &job.Env{Config: config.New(nil), Job: &job.Store{}, Process: &job.Store{}}
}

func shell(script string) []string { return []string{"sh", "-c", script} }

// await waits for a file that a command is to make.
func await(t *testing.T, path string) {
	for _, err := os.Stat(path); err != nil; _, err = os.Stat(path) {
		time.Sleep(5 * time.Millisecond)
		if deadline, ok := t.Deadline(); ok && time.Until(deadline) < time.Second {
			t.Fatalf("%s never appeared", path)
		}
	}
}

func TestSettingsReachOnlyTheCommand(t *testing.T) {
	env := newEnv()
	Setenv(env, "FROM_JOB", new("job"), false)
	cmd := Command{Argv: shell("umask; pwd; echo $FROM_JOB $OWN; cat"), Dir: "/usr", Umask: new(fs.FileMode(0o27)), Env: []string{"OWN=own"}, Stdin: strings.NewReader("in")}
	if got, err := cmd.Output(t.Context(), env); err != nil || got != "0027\n/usr\njob own\nin" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, leaked := Getenv(newEnv(), "FROM_JOB"); leaked {
		t.Error("another job sees the variable")
	}
}

func TestAnotherUserGetsOnlyItsOwnGroups(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	cmd := Command{Argv: shell(`test "$(id -G)" = "$(id -G nobody)" && echo $USER`), User: "nobody"}
	if got, err := cmd.Output(t.Context(), newEnv()); err != nil || got != "nobody\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestADaemonNeitherHangsTheJobNorDies(t *testing.T) {
	dir := t.TempDir()
	cmd := Command{Dir: dir, Argv: shell("(until test -e go; do sleep .01; done; echo late && touch done) & echo early")}
	if got, err := cmd.Output(t.Context(), newEnv()); err != nil || got != "early\n" {
		t.Errorf("got %q, %v", got, err)
	}
	if err := os.WriteFile(dir+"/go", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	await(t, dir+"/done")
}

func TestATimeoutEndsTheChildrenToo(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mkfifo(dir+"/pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	closed := make(chan error)
	go func() { _, err := os.ReadFile(dir + "/pipe"); closed <- err }() // ends when the child does
	result, err := Command{Dir: dir, Argv: shell("sleep 1000 > pipe & wait"), Timeout: time.Second}.Run(t.Context(), newEnv())
	if err = errors.Join(err, <-closed); err != nil || !result.TimedOut {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestASurvivorOutlivesAKill(t *testing.T) {
	dir := t.TempDir()
	ctx, kill := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := Command{Dir: dir, Survive: true, Argv: shell("touch started; until test -e go; do sleep .01; done; echo late && touch done")}.Run(ctx, newEnv())
		ended <- err
	}()
	await(t, dir+"/started")
	kill()
	if err := <-ended; !errors.Is(err, context.Canceled) || os.WriteFile(dir+"/go", nil, 0o600) != nil {
		t.Fatalf("got %v", err)
	}
	await(t, dir+"/done")
}

func TestSplitUndoesQuote(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.String()).Draw(t, "words")
		line := ""
		for _, word := range words {
			line += " " + Quote(word)
		}
		if got, err := Split(line); err != nil || !slices.Equal(got, words) {
			t.Fatalf("Split(%q) = %q, %v", line, got, err)
		}
	})
}
