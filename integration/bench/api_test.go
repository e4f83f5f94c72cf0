package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"natron/integration/rig"
)

func BenchmarkAPI(b *testing.B) {
	compare(b, func(c *contest) {
		port := rig.FreePort(b)
		c.Write("passwords", "ana:sesame\n")
		master := c.Master("master", fmt.Sprintf("rest_cherrypy: {host: 127.0.0.1, port: %d, disable_ssl: true}\nnetapi_enable_clients: [local]\n"+
			"external_auth: {file: {^filename: $SITE/passwords, ana: ['.*']}}\n", port))
		c.Daemon("master", "salt-api")
		grow(master, nil, 1)
		ping := func() bool {
			reply, err := http.PostForm(fmt.Sprint("http://127.0.0.1:", port, "/run"), url.Values{"client": {"local"}, "tgt": {"*"},
				"fun": {"test.ping"}, "eauth": {"file"}, "username": {"ana"}, "password": {"sesame"}})
			if err != nil {
				return false
			}
			defer reply.Body.Close()
			text, _ := io.ReadAll(reply.Body)
			return strings.Contains(string(text), `"m00": true`)
		}
		c.Eventually("the API answers", ping)
		var times []float64
		for range 9 {
			start := time.Now()
			if !ping() {
				b.Fatal("a ping through the API failed")
			}
			times = append(times, time.Since(start).Seconds()*1000)
		}
		c.rows = append(c.rows, row{work: "salt-api, a login and a ping", figure: median(times), unit: "ms", target: 5})
	})
}
