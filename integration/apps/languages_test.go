package apps

import (
	"fmt"
	"testing"

	"natron/integration/contract"
	"natron/integration/rig"
)

const makeWheels = `for v in 1.0 2.0; do
	d=tiny_pkg-$v.dist-info; mkdir $d; touch $d/RECORD
	printf 'Metadata-Version: 2.1\nName: tiny-pkg\nVersion: %s\n' $v >$d/METADATA
	printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >$d/WHEEL
	python3 -m zipfile -c tiny_pkg-$v-py3-none-any.whl $d
done`

func TestPip(t *testing.T) {
	rig.NeedsProgram(t, "virtualenv")
	t.Parallel()
	folder := t.TempDir()
	shell(t, "cd "+folder+"\n"+makeWheels)
	offline := fmt.Sprintf("env_vars: {PIP_NO_INDEX: '1', PIP_FIND_LINKS: %s}, ", folder)
	venv := offline + "bin_env: " + folder + "/venv, "
	each(t, "", "find "+folder+" -name '*.dist-info'", []contract.Row{
		{Function: "virtualenv.managed", Args: offline + "name: " + folder + "/venv, requirements: 'salt://all.txt'", Verify: "ls " + folder + "/venv/lib/*/*/tiny_pkg-1.0*",
			Setup: "echo '-r base.txt' >../salt/all.txt; echo 'tiny-pkg<2' >../salt/base.txt"},
		{Function: "pip.installed", Args: venv + "name: Tiny_Pkg >= 1.1", Verify: "ls " + folder + "/venv/lib/*/*/tiny_pkg-2.0*"},
		{Function: "pip.removed", Args: venv + "name: tiny.pkg"},
	}...)
}

func TestNpm(t *testing.T) {
	rig.NeedsProgram(t, "npm")
	t.Parallel()
	folder := t.TempDir()
	shell(t, "cd "+folder+`; mkdir package app; echo {} >app/package.json; echo '{"name":"tiny","version":"1.2.0"}' >package/package.json; tar czf tiny.tgz package`)
	place := fmt.Sprintf("dir: %s/app, env: [npm_config_offline: 'true', npm_config_cache: %[1]s/cache], ", folder)
	each(t, "", "find "+folder+"/app",
		contract.Row{Function: "npm.installed", Args: place + "name: " + folder + "/tiny.tgz", Verify: "ls " + folder + "/app/node_modules/tiny"},
		contract.Row{Function: "npm.removed", Args: place + "name: tiny"})
}

func TestGem(t *testing.T) {
	rig.NeedsProgram(t, "gem")
	t.Parallel()
	folder := t.TempDir()
	shell(t, "cd "+folder+`; echo 'Gem::Specification.new { |s| s.name = "tiny"; s.version = "1.2"; s.summary = "x"; s.authors = ["x"] }' >s; gem build s
		printf '#!/bin/sh\ncd %s; export GEM_HOME=$PWD/home; test $1 != install || set -- "$@" --local; exec gem "$@"' $PWD >gem; chmod +x gem; mkdir home`)
	each(t, "", "find "+folder+" -name '*.gemspec'",
		contract.Row{Function: "gem.installed", Args: "name: tiny, version: '>= 1.1', gem_bin: " + folder + "/gem"},
		contract.Row{Function: "gem.removed", Args: "name: tiny, gem_bin: " + folder + "/gem"})
}
