package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"golang.org/x/sys/unix"

	"natron/internal/job"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func expectText(t *testing.T, path, want string) {
	t.Helper()
	if got, err := ReadText(path); got != want {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, want)
	}
}

func TestSystemFoldersAreRefusedHoweverSpelt(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Symlink("/", dir+"/top"))
	for _, path := range []string{"", "/", "//", "/etc/", "/srv//..", "/usr/bin/../../var", dir + "/top/etc", dir + "/top/."} {
		if CheckRemovable(path) == nil {
			t.Errorf("%q could be removed", path)
		}
	}
	if CheckCleanable(dir+"/top") == nil {
		t.Error("/ could be emptied through a link")
	}
	must(t, CheckRemovable(dir+"/top"))
}

func TestAFailedWriteLeavesOnlyTheOldFile(t *testing.T) {
	dir, env := t.TempDir(), &job.Env{Job: &job.Store{}}
	must(t, WriteText(env, dir+"/f", "old", Perms{}), env.Job.Close())
	if Write(env, dir+"/f", io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF)), Perms{}) == nil {
		t.Error("the write succeeded")
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
	expectText(t, dir+"/f", "old")
}

func TestMountPoints(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	dir := os.Getenv("MOUNT_TEST_DIR")
	if dir == "" { // run again, with mounts that nothing else can see
		cmd := exec.Command(os.Args[0], "-test.run=^TestMountPoints$")
		cmd.Env, cmd.SysProcAttr = append(os.Environ(), "MOUNT_TEST_DIR="+t.TempDir()), &unix.SysProcAttr{Unshareflags: unix.CLONE_NEWNS}
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	must(t, os.Mkdir(dir+"/a b", 0o700), os.WriteFile(dir+"/a b/f", nil, 0o600), os.WriteFile(dir+"/outer", []byte("a longer text"), 0o600))
	must(t, unix.Mount(dir+"/outer", dir+"/a b/f", "", unix.MS_BIND, ""))
	must(t, WriteText(&job.Env{Job: &job.Store{}}, dir+"/a b/f", "new", Perms{}))
	expectText(t, dir+"/outer", "new")
	if CheckRemovable(dir+"/a b") == nil {
		t.Error("a folder with a mount in it could be removed")
	}
}

func TestRemoveAllFinishesBesideAnotherRemoval(t *testing.T) {
	tree := t.TempDir() + "/tree"
	for range 10 {
		for n := range 100 {
			must(t, os.MkdirAll(fmt.Sprint(tree, "/", n, "/inner"), 0o755))
		}
		var both sync.WaitGroup
		for range 2 {
			both.Go(func() {
				if err := RemoveAll(tree); err != nil || Exists(tree) {
					t.Errorf("the tree is still there: %v", err)
				}
			})
		}
		both.Wait()
	}
}
