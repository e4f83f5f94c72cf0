package devices

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"natron/integration/rig"
)

const dummy = "proxytype: dummy"

func TestDevicesComeAndGo(t *testing.T) {
	n := newNetwork(rig.NewSite(t), map[string]string{"a": dummy, "b": dummy})
	n.salt(0, call("-G", "dummy_grain_1:one", "test.ping"), "a:", "b:")
	n.salt(1, call("a", "pkg.install", "vim"), "refused on a proxy minion")
	n.salt(1, call("a", "disk.wipe", n.Path("no-disk")), "refused on a proxy minion")
	n.Write("salt/host.sls", "vim: pkg.installed\nfrr: service.running\nbob: user.present\n")
	n.salt(1, call("a", "state.apply", "host", "test=True"), "'pkg.installed' is refused", "'service.running' is refused", "'user.present' is refused")

	n.describe(map[string]string{"a": "proxytype: napalm, driver: vax, host: 127.0.0.1", "c": dummy})
	n.salt(0, call("-L", "control,a", "saltutil.refresh_pillar"))
	n.AwaitUp("c")
	n.Eventually("b has gone", func() bool { return n.Run("salt", "-t", "1", "b", "test.ping").Status != 0 })
	n.salt(1, call("a", "test.ping"), "there is no driver for 'vax'")
}

func TestThousandDevices(t *testing.T) {
	const count, rounds, budgetKiB = 1000, 20, 512
	devices := map[string]string{}
	for i := range count {
		devices[fmt.Sprint("d", i)] = dummy
	}
	site := rig.NewSite(t)
	site.Write("salt/vlans.sls", "{% import_yaml 'vlans.yaml' as vlans %}\n{% from 'macros.jinja' import vlan %}\n"+
		"vlans:\n  netconfig.managed:\n    - template_source: {{ vlan(vlans.first + pillar.round) | json }}\n")
	site.Write("salt/vlans.yaml", "first: 100\n")
	site.Write("salt/macros.jinja", "{% macro vlan(number) %}vlan {{ number }}{% endmacro %}")
	n := newNetwork(site, devices)
	for round := range rounds {
		if round == rounds/2 {
			n.End(syscall.SIGTERM)
			n.Start()
			n.Eventually("all are back", func() bool { return strings.Count(n.Run("salt", "d*", "test.ping").Stdout, "True") == count })
		}
		output := n.salt(0, call("--out=json", "d*", "state.apply", "vlans", fmt.Sprintf("pillar={round: %d}", round)))
		if changed := strings.Count(output, fmt.Sprint("+vlan ", 100+round)); changed != count {
			t.Fatalf("round %d changed %d devices", round, changed)
		}
	}
	each := n.proxy.Memory() / count
	if t.Logf("%d KiB for each device", each); each > budgetKiB && !rig.Raced() {
		t.Fatal("that is over the budget")
	}
}

// silentShare starts devices, of which those named s* can be made to stop answering.
func silentShare(t testing.TB, healthy, silent int) (*network, *simulator) {
	good, bad, devices := simulate(t, "nxos", ssh.Config{}), simulate(t, "nxos", ssh.Config{}), map[string]string{}
	for i := range healthy {
		devices[fmt.Sprint("h", i)] = good.settings()
	}
	for i := range silent {
		devices[fmt.Sprint("s", i)] = bad.settings() + ", timeout: 600"
	}
	n := newNetwork(rig.NewSite(t), devices)
	n.salt(0, call("*", "net.facts"))
	return n, bad
}

func TestSilentDevicesDelayNoOther(t *testing.T) {
	n, bad := silentShare(t, 450, 50)
	bad.silent.Store(true)
	jid := n.Async("-E", "[hs]", "net.facts")
	n.Eventually("the others finish while the silent ones are waited for", func() bool {
		statuses := n.Statuses(jid)
		return strings.Count(statuses, "=succeeded") == 450 && strings.Count(statuses, "=running") == 50
	})
}

// BenchmarkSilentDevices reports how much longer 450 devices take while 50 others hang.
func BenchmarkSilentDevices(b *testing.B) {
	n, bad := silentShare(b, 450, 50)
	best := func() time.Duration {
		least := time.Hour
		for range 7 {
			start := time.Now()
			n.salt(0, call("h*", "net.facts"))
			least = min(least, time.Since(start))
		}
		return least
	}
	before := best()
	bad.silent.Store(true)
	n.Async("s*", "net.facts")
	b.ReportMetric(float64(best())/float64(before), "silent/healthy")
	b.ReportMetric(before.Seconds(), "s/job")
}
