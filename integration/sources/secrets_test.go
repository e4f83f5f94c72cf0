package sources

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"natron/integration/rig"
)

// encrypter makes a key in a folder, and returns a function that gives a message as a quoted YAML string.
func (s site) encrypter(folder string) func(plain string) string {
	gpg := "gpg --batch --quiet --homedir " + s.Path(folder)
	s.Shell("mkdir -p -m 700 " + folder + "; " + gpg + " --passphrase '' --quick-generate-key site@example.test future-default")
	s.T.Cleanup(func() { s.Shell("gpgconf --homedir " + s.Path(folder) + " --kill gpg-agent") })
	return func(plain string) string {
		s.Write("plain", plain)
		return strconv.Quote(s.Shell(gpg + " --armor --encrypt -r site@example.test < plain"))
	}
}

func TestGPG(t *testing.T) {
	t.Parallel()
	s := newSite(t, "gpg")
	encrypt := s.encrypter("keys")
	one, two := encrypt("één\n"), encrypt("two\nlines")
	s.Write("pillar/top.sls", "base: {'*': [a, b, c]}")
	s.Write("pillar/a.sls", "#!yaml|gpg\r\na: &a {list: [1, "+one+"]}\r\nalias: *a\r\n")
	s.Write("pillar/b.sls", "#!jinja|yaml|gpg\n{{ grains.id }}: "+two+"\nurl: \"x://"+strings.TrimSuffix(two[1:], `\n"`)+"@host\"\n")
	whole, _ := strconv.Unquote(encrypt("whole: file\n"))
	s.Write("pillar/c.sls", "#!gpg|yaml\n"+whole)
	s.Write("store.yaml", "db: {password: "+two+"}")
	s.local("gpg_keydir: $SITE/keys\nstore: {driver: yaml, gpg: true, files: [$SITE/store.yaml]}\n")
	s.Expect(s.call("pillar.items"), 0, `"alias": {"list": [1, "één"]}`, `"web1": "two\nlines"`, `"x://two\nlines@host"`, `"whole": "file"`)
	s.Expect(s.call("sdb.get", "sdb://store/db:password"), 0, `"two\nlines"`)

	for _, bad := range []string{s.encrypter("other")("x"), one[:len(one)/2] + `"`} {
		s.Write("pillar/a.sls", "#!yaml|gpg\nfine: 1\nbad: "+bad)
		s.Expect(s.call("pillar.items"), 1, "a.sls:3", "cannot be decrypted")
	}
}

func TestDecryptingByKey(t *testing.T) {
	t.Parallel()
	s := newSite(t, "gpg")
	message := s.encrypter("keys")("plain")
	s.Write("pillar/top.sls", "base: {'*': [a]}")
	s.Write("pillar/a.sls", "db: {password: "+message+"}\nall: &all ["+message+"]\nkept: *all\n")
	s.local("gpg_keydir: $SITE/keys\ndecrypt_pillar: ['db:password', all: gpg, 'no:such:key']\n")
	s.Expect(s.call("pillar.items"), 0, `{"password": "plain"}`, `"all": ["plain"]`, `"kept": ["-----BEGIN`)
	s.Expect(s.call("pillar.items", "pillar={more: "+message+"}", "pillar_enc=gpg"), 0, `"more": "plain"`)
	s.Write("salt/show.sls", "a: {test.show_notification: [text: 'it is {{ pillar.more }}']}")
	s.Expect(s.call("state.apply", "show", "pillar={more: "+message+"}", "pillar_enc=gpg"), 0, "it is plain")
	s.local("gpg_keydir: $SITE/none\ndecrypt_pillar: [all]\n")
	s.Expect(s.call("pillar.items"), 1, "Failed to decrypt pillar key 'all'")
}

func TestAGrainCannotNameTheMastersSecret(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Write("salt/store.yaml", "key: hidden")
	s.Write("pillar/top.sls", "base: {'*': [a]}")
	s.Write("pillar/a.sls", "colour: {{ salt['config.get']('colour') }}\nlength: {{ salt['config.get']('own') | length }}")
	master := s.Master("master", "store: {driver: yaml, files: [$SITE/salt/store.yaml]}\nown: sdb://store/key\n")
	web1 := master.Minion("web1", "grains: {colour: 'sdb://store/key'}\n")
	master.AwaitUp("web1")
	s.Expect(web1.Run("salt-call", "pillar.items", "--out=yaml"), 0, "colour: sdb://store/key", "length: 6")
	s.lacks(web1.Run("salt-call", "cp.get_file_str", "salt://store.yaml").Stdout, "hidden")
	s.Expect(master.Run("salt-run", "sdb.get", "sdb://store/key"), 0, "hidden")
}

const rootToken = "the-masters-token"

