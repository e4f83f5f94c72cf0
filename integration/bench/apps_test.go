package bench

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"natron/integration/rig"
)

func BenchmarkDatabaseFamilies(b *testing.B) {
	rig.NeedsRoot(b)
	rig.NeedsProgram(b, "pg_createcluster")
	rig.NeedsProgram(b, "mariadb-install-db")
	compare(b, func(c *contest) {
		c.masterless()
		port := strconv.Itoa(rig.FreePort(b))
		cluster := "$(ls /usr/lib/postgresql | tail -1) bench"
		c.Shell("install -d -o postgres /run/postgresql; pg_createcluster --start --port " + port + " " + cluster)
		c.T.Cleanup(func() { c.Shell("pg_dropcluster --stop " + cluster) })
		c.family("postgres", 20, each(20, "postgres_user.present: [{name: 'u{{ n }}'}, {password: 'p{{ n }}'}, {db_port: "+port+"}]"))

		options := "--no-defaults --user=root --datadir=" + c.Path("data")
		c.Shell("mariadb-install-db " + options)
		server := exec.Command("/usr/sbin/mariadbd", strings.Fields(options+" --skip-networking --socket="+c.Path("socket"))...)
		c.Check(server.Start())
		c.T.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
		c.Eventually("the server answers", func() bool {
			return exec.Command("mariadb", "--no-defaults", "-S", c.Path("socket"), "-e", "SELECT 1").Run() == nil
		})
		c.family("mysql", 50, each(50, "mysql_user.present: [{name: 'u{{ n }}'}, {password: 'p{{ n }}'}, {connection_unix_socket: $SITE/socket}]"))
	})
}

// makePackages makes ten packages for each language, and installs the gems.
const makePackages = `mkdir app wheels; echo {} >app/package.json
printf '#!/bin/sh\nGEM_HOME=%s/gems exec gem "$@"' $PWD >gem; chmod +x gem
for n in $(seq 0 9); do
	d=p$n-1.0.dist-info; mkdir $d p$n; touch $d/RECORD
	printf 'Metadata-Version: 2.1\nName: p%s\nVersion: 1.0\n' $n >$d/METADATA
	printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >$d/WHEEL
	python3 -m zipfile -c wheels/p$n-1.0-py3-none-any.whl $d
	echo "{\"name\": \"p$n\", \"version\": \"1.0.0\"}" >p$n/package.json
	echo "Gem::Specification.new { |s| s.name = 'p$n'; s.version = '1'; s.summary = 'x'; s.authors = ['x'] }" >s; gem build s
done
./gem install --local --no-document *.gem
virtualenv venv
cd app; npm install --offline --cache ../npm-cache ../p?`

func BenchmarkLanguageFamilies(b *testing.B) {
	for _, name := range []string{"virtualenv", "npm", "gem"} {
		rig.NeedsProgram(b, name)
	}
	compare(b, func(c *contest) {
		c.masterless()
		c.Shell(makePackages)
		const offline = "{env_vars: {PIP_NO_INDEX: '1', PIP_FIND_LINKS: $SITE/wheels}}"
		c.family("pip", 10, each(10, "pip.installed: [{name: 'p{{ n }}'}, {bin_env: $SITE/venv}, "+offline+"]"))
		c.family("virtualenv", 3, each(3, "virtualenv.managed: [{name: '$SITE/venv{{ n }}'}, {pip_pkgs: [p0, p1]}, "+offline+"]"))
		c.family("npm", 10, each(10, "npm.installed: [{name: 'p{{ n }}'}, {dir: $SITE/app}]"))
		c.family("gem", 10, each(10, "gem.installed: [{name: 'p{{ n }}'}, {gem_bin: $SITE/gem}]"))
	})
}

func BenchmarkCertificates(b *testing.B) {
	rig.NeedsProgram(b, "openssl")
	compare(b, func(c *contest) {
		c.masterless()
		c.Write("local/minion.d/x509.conf", "features: {x509_v2: true}\n") // Salt's faster module, which needs no M2Crypto
		c.Shell("openssl req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.crt -subj /CN=ca; openssl genrsa -out web.key")
		c.family("x509", 30, each(30, "x509.certificate_managed: [{name: '$SITE/web{{ n }}.crt'}, {CN: 'web{{ n }}'}, {private_key: $SITE/web.key}, "+
			"{signing_private_key: $SITE/ca.key}, {signing_cert: $SITE/ca.crt}, {days_valid: 365}, {days_remaining: 30}]"))
	})
}
