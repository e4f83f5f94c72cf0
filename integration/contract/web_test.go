package contract

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"

	"natron/integration/rig"
)

func TestDownloads(t *testing.T) {
	const sum = "9cd599a3523898e6a12e13ec787da50a" // of the served text
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/f":
			fmt.Fprint(w, "new\n")
		case "/sums":
			fmt.Fprintf(w, "%032d  other\n%s *f\n", 0, sum)
		case "/echo":
			user, password, _ := r.BasicAuth()
			fmt.Fprint(w, user, ":", password, " ", r.Header.Get("X-Note"), " ", r.FormValue("k"))
			if upload, header, err := r.FormFile("field"); err == nil {
				fmt.Fprint(w, header.Filename, " ")
				_, _ = io.Copy(w, upload)
			}
		case "/cut":
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "new\n")
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	from := func(path string) string {
		return "name: $W/f, verify_ssl: False, source: '" + server.URL + path + "', "
	}
	echo := "name: '" + server.URL + "/echo', verify_ssl: False, method: POST, "
	Check(t, []Row{
		{Function: "file.managed", Args: from("/f") + "source_hash: '" + server.URL + "/sums'", Setup: old, Shows: becomes, Verify: isNew},
		{Function: "file.managed", Args: from("/f") + "skip_verify: True", Verify: isNew},
		{Function: "file.managed", Args: from("/f"), Setup: old, Fails: "source_hash"},
		{Function: "file.managed", Args: from("/f") + fmt.Sprintf("source_hash: md5=%032d, makedirs: True", 0), Fails: "does not match"},
		{Function: "file.managed", Args: from("/cut") + "skip_verify: True", Setup: old, Fails: "EOF"},
		{Function: "file.managed", Args: "name: $W/f, skip_verify: True, source: '" + server.URL + "/f'", Fails: "certificate"},
		{Function: "file.managed", Args: "name: $W/f, skip_verify: True, verify_ssl: False, source: 'https://ana:hunter2@" + server.Listener.Addr().String() + "/none'", Secret: "hunter2", Fails: "404"},
		{Function: "file.cached", Args: "name: '" + server.URL + "/f', verify_ssl: False, source_hash: " + sum, Shows: sum},
		{
			Function: "http.query", Args: echo + "match: 'a:b 2 3', auth: [a, b], header_file: $W/h, header_render: True, data_file: $W/d, data_render: True, template_dict: {n: 2}",
			Setup: "echo 'X-Note: {{ n }}' > h; echo 'k: {{ n + 1 }}' > d", Settled: true,
		},
		{Function: "http.wait_for_successful_query", Args: echo + "match: up.txt text, wait_for: 1, data: text, formdata: True, formdata_fieldname: field, formdata_filename: up.txt", Settled: true},
		{Function: "http.query", Args: "name: '" + server.URL + "/f', verify_ssl: False, status: 200, match: old", Fails: `Match text "old" was not found. Status 200 was found.`},
	})
}

func TestFTP(t *testing.T) {
	const python = "/usr/bin/python3"
	if exec.Command(python, "-c", "import pyftpdlib").Run() != nil {
		rig.Missing(t, "python3-pyftpdlib")
	}
	folder := t.TempDir()
	const serve = `import sys
from pyftpdlib import authorizers, handlers, servers
open("f", "w").write("new\n")
handlers.FTPHandler.authorizer = authorizers.DummyAuthorizer()
handlers.FTPHandler.authorizer.add_user("ana", "hunter2", ".")
server = servers.FTPServer(("127.0.0.1", 0), handlers.FTPHandler)
print(server.address[1], flush=True)
server.serve_forever()`
	server := exec.CommandContext(t.Context(), python, "-c", serve)
	server.Dir = folder
	output, err := server.StdoutPipe()
	var port string
	if err = errors.Join(err, server.Start()); err == nil {
		t.Cleanup(func() { _ = server.Wait() }) // the signal shows as an error
		_, err = fmt.Fscan(output, &port)
	}
	if err != nil {
		t.Fatal(err)
	}
	from := "name: $W/f, skip_verify: True, source: 'ftp://ana:hunter2@127.0.0.1:" + port
	Check(t, []Row{
		{Function: "file.managed", Args: from + "/f'", Setup: old, Shows: becomes, Verify: isNew},
		{Function: "file.managed", Args: from + "/none'", Setup: old, Secret: "hunter2", Fails: "550"},
	})
}
