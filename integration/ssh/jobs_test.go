package ssh

import (
	"strings"
	"testing"

	"natron/integration/rig"
)

func TestTargetsAndRosterData(t *testing.T) {
	l := newLab(t, "")
	l.Write("etc/master.d/groups.conf", "ssh_list_nodegroups: {pair: [web1, db1]}\nnodegroups: {dbs: 'db* and not db2'}\nssh_minion_opts: {shade: {a: 1}}")
	l.roster("web1: {cmd_umask: 027, grains: {role: front}, minion_opts: {shade: {b: 2}}}\n{%% for n in [1, 2] %%}\ndb{{ n }}: 127.0.0.1\n{%% endfor %%}")
	for target, want := range map[string]string{
		"db?": "db1 db2", "-L web1,db2": "web1 db2", "-E (web|db)1": "web1 db1", "-N pair": "web1 db1", "-N dbs": "db1", "root@spare": "spare",
	} {
		result := l.ssh(append(strings.Fields(target), "--static", "--out=newline_values_only", "grains.get", "id")...)
		if got := strings.Join(strings.Fields(result.Stdout), " "); got != want || result.Status != 0 {
			t.Errorf("%s: wanted %s, got %+v", target, want, result)
		}
	}
	l.Expect(l.ssh("web1", "grains.get", "role"), 0, "front")
	l.Expect(l.ssh("web1", "--out=txt", "config.get", "shade"), 0, "{'a': 1, 'b': 2}")
	l.Expect(l.ssh("web1", "cmd.shell", "umask"), 0, "0027")
	l.Expect(l.ssh("-H"), 0, "db2:", "127.0.0.1")
}

func TestUploadsOnceAndWipes(t *testing.T) {
	l := newLab(t, "")
	l.roster("web1: {thin_dir: \"~/it's thin\"}")
	const listing = "ls -li --full-time home/*/.natron-0/natron-*"
	l.pings()
	first := l.Shell(listing)
	l.pings()
	if second := l.Shell(listing); second != first || l.Shell("stat -c %a home/*/.natron-0") != "700\n" {
		t.Errorf("the program was %s, and is %s", first, second)
	}
	l.pings("--wipe")
	if left := l.Shell("ls -A home"); left != "" {
		t.Errorf("--wipe left %s", left)
	}
}

func TestSecretsStayWithTheOperator(t *testing.T) {
	l := newLab(t, "")
	l.roster("web1: {thin_dir: $SITE/thin, grains: {role: front}}\nweb2: {}")
	l.Write("etc/master.d/roots.conf", "file_roots: {base: [$SITE/salt, $SITE]}")
	l.Write("pillar/top.sls", "base: {'role:front': [{match: grain}, front], web2: [broken]}")
	l.Write("pillar/front.sls", "word: {{ 'swordfish' | reverse }}")
	l.Write("pillar/broken.sls", "word: hunter2 {{ nonesuch.x }}")
	l.Write("salt/conf", "{{ pillar.word }}")
	l.Write("salt/app.sls", "$SITE/out:\n  file.managed: [{source: 'salt://conf'}, {template: jinja}]\n")
	l.Expect(l.ssh("web1", "state.apply", "app"), 0, "Succeeded: 1")
	l.Expect(l.ssh("web1", "cp.get_template", "salt://conf", ""), 0)
	if holders := l.Shell("grep -rl hsifdrows thin home out"); holders != "out\n" {
		t.Errorf("the pillar is in %q", holders)
	}
	l.Expect(l.ssh("web1", "--out=txt", "cp.get_file_str", "salt://key.pub"), 0, "ssh-ed25519")
	for _, path := range []string{"key", "etc/roster", "pillar/broken.sls"} {
		if result := l.ssh("web1", "--out=txt", "cp.get_file_str", "salt://"+path); result.Stdout != "web1: False\n" {
			t.Errorf("%s is served: %+v", path, result)
		}
	}
	result := l.ssh("web2", "state.apply", "app")
	l.Expect(result, 1, "broken.sls:1", "nonesuch")
	if strings.Contains(result.Stdout, "hunter2") {
		t.Errorf("the host was told the pillar's source: %s", result.Stdout)
	}
}

func TestLargeFileAndResult(t *testing.T) {
	l := newLab(t, "")
	l.Shell("mkdir salt; head -c 20000000 /dev/urandom > salt/large")
	l.Expect(l.ssh("web1", "cp.get_file", "salt://large", l.Path("copy")), 0)
	l.Shell("cmp salt/large copy")
	l.Expect(l.ssh("web1", "--out=json", "cmd.run", "seq 500000"), 0, `499999\n500000"`)
	l.Write("etc/master.d/limit.conf", "max_return_bytes: 3000000")
	l.Expect(l.ssh("web1", "cmd.run", "seq 500000"), 1, "larger than 3000000 bytes")
}

func TestSitePython(t *testing.T) {
	rig.NeedsProgram(t, "python3")
	l := newLab(t, "")
	l.roster("web1: {thin_dir: $SITE/thin}")
	l.Write("etc/master.d/pillar.conf", "ext_pillar: [{stock: {}}]")
	l.Write("salt/_pillar/stock.py", "def ext_pillar(minion_id, pillar):\n    return {'item': 'tea for ' + minion_id}\n")
	l.Write("salt/_grains/rack.py", "def rack():\n    return {'rack': 'r7'}\n")
	l.Write("salt/_modules/shop.py", "def sell():\n    return __pillar__['item']\n")
	l.Expect(l.ssh("web1", "grains.get", "rack"), 0, "r7")
	l.Expect(l.ssh("web1", "shop.sell"), 0, "tea for web1")
	l.Write("salt/_modules/shop.py", "def sell():\n    return 'sold out'\n")
	l.Expect(l.ssh("web1", "shop.sell"), 0, "sold out")
}

func TestGitTreesAreFreshInEachRun(t *testing.T) {
	rig.NeedsProgram(t, "git")
	l := newLab(t, "")
	l.Write("etc/master.d/git.conf", "fileserver_backend: [gitfs]\ngitfs_remotes: ['file://$SITE/repo']\next_pillar: [{git: [{'master file://$SITE/repo': [root: pillar]}]}]")
	l.Write("repo/pillar/top.sls", "base: {'*': [word]}")
	l.Shell("git init -q -b master repo")
	for _, word := range []string{"first", "second"} {
		l.Write("repo/note", word)
		l.Write("repo/pillar/word.sls", "word: "+word)
		l.Shell("cd repo; git add .; git -c user.name=a -c user.email=a@example.test commit -q -m " + word)
		l.Expect(l.ssh("web1", "cp.get_file_str", "salt://note"), 0, word)
		l.Expect(l.ssh("web1", "pillar.get", "word"), 0, word)
	}
}
