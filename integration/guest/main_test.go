// Package guest tests what needs a kernel and an init of its own. Its tests run as root in a small
// Debian under qemu, which has no network device and forgets every write.
package guest

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"natron/integration/contract"
	"natron/integration/rig"
)

// guestMark is on the kernel command line of the guest alone.
const guestMark = "natron.guest=1"

func inGuest() bool {
	line, _ := os.ReadFile("/proc/cmdline")
	return slices.Contains(strings.Fields(string(line)), guestMark)
}

func TestMain(m *testing.M) {
	if inGuest() || !canBoot() {
		os.Exit(m.Run())
	}
	if err := runInGuest(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func needsGuest(t *testing.T) {
	t.Helper()
	if !inGuest() {
		rig.Missing(t, "root on amd64, qemu-system-x86 and mmdebstrap")
	}
}

// sh runs a script that has to succeed, and returns its output.
func sh(t *testing.T, script string) string {
	t.Helper()
	needsGuest(t)
	output, err := exec.Command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// expect runs a script that has to succeed and to print each of some texts.
func expect(t *testing.T, script string, texts ...string) {
	t.Helper()
	output := sh(t, script)
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Fatalf("%s did not print %q:\n%s", script, text, output)
		}
	}
}

// await runs a script until it succeeds.
func await(t *testing.T, script string) {
	t.Helper()
	needsGuest(t)
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(300 * time.Millisecond) {
		output, err := exec.Command("sh", "-ec", script).CombinedOutput()
		if err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%s never succeeded: %s\n%s", script, output, sh(t, "journalctl -n 40 --no-pager"))
		}
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	needsGuest(t)
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}

// check holds rows to the contract, with the probe that they share.
func check(t *testing.T, probe string, rows ...contract.Row) {
	needsGuest(t)
	for i := range rows {
		rows[i].Probe = probe
	}
	contract.Check(t, rows)
}

// installed puts the packages on the guest, as the manual says.
func installed(t *testing.T) {
	t.Helper()
	sh(t, `test -e /usr/bin/salt-call && exit
		dpkg -i /payload/natron-1.0.0.deb /payload/natron-salt-1.0.0.deb
		mkdir -p /srv/salt
		printf 'master: 127.0.0.1\nacceptance_wait_time: 1\n' >/etc/salt/minion.d/test.conf`)
}

// apply runs an SLS with salt-call, and expects texts of its output.
func apply(t *testing.T, sls string, texts ...string) {
	t.Helper()
	installed(t)
	write(t, "/srv/salt/sample.sls", sls)
	expect(t, "salt-call --local state.apply sample", texts...)
}
