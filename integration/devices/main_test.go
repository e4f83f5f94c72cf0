// Package devices tests proxy minions through the commands, against real and simulated devices.
package devices

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"natron/integration/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// network is a master with one deltaproxy.
type network struct {
	*rig.Master
	proxy *rig.Daemon
}

// newNetwork starts a proxy for devices, which are given as their ids and proxy settings.
func newNetwork(site *rig.Site, devices map[string]string) *network {
	site.T.Helper()
	n := &network{Master: site.Master("master", "")}
	ids := n.describe(devices)
	n.Write("proxy/proxy", fmt.Sprintf("root_dir: $SITE/proxy\nmaster: 127.0.0.1\nmaster_port: %d\nacceptance_wait_time: 1\n", n.Port))
	n.proxy = site.Daemon("proxy", "salt-proxy", "--proxyid", "control")
	n.AwaitUp("control")
	n.await(ids...)
	return n
}

func (n *network) describe(devices map[string]string) (ids []string) {
	for id, settings := range devices {
		ids = append(ids, id)
		n.Write("pillar/"+id+".sls", "proxy: {"+settings+"}\n")
	}
	n.Write("pillar/control.sls", "proxy: {proxytype: deltaproxy, ids: ["+strings.Join(ids, ", ")+"]}\n")
	n.Write("pillar/top.sls", "base: {'*': [{{ grains.id }}]}\n")
	return ids
}

// await waits for minions, whether or not their devices answer.
func (n *network) await(ids ...string) {
	n.T.Helper()
	n.Eventually("the proxy minions have their pillar", func() bool {
		return strings.Count(n.Run("salt", "-t", "2", "--out=txt", "-L", strings.Join(ids, ","), "pillar.keys", "proxy").Stdout, "proxytype") == len(ids)
	})
}

// in returns the network for a subtest.
func (n *network) in(t *testing.T) *network {
	site, daemon, master := *n.Site, *n.Daemon, *n.Master
	site.T, daemon.Site, master.Daemon = t, &site, &daemon
	return &network{&master, n.proxy}
}

// salt runs a job, which must end with a status and print each of some texts.
func (n *network) salt(status int, words []string, texts ...string) string {
	n.T.Helper()
	result := n.Run(append([]string{"salt", "--no-color"}, words...)...)
	n.Expect(result, status, texts...)
	return result.Stdout
}

func call(words ...string) []string { return words }

// result is what most net functions return.
type result struct {
	Out      json.RawMessage
	Diff     string
	CommitID string `json:"commit_id"`
}

func (n *network) result(id string, words ...string) result {
	n.T.Helper()
	var results map[string]result
	n.Check(json.Unmarshal([]byte(n.salt(0, append(call("--out=json", id), words...))), &results))
	return results[id]
}

func (n *network) running(id string) string {
	n.T.Helper()
	var configs map[string]string
	n.Check(json.Unmarshal(n.result(id, "net.config", "running").Out, &configs))
	return configs["running"]
}

// shows checks that a function's output, as JSON without spaces, has each of some texts.
func (n *network) shows(id, function string, texts ...string) {
	n.T.Helper()
	n.Expect(rig.Result{Stdout: strings.Join(strings.Fields(string(n.result(id, function).Out)), "")}, 0, texts...)
}

func same(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got:\n%s\nwanted:\n%s", got, want)
	}
}

func shell(t testing.TB, script string) string {
	t.Helper()
	output, err := exec.Command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}
