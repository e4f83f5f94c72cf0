package integration

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"natron/integration/rig"
)

type apiSite struct {
	*rig.Master
	url string
}

// The passwords are all "sesame": hashed by htpasswd with apr1, bcrypt and SHA-512.
const passwords = `ana:$apr1$EDmcrTDz$P9a5v90kZupjMkQVmjzpR0
ben:$2y$05$y0QOjZijowldw1Tz0A29pO.mqcKtUmu2LvAy5DnCPIxHPIHqNHZL.
cy:$6$iGhrE3iFvC47itDs$KhGj19IwvyDsSHaqvTQFUYDCMwd9y3OZ.n4uWU/yPXqZOf1GFrcXu9qWbp6PjttnANUc/3cAHKIeJBJm4CWhX.
`

const permissions = `
netapi_enable_clients: [local, local_async, runner, wheel]
external_auth:
  file:
    ^filename: $SITE/passwords
    ^filetype: htpasswd
    ana: ['.*', '@runner', '@wheel']
    ben:
      - 'web*': [test.ping, {test.echo: {args: ['h.*']}}]
`

func startAPI(t *testing.T, settings string) apiSite {
	t.Helper()
	rig.NeedsProgram(t, "openssl")
	site := rig.NewSite(t)
	site.Write("passwords", passwords)
	shell(t, fmt.Sprintf("cd %s; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=api -keyout api.key -out api.crt", site.Dir))
	port := rig.FreePort(t)
	a := apiSite{url: fmt.Sprint("https://127.0.0.1:", port)}
	a.Master = site.Master("master", fmt.Sprintf("rest_cherrypy: {host: 127.0.0.1, port: %d, ssl_crt: $SITE/api.crt, ssl_key: $SITE/api.key}\n", port)+settings)
	site.Daemon("master", "salt-api")
	a.Fleet("web1", "db1")
	site.Eventually("the API answers", func() bool { return a.call("GET", "/", "", "").Status == http.StatusOK })
	return a
}

func (a apiSite) open(method, path, token, body string) (*http.Response, error) {
	request, _ := http.NewRequestWithContext(a.T.Context(), method, a.url+path, strings.NewReader(body))
	request.Header.Set("X-Auth-Token", token)
	if strings.HasPrefix(body, "{") {
		request.Header.Set("Content-Type", "application/json")
	}
	return (&http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}).RoundTrip(request)
}

