package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"natron/integration/rig"
)

// mixedStates is a number of templated files, directories and links, in a folder for each minion.
func (c *contest) mixedStates(count int) {
	c.Write("salt/top.sls", "base: {'*': [mixed]}\n")
	c.Write("salt/app.conf", "# {{ grains['id'] }}\nlisten {{ pillar['port'] + n }}\n{% for user in pillar['users'] %}allow {{ user }}\n{% endfor %}")
	c.Write("salt/mixed.sls", fmt.Sprintf(`{%% set top = '$SITE/out/' ~ grains['id'] %%}
{%% for n in range(%d) %%}
{{ top }}/d{{ n }}:
  file.directory:
    - mode: '0750'
    - makedirs: true
{%% for name in ['a', 'b'] %%}
{{ top }}/d{{ n }}/{{ name }}.conf:
  file.managed:
    - source: salt://app.conf
    - template: jinja
    - mode: '0640'
    - context: {n: {{ n }}}
    - require:
      - file: {{ top }}/d{{ n }}
{%% endfor %%}
{{ top }}/d{{ n }}/current:
  file.symlink:
    - target: a.conf
{%% endfor %%}
`, count/4))
}

func BenchmarkCall(b *testing.B) {
	compare(b, func(c *contest) {
		c.masterless()
		c.time("salt-call test.ping", 40, call("True", "test.ping"))
		c.mixedStates(1000)
		c.firstAndUnchanged("salt-call, 1,000 states", 10, 50, call("Succeeded: 1000\n", "state.apply"), c.remove("out"))
		c.Write("salt/top.sls", "base: {'*': [graph]}\n")
		c.Write("salt/graph.sls", "{% for n in range(5000) %}\ns{{ n }}:\n  test.nop:\n    - name: n{{ n }}\n{% if n > 4 %}    - require:\n"+
			"{% for back in range(1, 6) %}      - test: s{{ n - back }}\n{% endfor %}{% endif %}{% endfor %}\n")
		shown := call(`"__id__"`, "state.show_lowstate", "--out=json")
		shown.count = 5000
		c.time("state.show_lowstate, 5,000 states with requisites", 15, shown)
	})
}

// family times an SLS that the first run settles.
func (c *contest) family(name string, states int, sls string) {
	c.T.Helper()
	c.Write("salt/"+name+".sls", sls)
	if c.isSalt && strings.Contains(c.RunIn("local", "salt-call", "state.apply", name).Stdout, "is not available") {
		c.rows = append(c.rows, row{}) // later Salts have dropped some families
		return
	}
	c.time(fmt.Sprintf("%s, %d states: no change", name, states), 5, call("Failed:", "state.apply", name))
}

func each(count int, declaration string) string {
	return fmt.Sprintf("{%% for n in range(%d) %%}\ns{{ n }}:\n  %s\n{%% endfor %%}\n", count, declaration)
}

func BenchmarkFileFamilies(b *testing.B) {
	compare(b, func(c *contest) {
		c.masterless()
		c.Write("edited", strings.Repeat("some setting = its value\n", 200))
		c.family("append", 200, each(200, "file.append: [{name: $SITE/edited}, {text: 'line {{ n }}.'}]"))
		c.family("serialize", 200, each(200, "file.serialize: [{name: '$SITE/data{{ n }}'}, {dataset: {n: {{ n }}}}]"))
		c.family("ini", 200, each(200, "ini.options_present: [{name: $SITE/app.ini}, {sections: {main: {k{{ n }}: v}}}]"))
		c.family("line", 200, each(200, "file.line: [{name: $SITE/edited}, {mode: replace}, {match: '^line {{ n }}[.!]'}, {content: 'line {{ n }}!'}]"))
		c.family("blockreplace", 200, each(200, "file.blockreplace: [{name: $SITE/edited}, {marker_start: '<{{ n }}>'}, {marker_end: '</{{ n }}>'}, {append_if_not_found: true}]"))
		c.family("keyvalue", 200, each(200, "file.keyvalue: [{name: $SITE/edited}, {key: k{{ n }}}, {value: v}, {append_if_not_found: true}]"))
		c.family("environ", 200, each(200, "environ.setenv: [{name: V{{ n }}}, {value: v}]"))
		c.family("grains", 50, each(50, "grains.present: [{name: g{{ n }}}, {value: v}]"))
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		defer server.Close()
		c.family("http", 50, each(50, "http.query: [{name: '"+server.URL+"/{{ n }}'}, {status: 200}]"))
		c.family("cmd", 200, each(200, "cmd.run: [{name: 'echo {{ n }}'}, {unless: 'true'}]"))
		c.Shell("git init -q origin; git -C origin -c user.name=a -c user.email=a@example.test commit -q --allow-empty -m first")
		c.family("git", 10, each(10, "git.latest: [{name: $SITE/origin}, {target: '$SITE/clone{{ n }}'}]"))

		large := strings.Repeat("some setting = its value\n", 500_000) + "port = 80\n"
		c.Write("salt/replace.sls", "$SITE/large:\n  file.replace: [{pattern: '^port = \\d+$'}, {repl: port = 8080}, {backup: false}]\n")
		c.firstAndUnchanged("file.replace, 500,000 lines", 5, 5, call("Succeeded: 1\n", "state.apply", "replace"), func() { c.Write("large", large) })
		c.Shell("mkdir tree; for n in $(seq 2000); do seq $n 3000 > tree/f$n; done; tar czf salt/tree.tgz tree")
		c.Write("salt/archive.sls", "$SITE/unpacked:\n  archive.extracted: [{source: 'salt://tree.tgz'}]\n")
		c.firstAndUnchanged("archive.extracted, 2,000 files", 5, 5, call("Succeeded: 1\n", "state.apply", "archive"), c.remove("unpacked"))
	})
}

