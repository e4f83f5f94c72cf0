package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"natron/integration/rig"
)

// A reader takes a moment between commands, which these functions stand in for.
const readersMachine = `mount -t proc proc /proc
for folder in /etc/salt /srv /run /root /var/lib/natron; do mkdir -p $folder; mount -t tmpfs own $folder; done
touch /etc/motd /run/motd; mount --bind /run/motd /etc/motd; ip link set lo up; cd /root
patiently() { for try in $(seq 300); do command "$@" && return; sleep 0.1; done; return 1; }
salt() { patiently salt "$@"; }
salt-key() { patiently salt-key "$@"; }
set -x
`

// TestManual follows the pages in turn on a machine of their own. It saves each block that starts
// with a file's name, types each sh block, and compares what a console block prints.
func TestManual(t *testing.T) {
	t.Parallel()
	rig.NeedsRoot(t)
	script := readersMachine
	for _, name := range []string{"getting-started", "operating", "automation", "lint", "pillar"} {
		page, err := os.ReadFile("../docs/" + name + ".md")
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
			script += follow(block[1], block[2])
		}
	}
	command := exec.Command("unshare", "--mount", "--propagation=unchanged", "--net", "--pid", "--fork", "bash", "-ec", script+"cat /etc/motd")
	command.Env = append(os.Environ(), "PATH="+rig.Bin()+":"+os.Getenv("PATH"))
	if text, err := command.CombinedOutput(); err != nil || !strings.HasSuffix(string(text), "Welcome to web1\n") {
		t.Errorf("%v:\n%s", err, text[max(0, len(text)-4000):])
	}
}

// follow returns the shell's commands for one block of a page.
func follow(kind, text string) string {
	first, rest, _ := strings.Cut(text, "\n")
	switch path, isFile := strings.CutPrefix(first, "# /"); {
	case isFile:
		return fmt.Sprintf("install -D -m 644 /dev/stdin /%s <<'END'\n%sEND\n", path, text)
	case kind == "sh":
		return strings.ReplaceAll(text, "JID", "$(natron job --function state.apply | awk 'END {print $1}')")
	case kind == "console":
		return fmt.Sprintf("diff - <(set +x; %s 2>&1) <<'END'\n%sEND\n", strings.TrimPrefix(first, "$ "), rest)
	}
	return ""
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
