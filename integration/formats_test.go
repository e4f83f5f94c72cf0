package integration

import (
	"path/filepath"
	"strings"
	"testing"

	"natron/integration/rig"
)

// Each archive in testdata/formats holds what one version of the formats stored: the folders of a master
// and of the minion web1, and a backup. The minion's journal has a return that the master lacks.
func TestEarlierFormatsOpen(t *testing.T) {
	t.Parallel()
	archives, _ := filepath.Glob("testdata/formats/*.tar.gz")
	if archives == nil {
		t.Fatal("there are no archives")
	}
	const settings = "keep_jobs_seconds: 0\nauto_accept: false\n"
	for _, archive := range archives {
		site := rig.NewSite(t)
		archive, _ = filepath.Abs(archive)
		site.Shell("tar -x --no-same-owner -f '" + archive + "'")

		master := site.Master("master", settings)
		master.AwaitReady()
		holdsKeysAndJobs(master)
		site.Expect(master.Run("salt", "-G", "role:shop", "--preview-target"), 0, "web1")
		site.Expect(master.Run("salt-run", "mine.get", "*", "word"), 0, "mined")

		master.Minion("web1", "")
		master.AwaitUp("web1")
		site.Expect(master.Run("salt", "web1", "schedule.list"), 0, "nightly")
		site.Eventually("the journalled return arrives", func() bool {
			return strings.Count(master.OK("salt-run", "jobs.last_run", "function=cmd.run"), "journalled") == 2 // the command, and its output
		})

		restored := site.Master("restored", settings)
		restored.AwaitReady()
		restored.OK("natron", "restore", site.Path("natron.backup"))
		holdsKeysAndJobs(restored)
	}
}

func holdsKeysAndJobs(master *rig.Master) {
	master.T.Helper()
	master.Expect(master.Run("salt-key", "-l", "accepted"), 0, "web1")
	master.Expect(master.Run("salt-run", "jobs.last_run", "function=test.echo"), 0, "stored café", "Result")
	first := strings.Fields(master.OK("natron", "job", "--function=cmd.run"))[6]
	if lines := strings.Count(master.OK("natron", "job", first, "--watch"), "large\n"); lines != 200_000 {
		master.T.Errorf("the large return has %d of its 200,000 lines", lines)
	}
}
