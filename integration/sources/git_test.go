package sources

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
)

const gitOnly = "fileserver_backend: [gitfs]\n"

func TestRefsAreEnvironments(t *testing.T) {
	t.Parallel()
	s := newSite(t, "git")
	first := s.commit("states", "master", "salt/which", "first", "salt/shared", "from git", "README", "outside the root")
	s.Shell("git -C states -c user.name=a -c user.email=a@example.test tag -a -m v1 v1")
	s.commit("states", "master", "salt/which", "second")
	s.commit("states", "feature/x", "salt/which", "feature", "other/which", "remapped")
	s.commit("states", "private", "salt/which", "private")
	s.commit("states", "next", "salt/which", "next")
	s.commit("formula", "main", "init.sls", "one: test.nop")
	s.Write("salt/shared", "from roots")
	const remotes = `gitfs_root: salt
gitfs_saltenv_blacklist: ['priv.*', staging]
gitfs_saltenv: [{qa: [{ref: private}]}, {staging: [{ref: next}]}]
gitfs_remotes:
  - file://$SITE/states: [{saltenv: [{qa: [{ref: feature/x}, {root: other}]}]}]
  - $SITE/formula: [{all_saltenvs: main}, {base: main}, {root: ''}, {mountpoint: 'salt://lib/app'}]
`
	s.local("fileserver_backend: [roots, git]\n" + remotes)
	for saltenv, want := range map[string]string{"base": "second", "v1": "first", first[:10]: "first", "feature/x": "feature", "qa": "remapped"} {
		s.Expect(s.call("cp.get_file_str", "salt://which?saltenv="+saltenv), 0, `"`+want+`"`)
	}
	s.lacks(s.call("cp.list_master", "saltenv=private").Stdout, "which")
	s.lacks(s.call("cp.list_master", "saltenv=next").Stdout, "which")
	s.Expect(s.call("cp.list_master"), 0, `["lib/app/init.sls", "shared", "which"]`)
	s.Expect(s.call("cp.list_master_dirs"), 0, `"lib", "lib/app"]`)
	s.Expect(s.call("state.apply", "lib.app", "saltenv=v1"), 0, "Success!")
	s.Expect(s.call("cp.get_file_str", "salt://shared"), 0, "from roots")
	s.local("fileserver_backend: [gitfs, roots]\n" + remotes)
	s.Expect(s.call("cp.get_file_str", "salt://shared"), 0, "from git")
}

func TestSettingsThatNatronLacksAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for settings, want := range map[string]string{
		"fileserver_backend: [roots, s3fs]":                                         "no back end 's3fs'",
		gitOnly + "gitfs_remotes: [$SITE/a]\ngitfs_verify_signatures: true":         "'gitfs_verify_signatures'",
		gitOnly + "gitfs_remotes: [{$SITE/a: [{saltenv_whitelst: [a]}]}]":           "'saltenv_whitelst'",
		gitOnly + "gitfs_remotes: ['http://127.0.0.1:1/a']\ngitfs_password: sesame": "insecure_auth",
		"ext_pillar: [{git: [{master $SITE/a: [{proxy: x}]}]}]":                     "'proxy'",
	} {
		s.local(settings)
		if result := s.call("test.ping"); result.Status == 0 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s gave %+v", settings, result)
		}
	}
}

