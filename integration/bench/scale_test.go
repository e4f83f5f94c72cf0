package bench

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"natron/integration/rig"
)

// BenchmarkScale measures what a large fleet costs the master, beside bare NATS.
func BenchmarkScale(b *testing.B) {
	type cost struct{ ping, highstate, memory float64 }
	measure := func(count int) (c cost) {
		side := &scope{TB: b}
		defer side.end()
		site := &contest{Site: rig.NewSite(side)}
		site.masterless()
		site.Write("salt/top.sls", "base: {'*': [small]}\n")
		site.Write("salt/small.sls", each(10, "test.succeed_without_changes: [{name: '{{ pillar.port + n }}'}]"))
		master := site.Master("master", "")
		master.AwaitReady()
		alone := master.Memory()
		master.Crowd(count)
		master.AwaitCrowd(count)
		for busy := true; busy; { // until the grains are stored
			before := master.CPU()
			time.Sleep(time.Second)
			busy = master.CPU()-before > 0.02
		}
		c.ping = cpuOf(master.Daemon, 21, func() { master.OK("salt", "*", "test.ping", "--out=quiet") })
		time.Sleep(25 * time.Second) // for each connection's keep-alive, which grows its stack again after a collection
		c.memory = 1.024 * float64(master.Memory()-alone) / float64(count)
		c.highstate = cpuOf(master.Daemon, 3, func() { master.OK("salt", "-t", "60", "*", "state.apply", "--out=quiet") })
		return c
	}
	small, large, bare := measure(1_000), measure(10_000), bareFanOut(b, 10_000)
	reportAtMost("master's CPU for a ping of 10,000 minions", large.ping, "ms", "bare NATS", bare, 2)
	reportAtMost("master's CPU for a highstate of 10,000 minions", large.highstate, "ms", "a tenth", small.highstate, 12)
	fmt.Printf("%-62s %9.1f KB   under 100 KB%s\n", "master's memory for each of 10,000 minions", large.memory, missed(large.memory >= 100))
}

// cpuOf returns the median milliseconds of a daemon's processor time that some work takes.
func cpuOf(daemon *rig.Daemon, runs int, work func()) float64 {
	var used []float64
	for range runs {
		before := daemon.CPU()
		work()
		used = append(used, 1000*(daemon.CPU()-before))
	}
	return median(used)
}

const barePortVariable = "NATRON_BARE_PORT"

// bareFanOut returns what one message to each of many TLS clients, and a reply from each, costs a
// process that holds a NATS server and the requester and does nothing else.
func bareFanOut(b *testing.B, count int) float64 {
	port, site := rig.FreePort(b), rig.NewSite(b)
	b.Setenv(barePortVariable, strconv.Itoa(port))
	site.Bin = "/"
	bare := site.Daemon("bare", os.Args[0], "-test.run", "^$", "-test.bench", "BenchmarkBareServer", "-test.benchtime", "1x")
	connect := func() (conn *nats.Conn) {
		site.Eventually("the server answers", func() bool {
			conn, _ = nats.Connect(fmt.Sprint("tls://127.0.0.1:", port), nats.Secure(&tls.Config{InsecureSkipVerify: true}))
			return conn != nil
		})
		b.Cleanup(conn.Close)
		return conn
	}
	for n := range count {
		conn := connect()
		_, err := conn.Subscribe(fmt.Sprint("minion.", n), func(order *nats.Msg) { _ = order.Respond([]byte("True")) })
		site.Check(errors.Join(err, conn.Flush()))
	}
	operator := connect()
	return cpuOf(bare, 21, func() {
		_, err := operator.Request("ping", fmt.Append(nil, count), time.Minute)
		site.Check(err)
	})
}

// BenchmarkBareServer is the other process of bareFanOut.
func BenchmarkBareServer(b *testing.B) {
	port, err := strconv.Atoi(os.Getenv(barePortVariable))
	if err != nil {
		b.SkipNow()
	}
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	broker, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: port, TLSTimeout: 30, DisableShortFirstPing: true,
		TLSConfig: &tls.Config{Certificates: certified.TLS.Certificates, MinVersion: tls.VersionTLS13}})
	check := rig.NewSite(b).Check
	check(err)
	broker.Start()
	broker.ReadyForConnections(time.Minute)
	conn, err := nats.Connect("", nats.InProcessServer(broker))
	check(err)
	var replies sync.WaitGroup
	_, err = conn.Subscribe("reply", func(*nats.Msg) { replies.Done() })
	check(err)
	_, err = conn.Subscribe("ping", func(request *nats.Msg) {
		count, _ := strconv.Atoi(string(request.Data))
		replies.Add(count)
		for n := range count {
			check(conn.PublishRequest(fmt.Sprint("minion.", n), "reply", make([]byte, 128)))
		}
		replies.Wait()
		check(request.Respond(nil))
	})
	check(err)
	broker.WaitForShutdown()
}
