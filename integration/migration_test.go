package integration

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"natron/integration/rig"
)

func TestDoctorSaysWhyAMinionHasNoMaster(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Write("salt/top.sls", "base: {'*': [odd]}")
	site.Write("salt/odd.sls", "bucket:\n  boto_s3.object_present: []\n")
	master := site.Master("master", "auto_accept: false\nkeep_job_seconds: 5\n")
	master.AwaitReady()
	site.Expect(master.Run("natron", "doctor"), 1, "did you mean 'keep_jobs_seconds'?", "the master is running", "odd.sls:", "boto_s3")
	for settings, want := range map[string]string{
		"": "accept it with salt-key -a",
		fmt.Sprint("master_port: ", rig.FreePort(t)): "Nothing listens on that port",
		"master_finger: 'aa:bb'":                     "Another master answers",
		"master: no..name":                           "does not resolve",
		"sudo_user: salt":                            "does not support 'sudo_user'",
	} {
		master.MinionConfig("web1", "web1", settings)
		site.Expect(site.RunIn("web1", "natron", "doctor"), 1, want)
	}
	master.MinionConfig("web1", "web1", "")
	master.OK("salt-key", "-y", "-A")
	site.Expect(site.RunIn("web1", "natron", "doctor"), 0, "accepts this minion")
	master.MinionConfig("web1", "web1", "disable_modules: [cmd]")
	site.Expect(site.RunIn("web1", "salt-minion"), 1, "test.conf:1: Natron does not support 'disable_modules'")
}

func TestMigrationStatesCompile(t *testing.T) {
	t.Parallel()
	tree, err := filepath.Abs("../deploy/migrate")
	site := rig.NewSite(t)
	site.Check(errors.Join(err, os.CopyFS(site.Path("salt"), os.DirFS(tree))))
	site.Write("salt/natron/natron-amd64.deb", "")
	site.Expect(site.RunIn("none", "natron", "lint", "--strict", "salt", "natron.minion", "--id=web1", "--pillar={natron: {port: 4516, finger: 'aa:bb'}}",
		"--grains={os_family: Debian, osarch: amd64}"), 0)
}

func TestDaemonThatCannotStartSaysSo(t *testing.T) {
	t.Parallel()
	master := rig.NewSite(t).Master("master", "")
	master.AwaitReady()
	master.Eventually("a second master is refused", func() bool { // on a busy machine, one may take too long to fail
		second := master.Run("salt-master", "--daemon")
		return second.Status == 1 && strings.Contains(second.Stderr, "another master")
	})
}