// sampleKey is a whole ed25519 key, which differs for each n below 9,000.
const sampleKey = "AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB{{ 1000 + n }}"

// BenchmarkLargeFamilies has ten times the usual size of what could grow faster than its input.
func BenchmarkLargeFamilies(b *testing.B) {
	compare(b, func(c *contest) {
		c.masterless()
		c.Write("local/minion.d/hosts.conf", "hosts.file: $SITE/hosts\n")
		c.Shell("touch edited hosts")
		c.family("append", 2000, each(2000, "file.append: [{name: $SITE/edited}, {text: 'line {{ n }}.'}]"))
		c.family("keyvalue", 2000, each(2000, "file.keyvalue: [{name: $SITE/edited}, {key: k{{ n }}}, {value: v}, {append_if_not_found: true}]"))
		c.family("ini", 2000, each(2000, "ini.options_present: [{name: $SITE/app.ini}, {sections: {main: {k{{ n }}: v}}}]"))
		c.family("host", 1000, each(1000, "host.present: [{name: h{{ n }}}, {ip: '10.0.{{ n // 250 }}.{{ n % 250 }}'}]"))
		c.Shell("mkdir tree; cd tree; for n in $(seq 20); do mkdir $n; (cd $n; seq 1000 | xargs touch); done; cd ..; tar czf salt/tree.tgz tree")
		c.Write("salt/archive.sls", "$SITE/unpacked:\n  archive.extracted: [{source: 'salt://tree.tgz'}]\n")
		c.firstAndUnchanged("archive.extracted, 20,000 files", 5, 5, call("Succeeded: 1\n", "state.apply", "archive"), c.remove("unpacked"))
		c.Write("salt/modes.sls", "$SITE/tree:\n  file.directory: [{dir_mode: 755}, {file_mode: 644}, {recurse: [mode]}]\n")
		c.time("file.directory with recurse, 20,000 files: no change", 5, call("Succeeded: 1", "state.apply", "modes"))
	})
}

func BenchmarkSystemFamilies(b *testing.B) {
	rig.NeedsRoot(b)
	compare(b, func(c *contest) {
		c.masterless()
		c.family("pkg", 8, "{% for name in 'bash coreutils dpkg grep gzip sed tar util-linux'.split() %}\n{{ name }}: pkg.installed\n{% endfor %}")
		c.family("group", 30, each(30, "group.present: [{name: 'bench{{ n }}'}]"))
		c.family("user", 30, each(30, "user.present: [{name: 'bench{{ n }}'}, {gid: 'bench{{ n }}'}]"))
		c.family("host", 100, each(100, "host.present: [{name: 'h{{ n }}.example.test'}, {ip: '192.0.2.{{ n }}'}]"))
		c.family("cron", 30, each(30, "cron.present: [{name: 'true {{ n }}'}, {minute: {{ n }}}, {month: 2}, {daymonth: 31}]"))
		c.family("ssh_auth", 100, each(100, "ssh_auth.present: [{name: 'AAAAC3NzaC1lZDI1NTE5AAAAI{{ 100 + n }}'}, {enc: ssh-ed25519}, {user: bench0}]"))
		c.family("ssh_known_hosts", 30, each(30, "ssh_known_hosts.present: [{name: h{{ n }}}, {user: bench0}, {enc: ssh-ed25519}, {key: "+sampleKey+"}]"))
		c.family("alias", 100, each(100, "alias.present: [{name: a{{ n }}}, {target: root}]"))
		c.family("debconf", 10, each(10, "debconf.set: [{name: bench}, {data: {bench/q{{ n }}: {type: string, value: v}}}]"))
		c.family("pkgrepo", 10, each(10, "pkgrepo.managed: [{name: 'deb file:/bench{{ n }} stable main'}, {file: /etc/apt/sources.list.d/bench.list}, {refresh: false}]"))
		c.family("alternatives", 10, each(10, "alternatives.install: [{name: 'bench{{ n }}'}, {link: '/usr/bin/bench{{ n }}'}, {path: /bin/true}, {priority: 1}]"))
		c.Shell(`for n in $(seq 0 9); do printf '#!/bin/sh\nexit 0\n' > /etc/init.d/bench$n; chmod +x /etc/init.d/bench$n; done`)
		c.family("service", 10, each(10, "service.running: [{name: 'bench{{ n }}'}]"))
	})
}
