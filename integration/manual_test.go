package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"natron/integration/rig"
)

// TestGettingStarted types the page's commands on a machine of their own.
func TestGettingStarted(t *testing.T) {
	t.Parallel()
	rig.NeedsRoot(t)
	page, err := os.ReadFile("../docs/getting-started.md")
	if err != nil {
		t.Fatal(err)
	}
	// A reader takes a moment between commands, which these functions stand in for.
	script := `mount -t proc proc /proc
		for folder in /etc/salt /srv /run /var/lib/natron; do mkdir -p $folder; mount -t tmpfs own $folder; done
		touch /etc/motd /run/motd; mount --bind /run/motd /etc/motd; ip link set lo up
		patiently() { for try in $(seq 300); do command "$@" && return; sleep 0.1; done; return 1; }
		salt() { patiently salt "$@"; }
		salt-key() { patiently salt-key "$@"; }
	`
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(page, -1) {
		script += string(block[1])
	}
	command := exec.Command("unshare", "--mount", "--propagation=unchanged", "--net", "--pid", "--fork", "bash", "-ec", script+"cat /etc/motd")
	command.Env = append(os.Environ(), "PATH="+rig.Bin()+":"+os.Getenv("PATH"))
	if text, err := command.CombinedOutput(); err != nil || !strings.HasSuffix(string(text), "Welcome to web1\n") {
		t.Errorf("%v:\n%s", err, text)
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob("../docs/*.md")
	for _, path := range append(pages, "../README.md") {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range regexp.MustCompile(`\]\(([a-zA-Z.][^)#:]*)[)#]`).FindAllSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), string(link[1]))); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