// vault starts a server with secrets, policies and an AppRole, and returns its URL and the role's settings.
func (s site) vault() (address, approle string) {
	port := rig.FreePort(s.T)
	s.serve(port, "vault", "server", "-dev", "-dev-no-store-token", "-dev-root-token-id="+rootToken, fmt.Sprint("-dev-listen-address=127.0.0.1:", port))
	address = fmt.Sprint("http://127.0.0.1:", port)
	post := func(path, body string) {
		s.Eventually("Vault takes "+path, func() bool {
			request, err := http.NewRequest(http.MethodPost, address+"/v1/"+path, strings.NewReader(body))
			s.Check(err)
			request.Header.Set("X-Vault-Token", rootToken)
			response, err := http.DefaultClient.Do(request)
			s.Check(err)
			_, _ = io.Copy(io.Discard, response.Body)
			return response.Body.Close() == nil && response.StatusCode < 300
		})
	}
	post("sys/mounts/old", `{"type": "kv"}`)
	post("old/shared", `{"word": "version one"}`)
	for _, id := range []string{"web1", "db1"} {
		post("secret/data/minions/"+id, `{"data": {"password": "for `+id+`", "port": 5432}}`)
	}
	for name, rules := range map[string]string{
		"saltstack/minions":     `path "old/shared" {capabilities = ["read"]}`,
		"saltstack/minion/web1": `path "secret/data/minions/web1*" {capabilities = ["read"]}`,
		"master":                `path "*" {capabilities = ["read", "list", "create", "update", "delete", "sudo"]}`,
	} {
		body, _ := json.Marshal(map[string]string{"policy": rules})
		post("sys/policies/acl/"+name, string(body))
	}
	post("sys/auth/approle", `{"type": "approle"}`)
	post("auth/approle/role/master", `{"token_policies": ["master"]}`)
	post("auth/approle/role/master/role-id", `{"role_id": "the-role"}`)
	post("auth/approle/role/master/custom-secret-id", `{"secret_id": "the-secret-id"}`)
	return address, "{method: approle, role_id: the-role, secret_id: the-secret-id}"
}

func TestVault(t *testing.T) {
	t.Parallel()
	s := newSite(t, "vault")
	address, approle := s.vault()
	const pillar = "ext_pillar: [{vault: 'path=secret/minions/{minion}'}, {vault: {conf: path=old/shared, nesting_key: shared}}]\nstore: {driver: vault}\n"
	for i, auth := range []string{"{method: token, token: " + rootToken + "}", approle} {
		settings := pillar + "vault: {url: '" + address + "', auth: " + auth + "}\n"
		s.local(settings)
		s.Expect(s.call("vault.read_secret", "secret/minions/db1", "password"), 0, "for db1")
		s.Expect(s.call("vault.read_secret", "secret/minions/db1", "metadata=True"), 0, `"version": 1`)
		s.Expect(s.call("vault.read_secret", "secret/absent"), 1, "nothing at secret/absent")
		s.Expect(s.call("vault.read_secret", "secret/absent", "default=none"), 0, "none")
		s.Expect(s.call("vault.read_secret", "unmounted/a", "default=none"), 1, "no handler")
		s.Expect(s.call("vault.list_secrets", "secret/minions"), 0, `["db1", "web1"]`)
		s.Expect(s.call("vault.write_raw", "secret/new", "{a: 1}"), 0)
		s.Expect(s.call("sdb.set", "sdb://store/secret/new/b", "2"), 0)
		s.Expect(s.call("sdb.get", "sdb://store/secret/new"), 0, `{"a": 1, "b": 2}`)
		s.Expect(s.call("vault.write_secret", "secret/new", "a=3", "test=True"), 1, "no dry run")
		s.Expect(s.call("vault.write_secret", "secret/new", "a=3"), 0)
		s.Expect(s.call("sdb.get_or_set_hash", "sdb://store/secret/new/c", "4", "x"), 0, `"xxxx"`)
		s.Expect(s.call("sdb.get_or_set_hash", "sdb://store/secret/new/c"), 0, `"xxxx"`)
		s.Expect(s.call("sdb.get", "sdb://store/secret/new"), 0, `{"a": 3, "c": "xxxx"}`)
		s.Expect(s.call("vault.delete_secret", "secret/new"), 0)
		s.Expect(s.call("sdb.get", "sdb://store/secret/new/a"), 0, "null")

		master := s.Master(fmt.Sprint("master", i), settings+"pillar_opts: true\npeer_run: {web1: [vault.generate_token]}\n")
		master.AwaitReady()
		master.MinionConfig(fmt.Sprint("web", i), "web1", "store: {driver: vault}\n")
		master.MinionConfig(fmt.Sprint("other", i), "db1", "")
		web1 := func(words ...string) rig.Result {
			result := s.RunIn(fmt.Sprint("web", i), append([]string{"salt-call", "--out=json"}, words...)...)
			s.lacks(result.Stdout+result.Stderr, rootToken, "the-secret-id", "for db1", "hvs.")
			return result
		}
		s.Expect(web1("pillar.items"), 0, `"password": "for web1"`, `"port": 5432`, `"word": "version one"`)
		s.Expect(web1("sdb.get", "sdb://store/old/shared/word"), 0, "version one")
		s.Expect(web1("vault.read_secret", "secret/minions/db1", "default=none"), 1, "permission denied")
		s.Expect(web1("vault.read_secret", "secret/minions/web1/../db1"), 1, "not the path of a secret")
		s.Expect(web1("vault.read_secret", "auth/token/lookup-self"), 1, "may not")
		s.Expect(web1("vault.write_raw", "old/shared", "{a: 1}"), 1, "permission denied")
		s.Expect(s.RunIn(fmt.Sprint("other", i), "salt-call", "pillar.items"), 1, "ext_pillar vault")
		s.Expect(s.RunIn(fmt.Sprint("other", i), "salt-call", "vault.read_secret", "old/shared"), 1, "peer_run")
		s.lacks(master.Log(), rootToken, "the-secret-id")
	}

	master := s.Master("bare", "peer_run: {web1: [vault.generate_token]}\nvault: {url: '"+address+"', auth: {token: "+rootToken+"}, policies: ['{grains[absent]}']}\n")
	master.AwaitReady()
	master.MinionConfig("web", "web1", "")
	s.Expect(s.RunIn("web", "salt-call", "vault.read_secret", "old/shared"), 1, "no policy")
}
