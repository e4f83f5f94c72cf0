package apps

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"natron/integration/contract"
	"natron/integration/rig"
)

type object = map[string]any

// engine stands in for the Docker Engine API. It keeps each object under its path, and writes
// every change to a journal.
type engine struct {
	objects map[string]object
	journal *os.File
}

func (e engine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body object
	_ = json.NewDecoder(r.Body).Decode(&body)
	path, name := strings.TrimSuffix(r.URL.Path, "/json"), r.URL.Query().Get("name")
	owner, action := filepath.Dir(path), filepath.Base(path)
	switch {
	case path == "/images/create" && r.URL.Query().Get("fromImage") != "web:1":
		fmt.Fprintln(w, `{"status":"Pulling"}`+"\n"+`{"error":"manifest unknown"}`)
		return
	case path == "/images/create":
		e.objects["/images/web:1"] = object{"Id": "sha256:1", "Config": object{"Env": []string{"PATH=/bin"}, "Cmd": []string{"serve"}}}
	case path == "/networks/create":
		e.objects[fmt.Sprint("/networks/", body["Name"])] = body
	case path == "/containers/create":
		variables, _ := body["Env"].([]any)
		body["Env"], body["Cmd"], body["Hostname"] = append(variables, "PATH=/bin"), []string{"serve"}, "0123"
		e.objects["/containers/"+name] = object{"Id": "0123", "Name": "/" + name, "Image": "sha256:1", "Config": body, "HostConfig": body["HostConfig"]}
	case r.Method == http.MethodPost && action == "rename":
		e.objects["/containers/"+name], e.objects[owner]["Name"] = e.objects[owner], "/"+name
		delete(e.objects, owner)
	case r.Method == http.MethodPost && (action == "start" || action == "stop"):
		e.objects[owner]["State"] = object{"Running": action == "start"}
	case e.objects[path] == nil:
		http.Error(w, `{"message":"No such object"}`, http.StatusNotFound)
		return
	case r.Method == http.MethodDelete:
		delete(e.objects, path)
	default:
		_ = json.NewEncoder(w).Encode(e.objects[path])
		return
	}
	fmt.Fprintln(e.journal, r.Method, path, body)
}

func TestDocker(t *testing.T) {
	site := rig.NewSite(t)
	journal, err := os.Create(site.Path("journal"))
	site.Check(err)
	defer journal.Close()
	listener, err := net.Listen("unix", site.Path("s"))
	site.Check(err)
	defer listener.Close()
	go func() { _ = http.Serve(listener, engine{map[string]object{}, journal}) }()
	const web = "name: web, image: 'web:1', port_bindings: ['127.0.0.1:8080:80'], restart_policy: always, "
	each(t, "docker.url: unix://"+site.Path("s"), "cat "+journal.Name(), []contract.Row{
		{Function: "docker_image.present", Args: "name: nothing", Fails: "manifest unknown"},
		{Function: "docker_image.present", Args: "name: web, tag: 1"},
		{Function: "docker_network.present", Args: "name: back, subnet: 10.1.0.0/24, labels: [a=b]"},
		{Function: "docker_network.present", Args: "name: back, subnet: 10.2.0.0/24", Fails: "another IPAM"},
		{Function: "docker_container.running", Args: web + "binds: '/a:/b'", Verify: "grep -F '80/tcp:[map[HostIp:127.0.0.1 HostPort:8080]]' " + journal.Name()},
		{Function: "docker_container.running", Args: web + "environment: [KEY: a-secret]", Shows: "'Binds': {'old': ['/a:/b']", Secret: "a-secret"},
		{Function: "docker_container.absent", Args: "name: web", Fails: "set force"},
		{Function: "docker_container.stopped", Args: "name: web"},
		{Function: "docker_container.absent", Args: "name: web"},
		{Function: "docker_network.absent", Args: "name: back"},
		{Function: "docker_image.absent", Args: "name: 'web:1'"},
	}...)
}