func TestLinksStayInTheTreeAndPillarIsNotServed(t *testing.T) {
	t.Parallel()
	s := newSite(t, "git")
	s.Write("outside", "hidden")
	s.Shell(`mkdir -p site/files; cd site; ln -s files/real good; ln -s files folder; ln -s "$PWD/../outside" absolute; ln -s ../outside up
		ln -s loop loop; ln -s .. files/parent; ln -s pillar/keys.sls peek`)
	s.commit("site", "master", "files/real", "served", "pillar/top.sls", "base: {'*': [keys]}", "pillar/keys.sls", "key: hidden")
	old := s.commit("site", "secrets", "top.sls", "base: {'*': [more]}", "more.sls", "more: hidden")
	s.commit("site", "secrets", "more.sls", "more: hidden too")
	s.local(gitOnly + "gitfs_remotes: ['file://$SITE/site']\next_pillar: [{git: [{master $SITE/site: [{root: pillar}]}, {secrets $SITE/site: [{env: base}]}]}]\n")
	s.Expect(s.call("pillar.items"), 0, `"key": "hidden"`, `"more": "hidden too"`)
	s.Expect(s.call("cp.list_master"), 0, `["files/real", "folder/real", "good"]`)
	s.Expect(s.call("cp.get_file_str", "salt://folder/parent/good"), 0, "served")
	for _, path := range []string{"absolute", "up", "loop", "peek", "../outside", "pillar/keys.sls", "files/parent/pillar/keys.sls", "more.sls?saltenv=secrets", "more.sls?saltenv=" + old} {
		s.lacks(s.call("cp.get_file_str", "salt://"+path).Stdout, "hidden")
	}
}

func TestGitPillar(t *testing.T) {
	t.Parallel()
	s := newSite(t, "git")
	s.commit("data", "master", "top.sls", "{{ saltenv }}: {'*': [app, lent.db]}\nelsewhere: {'*': [absent]}", "app.sls", "app: {id: {{ grains.id }}, stage: live}")
	s.commit("data", "dev", "app.sls", "app: {stage: dev}")
	s.commit("lender", "master", "db.sls", "db: lent", "top.sls", "base: {'*': [absent]}")
	s.local("ext_pillar: [{git: [__env__ $SITE/data, {__env__ $SITE/lender: [{mountpoint: lent}, {fallback: master}]}]}]\n")
	s.Expect(s.call("pillar.items"), 0, `"id": "web1"`, `"stage": "live"`, `"db": "lent"`)
	s.Expect(s.call("pillar.items", "pillarenv=dev"), 0, `"stage": "dev"`, `"db": "lent"`)
	s.local("ext_pillar: [{git: [mastre $SITE/data]}]\n")
	s.Expect(s.call("pillar.items"), 1, "has no branch or tag 'mastre'")
}

func TestAMasterKeepsTheLastGoodTreeAndAJobItsCommit(t *testing.T) {
	t.Parallel()
	s := newSite(t, "git")
	master := s.Master("master", gitOnly+"gitfs_remotes: [$SITE/states]\ngitfs_update_interval: 3600\n"+
		"ext_pillar: [{git: [master $SITE/data]}]\ngit_pillar_update_interval: 0.2\n")
	s.commit("data", "master", "top.sls", "base: {'*': [app]}", "app.sls", "stage: one")
	master.Fleet("web1")
	s.Eventually("the pillar is fetched", func() bool { return master.Run("salt", "web1", "pillar.items").Status == 0 })
	s.Expect(master.Run("salt", "web1", "state.apply"), 1, "never been fetched")

	large := strings.Repeat("old\n", 500_000)
	s.commit("states", "master", "large", large, "slow.sls", `wait:
  cmd.run: [{name: 'echo 1 > $SITE/started; until [ -e $SITE/go ]; do sleep 0.05; done'}]
$SITE/copy:
  file.managed: [{source: 'salt://large'}]
`)
	master.OK("salt-run", "fileserver.update")
	jid := master.Async("web1", "state.apply", "slow")
	s.Eventually("the job runs", func() bool { return s.Read("started") != "" })
	s.commit("states", "master", "large", "new")
	master.OK("salt-run", "fileserver.update")
	s.Write("go", "")
	master.AwaitStatuses(jid, "web1=succeeded")
	if s.Read("copy") != large {
		t.Fatalf("the job saw a later commit: %.20q", s.Read("copy"))
	}

	s.commit("data", "master", "app.sls", "stage: two")
	s.Eventually("the pillar follows by itself", func() bool { return strings.Contains(master.OK("salt", "web1", "pillar.items"), "two") })
	s.Expect(master.Run("salt-run", "git_pillar.update"), 0, "master "+s.Path("data"))
	s.Shell("mv states states.gone; mv data data.gone")
	s.Expect(master.Run("salt-run", "fileserver.update"), 1, "fetching "+s.Path("states"))
	master.Kill()
	master.Start()
	master.AwaitUp("web1")
	s.Expect(master.Run("salt", "web1", "cp.get_file_str", "salt://large"), 0, "new")
	s.Expect(master.Run("salt", "web1", "pillar.items"), 0, "two")
}

