package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"natron/integration/rig"
)

func awaitKeys(master *rig.Master, state string, ids ...string) {
	master.T.Helper()
	master.Eventually(fmt.Sprint("the ", state, " keys are ", ids), func() bool {
		listed := master.Run("salt-key", "-l", state, "--out=newline_values_only")
		return listed.Status == 0 && strings.Join(strings.Fields(listed.Stdout), " ") == strings.Join(ids, " ")
	})
}

func TestOnlyAcceptedKeysGetAnything(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Write("salt/motd", "hello")
	master := site.Master("master", "auto_accept: false\n")
	minion := master.Minion("web1", "")
	awaitKeys(master, "unaccepted", "web1")
	fetch := []string{"salt-call", "cp.get_file_str", "salt://motd"}
	site.Expect(minion.Run(fetch...), 1, "has not accepted this minion's key")
	site.Expect(master.Run("salt", "web1", "test.ping"), 2)
	site.Expect(master.Run("salt-key", "-a", "web1"), 1, "Nothing was changed")

	master.OK("salt-key", "-y", "-a", "web1")
	master.AwaitUp("web1")
	site.Expect(minion.Run(fetch...), 0, "hello")

	master.OK("salt-key", "-y", "-d", "web1")
	site.Expect(minion.Run(fetch...), 1, "has not accepted")
	site.Eventually("the daemon is cut off", func() bool { return strings.Count(minion.Log(), "has not accepted") == 2 })
}

func TestKnownIDWithNewKeyIsDenied(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	master := site.Master("master", "")
	master.Fleet("web1")
	master.MinionConfig("impostor", "web1", "")
	site.Expect(site.RunIn("impostor", "salt-call", "test.ping"), 1, "has not accepted")
	awaitKeys(master, "denied", "web1")
	master.AwaitUp("web1")
}

func TestAutosignSeedingAndTheCap(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Write("autosign", "# ours\r\nweb*\r\ndb[0-9]+\r\n")
	site.Write("by-grain/token", "sesame\n")
	master := site.Master("master", "auto_accept: false\nautosign_file: $SITE/autosign\nautosign_grains_dir: $SITE/by-grain\nmax_pending_keys: 1\n")
	master.AwaitReady()
	master.OK("salt-key", "--gen-keys", "seeded")
	site.Write("master/etc/salt/pki/master/minions/seeded", site.Read("seeded.pub"))
	site.Write("seeded/etc/salt/pki/minion/minion.pem", site.Read("seeded.pem"))
	for _, minion := range [][2]string{
		{"web1", ""}, {"db12", ""}, {"seeded", ""}, {"signed", "autosign_grains: [token]\ngrains: {token: sesame}\n"},
		{"stranger", "autosign_grains: [token]\ngrains: {token: guess}\n"}, {"surplus", ""},
	} {
		master.MinionConfig(minion[0], minion[0], minion[1])
		site.RunIn(minion[0], "salt-call", "test.ping")
	}
	awaitKeys(master, "accepted", "db12", "seeded", "signed", "web1")
	awaitKeys(master, "unaccepted", "stranger")
}

func TestMinionPinsItsMaster(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	first, second := site.Master("first", ""), site.Master("second", "")
	minion := first.Fleet("web1")["web1"]
	second.AwaitReady()
	site.Expect(minion.Run("salt-call", "--master", fmt.Sprint("127.0.0.1:", second.Port), "test.ping"), 1, "the master's fingerprint is")

	finger := strings.Fields(first.OK("salt-key", "-f", "master.pub"))[3]
	first.MinionConfig("right", "right", "master_finger: "+finger)
	second.MinionConfig("wrong", "wrong", "master_finger: "+finger)
	site.Expect(site.RunIn("right", "salt-call", "test.ping"), 0)
	site.Expect(site.RunIn("wrong", "salt-call", "test.ping"), 1, "master_finger says")
}

func TestClonedMachinesNeverBothRunAJob(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Write("go", "")
	master := site.Master("master", "")
	original := master.Fleet("web1")["web1"]
	site.Check(os.CopyFS(site.Path("clone/var/lib"), os.DirFS(site.Path("web1/var/lib"))))
	master.MinionConfig("clone", "web1", "")
	clone := site.Daemon("clone", "salt-minion")
	site.Eventually("the clone is turned away", func() bool { return strings.Contains(clone.Log(), "another daemon with the same id") })
	site.Expect(master.Run("salt", "web1", "cmd.run", gated(site, "web1")), 0, "WARNING: two daemons share the key of web1")
	ranOnce(site, "web1")
	original.Kill()
	master.AwaitUp("web1")
}

func TestJobWaitsForAMinionThatWasJustAccepted(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	master := site.Master("master", "auto_accept: false\n")
	minion := master.Minion("web1", "")
	site.Eventually("the key waits", func() bool { return strings.Contains(master.Run("salt-key").Stdout, "web1") })
	minion.Kill()
	master.OK("salt-key", "-y", "-a", "web1")
	jid := master.Async("-t", "60", "web1", "test.ping")
	minion.Start()
	master.AwaitStatuses(jid, "web1=succeeded")
}
