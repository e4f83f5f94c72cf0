package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"natron/integration/rig"
)

func BenchmarkAPI(b *testing.B) {
	compare(b, func(c *contest) {
		port := rig.FreePort(b)
		c.masterless()
		c.mixedStates(400)
		c.Write("passwords", "ana:sesame\n")
		master := c.Master("master", fmt.Sprintf("rest_cherrypy: {host: 127.0.0.1, port: %d, disable_ssl: true}\nnetapi_enable_clients: [local]\n"+
			"external_auth: {file: {^filename: $SITE/passwords, ana: ['.*']}}\n", port))
		c.Daemon("master", "salt-api")
		grow(master, nil, 1)
		post := func(function, want string) bool {
			reply, err := http.PostForm(fmt.Sprint("http://127.0.0.1:", port, "/run"), url.Values{"client": {"local"}, "tgt": {"*"},
				"fun": {function}, "eauth": {"file"}, "username": {"ana"}, "password": {"sesame"}})
			if err != nil {
				return false
			}
			defer reply.Body.Close()
			text, _ := io.ReadAll(reply.Body)
			return strings.Contains(string(text), want)
		}
		c.Eventually("the API answers", func() bool { return post("test.ping", `"m00": true`) })
		for _, call := range [][3]string{{"test.ping", "test.ping", `"m00": true`}, {"400 states, no change", "state.apply", `"__run_num__": 399`}} {
			c.measure("the API, with a login: "+call[0], 5, nil, func() {
				if !post(call[1], call[2]) {
					b.Fatal(call[1], " through the API failed")
				}
			})
		}
	})
}