// call returns the body as standard output, and a new token as standard error.
func (a apiSite) call(method, path, token, body string) rig.Result {
	reply, err := a.open(method, path, token, body)
	if err != nil {
		return rig.Result{Stderr: err.Error()}
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	return rig.Result{Stdout: string(text), Stderr: reply.Header.Get("X-Auth-Token"), Status: reply.StatusCode}
}

func (a apiSite) logIn(name string) string {
	a.T.Helper()
	reply := a.call("POST", "/login", "", "eauth=file&password=sesame&username="+name)
	a.Expect(reply, http.StatusOK, `"perms"`)
	return reply.Stderr
}

func TestAPIEndpoints(t *testing.T) {
	t.Parallel()
	a := startAPI(t, permissions)
	token := a.logIn("ana")
	a.Expect(a.call("POST", "/", token, "client=local&tgt=web1&fun=test.arg&arg=one&arg=n=2"), 200, `{"return": [{"web1": {"args": ["one"], "kwargs": {"n": 2}}}]}`)
	a.Expect(a.call("POST", "/run", "", `{"client": "runner", "fun": "manage.up", "eauth": "file", "username": "ana", "password": "sesame"}`), 200, `[["db1", "web1"]]`)
	a.Expect(a.call("GET", "/minions/db1", token, ""), 200, `"id": "db1"`)
	a.Expect(a.call("GET", "/keys", token, ""), 200, `"minions": ["db1", "web1"]`)
	a.Expect(a.call("POST", "/keys", "", "mid=new1&eauth=file&username=ana&password=sesame"), 200, "minion.pem")
	a.Expect(a.call("POST", "/", token, "client=wheel_async&fun=key.list_all"), 400, "Client disabled")
	started := a.call("POST", "/minions", token, `{"tgt": "db1", "fun": "test.echo", "arg": ["later"]}`)
	a.Expect(started, 202)
	jid := strings.Split(started.Stdout, `"`)[5]
	a.AwaitStatuses(jid, "db1=succeeded")
	a.Expect(a.call("GET", "/jobs/"+jid, token, ""), 200, `"User": "ana"`, `"return": [{"db1": "later"}]`)

	stream, err := a.open("GET", "/events", token, "")
	a.Check(err)
	defer stream.Body.Close()
	a.Expect(a.call("POST", "/hook/build/done", token, `{"n": 7}`), 200, `"success": true`)
	lines := bufio.NewScanner(stream.Body)
	for lines.Scan() && !strings.Contains(lines.Text(), `"tag": "salt/netapi/hook/build/done"`) {
	}
	a.Expect(rig.Result{Stdout: lines.Text()}, 0, `"post": {"n": 7}`)

	a.Expect(a.call("POST", "/logout", token, ""), 200)
	a.Expect(a.call("GET", "/jobs", token, ""), 401)
}

func TestAPIRefusesWhatIsNotPermitted(t *testing.T) {
	t.Parallel()
	a := startAPI(t, permissions+"publisher_acl_blacklist: {modules: [cmd]}\n")
	ben := a.logIn("ben")
	a.Expect(a.call("POST", "/", ben, "client=local&tgt=web1&fun=test.echo&arg=hello"), 200, "hello")
	var refusals sync.WaitGroup
	for _, refused := range [][3]string{
		{"/", ben, "client=local&tgt=*&fun=test.ping"}, {"/", ben, "client=local&tgt=web1&fun=test.echo&arg=other"},
		{"/", ben, "client=local&tgt=web1&fun=test.ping2"}, {"/", ben, "client=runner&fun=jobs.list_jobs"},
		{"/", a.logIn("ana"), "client=local&tgt=web1&fun=cmd.run&arg=id"},
		{"/", "", "client=local&tgt=*&fun=test.ping"}, {"/", "guess", "client=local&tgt=*&fun=test.ping"},
		{"/run", "", "client=local&tgt=*&fun=test.ping"}, {"/hook/x", "", ""},
		{"/login", "", "eauth=file&username=ana&password=wrong"}, {"/login", "", "eauth=file&username=cy&password=sesame"},
	} {
		refusals.Go(func() {
			if reply := a.call("POST", refused[0], refused[1], refused[2]); reply.Status != http.StatusUnauthorized {
				t.Errorf("%v gave %v", refused, reply)
			}
		})
	}
	refusals.Wait()
	a.Expect(a.Run("salt", "-a", "file", "--username=ben", "--password=sesame", "db1", "test.ping"), 1, "ben may not run test.ping")
}

func TestTokensExpire(t *testing.T) {
	t.Parallel()
	a := startAPI(t, permissions+"token_expire: 1\n")
	token := a.logIn("ana")
	a.Eventually("the token is refused", func() bool { return a.call("GET", "/jobs", token, "").Status == http.StatusUnauthorized })
}

func TestPepper(t *testing.T) {
	t.Parallel()
	rig.NeedsProgram(t, "salt-pepper")
	a := startAPI(t, permissions)
	pepper := func(name string, words ...string) rig.Result {
		command := exec.Command("salt-pepper", append([]string{"-u", a.url, "--ignore-ssl-errors", "-a", "file", "--username", name, "--password", "sesame"}, words...)...)
		command.Env = append(os.Environ(), "HOME="+a.Dir, "no_proxy=*")
		text, _ := command.CombinedOutput()
		return rig.Result{Stdout: string(text), Status: command.ProcessState.ExitCode()}
	}
	a.Expect(pepper("ana", "*", "test.echo", "hello"), 0, `"db1": "hello"`)
	a.Expect(pepper("ana", "--client=runner", "manage.up"), 0, `"web1"`)
	a.Expect(pepper("ben", "db1", "test.ping"), 1, "Authentication denied")
}

func TestLDAP(t *testing.T) {
	t.Parallel()
	rig.NeedsProgram(t, "/usr/sbin/slapd")
	site := rig.NewSite(t)
	site.Write("slapd.conf", "include /etc/ldap/schema/core.schema\ninclude /etc/ldap/schema/cosine.schema\ninclude /etc/ldap/schema/nis.schema\n"+
		"database ldif\nsuffix dc=test\ndirectory $SITE/ldap\n")
	person := func(name string) string {
		return fmt.Sprintf("dn: uid=%s,dc=test\nobjectClass: account\nobjectClass: simpleSecurityObject\nuid: %[1]s\nuserPassword: sesame\n\n", name)
	}
	site.Write("people.ldif", "dn: dc=test\nobjectClass: domain\ndc: test\n\n"+person("ana")+person("ben")+
		"dn: ou=Groups,dc=test\nobjectClass: organizationalUnit\nou: Groups\n\n"+
		"dn: cn=ops,ou=Groups,dc=test\nobjectClass: posixGroup\ncn: ops\ngidNumber: 7\nmemberUid: ana\n")
	shell(t, fmt.Sprintf("cd %s; mkdir ldap; /usr/sbin/slapadd -f slapd.conf -l people.ldif", site.Dir))
	url := fmt.Sprint("ldap://127.0.0.1:", rig.FreePort(t))
	slapd := exec.Command("/usr/sbin/slapd", "-d", "0", "-f", site.Path("slapd.conf"), "-h", url)
	site.Check(slapd.Start())
	t.Cleanup(func() { _, _ = slapd.Process.Kill(), slapd.Wait() })
	master := site.Master("master", "auth.ldap.uri: "+url+"\nauth.ldap.basedn: dc=test\nauth.ldap.filter: uid={{ username }}\nexternal_auth: {ldap: {ops%: [test.*]}}\n")
	master.Fleet("web1")
	ping := func(name, password string) rig.Result {
		return master.Run("salt", "-a", "ldap", "--username", name, "--password", password, "web1", "test.ping")
	}
	site.Eventually("a member of the group gets in", func() bool { return ping("ana", "sesame").Status == 0 })
	for _, refused := range [][2]string{{"ana", "wrong"}, {"ben", "sesame"}, {"an*", "sesame"}} {
		site.Expect(ping(refused[0], refused[1]), 1, "Authentication failure")
	}
}

func TestPAMAndPublisherACL(t *testing.T) {
	t.Parallel()
	rig.NeedsRoot(t)
	rig.NeedsProgram(t, "pamtester")
	site := rig.NewSite(t)
	site.Check(os.Chmod(site.Dir, 0o755))
	shell(t, "until useradd pamana; do sleep 0.1; done; until echo pamana:sesame | chpasswd; do sleep 0.1; done") // other tests hold the lock at times
	master := site.Master("master", "external_auth: {pam: {pamana%: [test.ping]}}\npublisher_acl: {nobody: [test.echo]}\n")
	master.Fleet("web1")
	site.Expect(master.Run("salt", "-a", "pam", "--username=pamana", "--password=sesame", "web1", "test.ping"), 0, "True")
	site.Expect(master.Run("salt", "-a", "pam", "--username=pamana", "--password=wrong", "web1", "test.ping"), 1, "Authentication failure")

	salt := "SUDO_USER=root " + rig.Bin() + "/salt -c " + site.Path("master")
	site.Expect(rig.Result{Stdout: asUser(t, "nobody", "sh", "-c", salt+" web1 test.echo hello; ! "+salt+" web1 test.ping")}, 0, "hello", "nobody may not run test.ping")
	site.Expect(master.Run("natron", "job", "--user=nobody"), 0, "test.echo")
}
