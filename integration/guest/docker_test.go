//go:build slow

package guest

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"natron/integration/contract"
)

// dockerProbe asks the engine itself, as its client is slow to start.
const dockerProbe = "ls /var/lib/docker/containers /var/lib/docker/volumes; cat /var/lib/docker/image/*/repositories.json /var/lib/docker/containers/*/hostconfig.json 2>&1 || true"

// startDocker starts the engine, with the image tiny:1.
func startDocker(t *testing.T) {
	sh(t, `systemctl start docker
		tar -cC /usr bin/busybox | docker import -c 'ENV FROM=image' -c 'CMD ["busybox", "sh", "-c", "trap exit TERM; busybox sleep 1000 & wait"]' - tiny:1`)
	t.Cleanup(func() { sh(t, "systemctl stop docker.socket docker containerd") })
}

const manySettings = `name: web, image: 'tiny:1', command: busybox sleep 2000, environment: [KEY: a-secret], labels: [bare, a: b], user: 1000,
    hostname: web, domainname: example.test, port_bindings: ['127.0.0.1:8080-8081:80-81'], ports: [53/udp], binds: ['/srv:/srv:ro'], volumes: [/data],
    tmpfs: {/run: size=1m}, devices: ['/dev/null:/dev/void'], restart_policy: 'on-failure:3', extra_hosts: [db: 192.0.2.1], dns: [127.0.0.1], dns_search: example.test,
    cap_add: [net_admin], group_add: [44], sysctls: [net.core.somaxconn=99], security_opt: [no-new-privileges], ulimits: ['nofile=100:200'],
    mem_limit: 64m, shm_size: 1m, cpu_shares: 512, pids_limit: 20, mem_swappiness: 10, stop_timeout: 1, log_opt: {max-size: 1m},
    healthcheck: {test: [CMD, busybox, 'true'], interval: 3600000000000}, networks: [back: [ipv4_address: 10.1.0.9, aliases: [www]]]`

func TestDocker(t *testing.T) {
	startDocker(t)
	const inspect = "docker inspect web >all; "
	check(t, dockerProbe, []contract.Row{
		{Function: "docker_network.present", Args: "name: back, ipam_pools: [{subnet: 10.1.0.0/24, aux_addresses: [router=10.1.0.2]}], labels: [a=b]"},
		{Function: "docker_network.present", Args: "name: back, subnet: 10.2.0.0/24", Fails: "another IPAM"},
		{Function: "docker_container.running", Args: manySettings, Secret: "a-secret", Verify: inspect + `grep '"IPAddress": "10.1.0.9"' all; grep '"Memory": 67108864' all; grep 8081 all; ! grep '"bridge"' all`},
		{Function: "docker_container.running", Args: "name: web, image: 'tiny:1', networks: [nosuch]", Fails: "nosuch"},
		{Function: "docker_container.running", Args: "name: web, image: 'tiny:1', network_mode: none", Shows: "'Memory': {'old': 67108864"},
		{Function: "docker_container.absent", Args: "name: web", Fails: "set force"},
		{Function: "docker_container.stopped", Args: "name: web"},
		{Function: "docker_container.absent", Args: "name: web"},
		{Function: "docker_network.absent", Args: "name: back"},
		{Function: "docker_volume.present", Args: "name: store", Verify: "test -d /var/lib/docker/volumes/store"},
		{Function: "docker_volume.present", Args: "name: store, driver: other", Fails: "force is False"},
		{Function: "docker_volume.absent", Args: "name: store"},
		{Function: "docker_image.present", Args: "name: loaded, load: $W/saved.tar", Setup: "docker save -o saved.tar tiny:1"},
		{Function: "docker_image.present", Args: "name: built, tag: 2, build: $W", Setup: `printf 'FROM loaded\nLABEL a=b\n' >Dockerfile`},
		{Function: "docker_image.absent", Args: "images: ['built:2', loaded]"},
	}...)
	t.Run("login", pullWithLogin)
	t.Run("neighbours", containersThatShare)
}

func pullWithLogin(t *testing.T) {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "ann" || password != "pw" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.Error(w, `{"errors":[{"code":"MANIFEST_UNKNOWN","message":"ann has no such image"}]}`, http.StatusNotFound)
	}))
	defer registry.Close()
	address := registry.Listener.Addr().String()
	check(t, dockerProbe, contract.Row{
		Function: "docker_image.present", Args: "name: '" + address + "/app'", Fails: "ann has no such image",
		Setup: `mkdir -p ~/.docker; printf '{"auths": {"` + address + `": {"auth": "%s"}}}' $(printf ann:pw | base64) >~/.docker/config.json`,
	})
}

func containersThatShare(t *testing.T) {
	const tiny, id = "image: 'tiny:1', ", "docker inspect -f '{{.Id}}' db"
	check(t, dockerProbe, []contract.Row{
		{Function: "docker_container.running", Args: tiny + "name: db, start: False"},
		{Function: "docker_network.present", Args: "name: side, containers: [db]"},
		{Function: "docker_container.running", Args: tiny + "name: db, networks: [bridge, side: [aliases: [sql]]]", Setup: id + " >id", Shows: "Networks", Verify: id + " | cmp - id"},
		{Function: "docker_container.running", Args: tiny + "name: db", Setup: "docker pause db", Shows: "paused"},
		{Function: "docker_container.running", Args: tiny + "name: app, links: ['db:sql'], auto_remove: True, privileged: True"},
		{Function: "docker_container.running", Args: tiny + "name: app, network_mode: 'container:db', pid_mode: 'container:db', volumes_from: [db]"},
		{Function: "docker_container.stopped", Args: "name: app", Setup: "docker pause app"},
		{Function: "docker_network.absent", Args: "name: side"},
		{Function: "docker_container.absent", Args: "name: db, force: True"},
	}...)
}