func TestHTTPS(t *testing.T) {
	s := newSite(t, "git")
	s.commit("states", "master", "which", "over https")
	git, _ := exec.LookPath("git")
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + s.Dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user == "ana" && password == "se$same'" {
			backend.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	read := func(remote string, status int, want string) {
		t.Helper()
		s.Shell("rm -rf local")
		s.local(gitOnly + "osenv: {driver: env}\ngitfs_remotes: [" + remote + "]")
		result := s.call("cp.get_file_str", "salt://which")
		s.Expect(result, status, want)
		s.lacks(result.Stdout+result.Stderr+s.Shell("grep -rh same local/var || true"), "se$same", "wrongsame")
	}
	t.Setenv("GIT_SECRET", "se$same'")
	address := server.URL + "/states"
	read(fmt.Sprintf(`{"%s": [{user: ana}, {password: "se$same'"}]}`, address), 1, "certificate")
	read(fmt.Sprintf(`{"%s": [{user: ana}, {password: "se$same'"}, {ssl_verify: false}]}`, address), 0, "over https")
	s.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	t.Setenv("GIT_SSL_CAINFO", s.Path("ca.pem"))
	read(fmt.Sprintf(`{"%s": [{user: ana}, {password: "sdb://osenv/GIT_SECRET"}]}`, address), 0, "over https")
	read(`"`+strings.Replace(address, "//", "//ana:se%24same%27@", 1)+`"`, 0, "over https")
	read(`"`+strings.Replace(address, "//", "//ana:wrongsame@", 1)+`"`, 1, "Authentication failed")
}

func TestSSH(t *testing.T) {
	s := newSite(t, "git", "gpg")
	port := s.SSHD("")
	s.Shell(fmt.Sprintf(`cp key locked.key; ssh-keygen -q -p -a 1 -N 'open sesame' -f locked.key; echo "[127.0.0.1]:%d $(cat host_key.pub)" > known_hosts`, port))
	s.commit("states", "master", "which", "over ssh", "show.sls", "show: {test.show_notification: [{text: {{ pillar.word }}}]}")
	remote := fmt.Sprintf(gitOnly+"gitfs_remotes: ['ssh://root@127.0.0.1:%d$SITE/states']\ngitfs_privkey: $SITE/locked.key\n", port)
	read := func(knownHosts, passphrase string, status int, want string) {
		t.Helper()
		t.Setenv("GIT_SSH_COMMAND", "ssh -F none -o UserKnownHostsFile="+s.Path(knownHosts))
		s.local(remote + "gitfs_passphrase: " + passphrase)
		s.Expect(s.call("cp.get_file_str", "salt://which"), status, want)
	}
	read("no_hosts", "open sesame", 1, "Host key verification failed")
	read("known_hosts", "wrong", 1, "Permission denied")
	read("known_hosts", "open sesame", 0, "over ssh")

	s.commit("data", "master", "top.sls", "base: {'*': [word]}", "word.sls", "#!yaml|gpg\nword: "+s.encrypter("agentless/gpgkeys")("swordfish"))
	s.Write("agentless/master", "root_dir: $SITE/agentless\n"+remote+"gitfs_passphrase: open sesame\next_pillar: [{git: [master $SITE/data]}]\n")
	s.Write("agentless/roster", fmt.Sprintf("far: {host: 127.0.0.1, port: %d, user: root, priv: $SITE/key, thin_dir: $SITE/thin}\n", port))
	s.Expect(s.RunIn("agentless", "salt-ssh", "-i", "far", "state.apply", "show"), 0, "swordfish")
}
