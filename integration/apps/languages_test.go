package apps

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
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
		{Function: "pip.uptodate", Args: venv + "name: all", Shows: "{'old': '1.0', 'new': '2.0'}"},
		{Function: "pip.installed", Args: venv + "name: Tiny_Pkg < 1.1", Verify: "ls " + folder + "/venv/lib/*/*/tiny_pkg-1.0*"},
		{Function: "pip.removed", Args: venv + "name: tiny.pkg, log: " + folder + "/log", Verify: "grep -i uninstalled " + folder + "/log"},
	}...)
	site, _ := caller(t, "")
	answers(site, strings.NewReplacer("VENV", fmt.Sprintf("bin_env='$SITE/venv', env_vars={'PIP_NO_INDEX': '1', 'PIP_FIND_LINKS': '%s'}", folder)).Replace(`
virtualenv.create('$SITE/venv') -> 'retcode': 0
virtualenv.get_site_packages('$SITE/venv') -> /site-packages
pip.version('$SITE/venv') -> .
pip.install('tiny-pkg==1.0', VENV) -> Successfully installed
pip.list_upgrades(VENV) -> {'tiny-pkg': '2.0 [wheel]'}
pip.upgrade_available('Tiny_Pkg', VENV) -> True
pip.upgrade(VENV) -> {'tiny-pkg': {'old': '1.0', 'new': '2.0'}}
pip.list('tiny', VENV) -> {'tiny-pkg': '2.0'}
pip.freeze(VENV) -> 'tiny-pkg==2.0'
pip.uninstall('tiny-pkg', VENV) -> Successfully uninstalled
pip.is_installed('tiny-pkg', VENV) -> False`))
}

func TestNpm(t *testing.T) {
	rig.NeedsProgram(t, "npm")
	t.Parallel()
	folder := t.TempDir()
	shell(t, "cd "+folder+`; mkdir package app; echo {} >app/package.json; echo '{"name":"tiny","version":"1.2.0"}' >package/package.json; tar czf tiny.tgz package`)
	offline := "env: [npm_config_offline: 'true', npm_config_cache: " + folder + "/cache], "
	place := offline + "dir: " + folder + "/app, "
	each(t, "", "find "+folder+"/app",
		contract.Row{Function: "npm.installed", Args: place + "name: " + folder + "/tiny.tgz", Verify: "ls " + folder + "/app/node_modules/tiny"},
		contract.Row{Function: "npm.removed", Args: place + "name: tiny"},
		contract.Row{Function: "npm.bootstrap", Args: offline + "name: $W", Verify: "ls node_modules/tiny",
			Setup: `echo '{"dependencies": {"tiny": "file:` + folder + `/tiny.tgz"}}' >package.json`},
		contract.Row{Function: "npm.cache_cleaned", Args: offline + "name: '', force: true", Verify: "test ! -e " + folder + "/cache/_cacache"})
	site, _ := caller(t, "")
	cache := "env={'npm_config_offline': 'true', 'npm_config_cache': '" + folder + "/cache'}"
	answers(site, strings.NewReplacer("APP", "dir='"+folder+"/app', "+cache, "CACHE", cache).Replace(`
npm.install('`+folder+`/tiny.tgz', dry_run=True, APP) -> 'added': 1
npm.install('`+folder+`/tiny.tgz', APP) -> 'added': 1
npm.list('tiny', APP) -> 'version': '1.2.0'
npm.uninstall('tiny', APP) -> True
npm.list(APP) -> {}
npm.cache_path(CACHE) -> /cache
npm.cache_list(CACHE) -> tiny.tgz
npm.cache_clean(force=True, CACHE) -> True
npm.cache_list(CACHE) -> []`))
}

// makeGems fills a repository, and makes an rbenv whose only Ruby is the machine's, with a home of its own.
const makeGems = `mkdir -p repo/gems rbenv/bin home
for v in 1.2 2.0; do
	echo "Gem::Specification.new { |s| s.name = 'tiny'; s.version = '$v'; s.summary = 'x'; s.authors = ['x'] }" >s
	gem build s -o repo/gems/tiny-$v.gem
done
gem generate_index -d repo
echo ':sources: []' >home/.gemrc
printf '#!/bin/sh\ntest "$1 $RBENV_VERSION" = "exec 3.1" || exit 9\nshift; HOME=%s GEM_HOME=%s exec "$@"' $PWD/home $PWD/home/gems >rbenv/bin/rbenv
chmod +x rbenv/bin/rbenv`

func TestGem(t *testing.T) {
	rig.NeedsProgram(t, "gem")
	t.Parallel()
	folder := t.TempDir()
	shell(t, "cd "+folder+"\n"+makeGems)
	repository := httptest.NewServer(http.FileServer(http.Dir(folder + "/repo")))
	t.Cleanup(repository.Close)
	config, source := "rbenv_root: "+folder+"/rbenv", repository.URL+"/"
	each(t, config, "find "+folder+"/home -path '*/specifications/*'; cat "+folder+"/home/.gemrc", []contract.Row{
		{Function: "gem.sources_add", Args: "ruby: 3.1, name: '" + source + "'"},
		{Function: "gem.installed", Args: "ruby: 3.1, name: tiny, version: '< 2'", Verify: "ls " + folder + "/home/gems/gems/tiny-1.2"},
		{Function: "gem.removed", Args: "ruby: 3.1, name: tiny"},
		{Function: "gem.sources_remove", Args: "ruby: 3.1, name: '" + source + "'"},
	}...)
	site, call := caller(t, config)
	answers(site, strings.ReplaceAll(`
gem.version('3.1') -> .
gem.sources_add('SOURCE', '3.1') -> added to sources
gem.sources_list('3.1') -> ['SOURCE']
gem.install('tiny', '3.1', version='1.2') -> True
gem.list_upgrades('3.1') -> {'tiny': '2.0'}
gem.update('tiny', '3.1') -> Gems updated: tiny
gem.list('tiny', '3.1') -> {'tiny': ['2.0', '1.2']}
gem.uninstall('tiny', '3.1') -> True
gem.sources_remove('SOURCE', '3.1') -> removed from sources`, "SOURCE", source))
	call(1, "", "gem.update", " ", "3.1")
}
