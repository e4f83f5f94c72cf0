package apps

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"natron/integration/contract"
	"natron/integration/rig"
)

const postgresCalls = `
postgres.version() -> VERSION.
postgres.psql_query('SELECT 1 + 1 n;') -> [{'n': '2'}]
postgres.user_create('cat', rolepassword='x', createdb=True) -> True
postgres.user_create('cat') -> False
postgres.user_update('cat', connlimit=3) -> True
postgres.role_get('cat') -> 'can create databases': True, 'can login': True, 'replication': False, 'connections': 3
postgres.group_create('pets') -> True
postgres.group_update('pets', createroles=True) -> True
postgres.user_list()['pets'] -> 'can create roles': True, 'can create databases': False, 'can login': False
postgres.privileges_grant('cat', 'pets', 'group', grant_option=True) -> True
postgres.privileges_list('pets', 'group') -> {'cat': True}
postgres.db_create('zoo', owner='cat') -> True
postgres.db_alter('zoo', owner='pets') -> True
postgres.db_list()['zoo'] -> 'Owner': 'pets'
postgres.privileges_grant('cat', 'zoo', 'database', 'CREATE') -> True
postgres.has_privileges('cat', 'zoo', 'database', 'CREATE') -> True
postgres.privileges_list('zoo', 'database') -> 'cat': {'CREATE': False}
postgres.privileges_revoke('cat', 'zoo', 'database', 'ALL') -> True
postgres.has_privileges('cat', 'zoo', 'database', 'CREATE') -> False
postgres.schema_create('zoo', 'cage') -> True
postgres.owner_to('zoo', 'cat') -> True
postgres.schema_get('zoo', 'cage') -> 'owner': 'cat'
postgres.schema_list('zoo') -> 'cage': {
postgres.schema_remove('zoo', 'cage') -> True
postgres.schema_exists('zoo', 'cage') -> False
postgres.is_available_extension('hstore') -> True
postgres.available_extensions() -> 'hstore': {
postgres.get_available_extension('hstore') -> 'installed_version': ''
postgres.create_extension('hstore', ext_version='1.4') -> True
postgres.get_installed_extension('hstore') -> 'extversion': '1.4'
postgres.installed_extensions() -> 'hstore': {
postgres.drop_extension('hstore') -> True
postgres.is_installed_extension('hstore') -> False
postgres.language_remove('plpgsql', 'zoo') -> True
postgres.language_exists('plpgsql', 'zoo') -> False
postgres.language_create('plpgsql', 'zoo') -> True
postgres.language_list('zoo') -> 'plpgsql': 'plpgsql'
postgres.tablespace_create('far', '/srv/space') -> True
postgres.tablespace_alter('far', new_name='near', new_owner='cat', set_option={'seq_page_cost': 2}) -> True
postgres.tablespace_list()['near'] -> 'Owner': 'cat', 'ACL': '', 'Opts': '{seq_page_cost=2}'
postgres.tablespace_remove('near') -> True
postgres.tablespace_exists('near') -> False
postgres.db_remove('zoo') -> True
postgres.db_exists('zoo') -> False
postgres.user_remove('cat') -> True
postgres.group_remove('pets') -> True
postgres.user_exists('cat') -> False
postgres.cluster_list() -> 'VERSION/trial'
postgres.cluster_create('VERSION', 'spare') -> True
postgres.cluster_remove('VERSION', 'spare') -> True
postgres.cluster_exists('VERSION', 'spare') -> False
postgres.datadir_init('/srv/space/data', auth='trust') -> True
postgres.datadir_exists('/srv/space/data') -> True`

const mysqlCalls = `
mysql.version() -> MariaDB
mysql.status() -> 'Uptime': '
mysql.showvariables() -> {'Variable_name': 'skip_networking', 'Value': 'ON'}
mysql.showglobal() -> {'Variable_name': 'skip_networking', 'Value': 'ON'}
mysql.processlist() -> 'Info': 'SHOW FULL PROCESSLIST'
mysql.get_master_status() -> []
mysql.get_slave_status() -> []
mysql.slave_lag() -> -1
mysql.plugin_add('ed25519', 'auth_ed25519') -> True
mysql.plugin_status('ed25519') -> ACTIVE
mysql.plugins_list() -> {'name': 'ed25519', 'status': 'ACTIVE'}
mysql.plugin_remove('ed25519') -> True
mysql.db_create('zoo', 'latin1') -> True
mysql.alter_db('zoo', 'utf8mb4', 'utf8mb4_bin') -> True
mysql.db_get('zoo') -> {'character_set': 'utf8mb4', 'collate': 'utf8mb4_bin'}
mysql.db_list() -> 'zoo'
mysql.file_query('zoo', 'salt://cages.sql') -> 'rows affected': 2
mysql.db_check('zoo') -> [[{'Table': 'zoo.cage', 'Op': 'check', 'Msg_type': 'status', 'Msg_text': 'OK'}]]
mysql.db_repair('zoo', 'cage') -> 'Op': 'repair'
mysql.db_optimize('zoo', 'cage') -> 'Op': 'optimize'
mysql.user_create('cat', password='old') -> True
mysql.user_chpass('cat', password='new') -> True
mysql.user_exists('cat', password='old') -> False
mysql.verify_login('cat', 'old') -> False
mysql.verify_login('cat', 'new') -> True
mysql.user_list() -> {'User': 'cat', 'Host': 'localhost'}
mysql.user_info('cat') -> 'plugin': 'mysql_native_password'
mysql.grant_add('select', 'zoo.*', 'cat') -> True
mysql.user_grants('cat') -> GRANT SELECT ON
mysql.query('zoo', 'SELECT CURRENT_USER()', connection_default_file='$SITE/my.cnf', connection_default_group='pet') -> cat@localhost
mysql.grant_revoke('select', 'zoo.*', 'cat') -> True
mysql.grant_exists('select', 'zoo.*', 'cat') -> False
mysql.user_remove('cat') -> True
mysql.db_remove('zoo') -> True
mysql.db_exists('zoo') -> False`

func TestPostgres(t *testing.T) {
	rig.NeedsRoot(t)
	rig.NeedsProgram(t, "pg_createcluster")
	t.Parallel()
	version, port := shell(t, "ls /usr/lib/postgresql | tail -1"), strconv.Itoa(rig.FreePort(t))
	cluster := "name: trial, version: " + version
	each(t, "", "pg_lsclusters", contract.Row{Function: "postgres_cluster.present", Args: cluster + ", encoding: UTF8, locale: C, port: " + port})
	shell(t, "mkdir -p /run/postgresql; install -d -o postgres /run/postgresql /srv/space; pg_ctlcluster -o -F "+version+" trial start")
	t.Cleanup(func() { _ = exec.Command("pg_ctlcluster", version, "trial", "stop").Run() })
	config, psql := "postgres.port: "+port, "runuser -u postgres -- psql -Atq -p "+port
	is := func(query string) string { return `test "$(` + psql + ` shop -c "` + query + `")" = t` }
	const odd = `'o''d"d; \q :x é'`
	each(t, config, psql+` -c 'TABLE pg_authid' -c 'SELECT datname, datdba FROM pg_database'`, []contract.Row{
		{Function: "postgres_group.present", Args: "name: staff"},
		{Function: "postgres_user.present", Args: "name: " + odd + ", password: " + odd + ", groups: staff, valid_until: '2040-01-01'"},
		{Function: "postgres_user.present", Args: "name: ann, password: first-secret", Secret: "first-secret"},
		{Function: "postgres_user.present", Args: `name: ann, password: "it's-secret", encrypted: scram-sha-256, createdb: true`, Shows: "'password': True", Secret: "s-secret",
			Verify: `PGPASSWORD="it's-secret" psql -h 127.0.0.1 -U ann -p ` + port + " postgres -c 'SELECT 1'"},
		{Function: "postgres_user.present", Args: "name: bob, groups: nobody", Fails: `"nobody" does not exist`},
		{Function: "postgres_tablespace.present", Args: "name: space, directory: /srv/space, options: {seq_page_cost: 1.5}"},
		{Function: "postgres_tablespace.present", Args: "name: space, directory: /srv/space, owner: ann", Shows: "'owner': 'ann'"},
		{Function: "postgres_database.present", Args: "name: shop, encoding: UTF-8"},
		{Function: "postgres_database.present", Args: "name: shop, encoding: LATIN1", Fails: "wrong parameters"},
		{Function: "postgres_database.present", Args: "name: shop, owner: staff, owner_recurse: true",
			Setup:  psql + ` shop -c 'CREATE TABLE a (id serial); CREATE TABLE b (); CREATE FUNCTION f(int) RETURNS int RETURN 1'`,
			Verify: is("SELECT tableowner = 'staff' FROM pg_tables WHERE tablename = 'a'")},
		{Function: "postgres_schema.present", Args: "name: " + odd + ", dbname: shop, owner: ann"},
		{Function: "postgres_extension.present", Args: "name: hstore, maintenance_db: shop, ext_version: '1.4'"},
		{Function: "postgres_extension.present", Args: "name: hstore, maintenance_db: shop, ext_version: '1.7'", Shows: "Upgraded"},
		{Function: "postgres_privileges.present", Args: "name: ann, object_name: ALL, object_type: table, privileges: [SELECT, insert], maintenance_db: shop",
			Verify: is("SELECT has_table_privilege('ann', 'b', 'INSERT')")},
		{Function: "postgres_privileges.absent", Args: "name: ann, object_name: b, object_type: table, privileges: [ALL], maintenance_db: shop",
			Verify: is("SELECT NOT has_table_privilege('ann', 'b', 'SELECT')")},
		{Function: "postgres_privileges.present", Args: "name: ann, object_name: f(int), object_type: function, privileges: [EXECUTE], maintenance_db: shop"},
		{Function: "postgres_privileges.present", Args: "name: ann, object_name: shop, object_type: database, privileges: [ALL], grant_option: true"},
		{Function: "postgres_privileges.present", Args: "name: ann, object_name: staff, object_type: group"},
		{Function: "postgres_language.absent", Args: "name: plpgsql, maintenance_db: shop", Verify: is("SELECT count(*) = 0 FROM pg_language WHERE lanname = 'plpgsql'")},
		{Function: "postgres_language.present", Args: "name: plpgsql, maintenance_db: shop"},
		{Function: "postgres_extension.absent", Args: "name: hstore, maintenance_db: shop"},
		{Function: "postgres_schema.absent", Args: "name: " + odd + ", dbname: shop"},
		{Function: "postgres_database.absent", Args: "name: shop"},
		{Function: "postgres_tablespace.absent", Args: "name: space"},
		{Function: "postgres_user.absent", Args: "name: " + odd},
		{Function: "postgres_group.absent", Args: "name: staff"},
	}...)
	site, _ := caller(t, config+"\npostgres.bins_dir: /usr/lib/postgresql/"+version+"/bin")
	answers(site, strings.ReplaceAll(postgresCalls, "VERSION", version))
	each(t, "postgres.bins_dir: /usr/lib/postgresql/"+version+"/bin", "ls /srv/fresh", contract.Row{Function: "postgres_initdb.present",
		Args: "name: /srv/fresh/data, password: a-secret, checksums: true", Secret: "a-secret", Setup: "install -d -o postgres /srv/fresh", Verify: "test -f /srv/fresh/data/PG_VERSION"})
	each(t, "", "pg_lsclusters", contract.Row{Function: "postgres_cluster.absent", Args: cluster})
}

func TestMySQL(t *testing.T) {
	rig.NeedsRoot(t)
	rig.NeedsProgram(t, "mariadb-install-db")
	t.Parallel()
	folder := t.TempDir()
	options := "--no-defaults --user=root --datadir=" + folder + "/data --innodb-log-file-size=4M --innodb-flush-method=nosync"
	shell(t, "mariadb-install-db "+options+" --skip-test-db")
	server := exec.Command("/usr/sbin/mariadbd", strings.Fields(options+" --skip-networking --sql-mode=NO_BACKSLASH_ESCAPES,ANSI_QUOTES --socket="+folder+"/s")...)
	config, client := "mysql.unix_socket: "+folder+"/s", "mariadb --no-defaults -N -S "+folder+"/s"
	site, call := caller(t, config)
	site.Check(server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	site.Eventually("the server answers", func() bool { return exec.Command("sh", "-c", client+" -e 'SELECT 1'").Run() == nil })
	const odd = `'o''d"d#; \! é` + "`'"
	each(t, config, client+" -e 'SELECT * FROM mysql.global_priv; SELECT * FROM mysql.db; SHOW DATABASES'", []contract.Row{
		{Function: "mysql_database.present", Args: "name: my_shop, character_set: utf8"},
		{Function: "mysql_database.present", Args: "name: my_shop, character_set: utf8mb4, collate: utf8mb4_bin", Shows: "'now': 'utf8mb4_bin'"},
		{Function: "mysql_user.present", Args: "name: " + odd + ", password: " + odd},
		{Function: "mysql_user.present", Args: "name: ann, unix_socket: true"},
		{Function: "mysql_user.present", Args: "name: ann, password: a-secret", Secret: "a-secret", Verify: client + " -u ann -pa-secret -e 'SELECT 1'"},
		{Function: "mysql_user.present", Args: "name: bob", Fails: "Either password"},
		{Function: "mysql_grants.present", Args: "grant: all, database: my_shop.*, grant_option: true, user: " + odd},
		{Function: "mysql_query.run", Args: "database: my_shop, query: 'CREATE TABLE t (id int, Note text)', connection_user: " + odd + ", connection_pass: " + odd, Always: true},
		{Function: "mysql_query.run_file", Args: "database: my_shop, query_file: $W/q, output: $W/out, overwrite: false",
			Setup: `echo 'INSERT INTO t VALUES (7, NULL); SELECT id FROM t;' >q`, Verify: "grep -x id:7 out"},
		{Function: "mysql_grants.present", Args: "grant: 'select (id, note),insert', database: my_shop.t, user: ann"},
		{Function: "mysql_grants.present", Args: "grant: delete, database: my_shop.t, user: ann, revoke_first: true", Verify: client + ` -e 'SHOW GRANTS FOR ann@localhost' | grep 'GRANT DELETE ON'`},
		{Function: "mysql_grants.present", Args: "grant: replication client, database: '*.*', user: ann, ssl_option: [SSL: true]"},
		{Function: "mysql_grants.present", Args: "grant: select, database: my_shop.*, user: nobody", Fails: "MySQL Error 1141"},
		{Function: "mysql_grants.absent", Args: "grant: 'delete,update', database: my_shop.t, user: ann"},
		{Function: "mysql_user.absent", Args: "name: " + odd},
	}...)
	call(0, `"t"`, "mysql.db_tables", "my_shop")
	call(0, `"rows affected": 1`, "mysql.query", "my_shop", "DELETE FROM t")
	call(0, `"rows returned": 0`, "mysql.query", "my_shop", "SELECT * FROM t;")
	site.Write("salt/cages.sql", "\ufeffCREATE TABLE cage (id int);\r\nINSERT INTO cage VALUES (1), (2);\r\n")
	site.Write("my.cnf", "[client]\nsocket="+folder+"/s\n[pet]\nuser=cat\npassword=new\n[other]\nuser=dog\n")
	answers(site, mysqlCalls)
	each(t, config, "", contract.Row{Function: "mysql_database.absent", Args: "name: my_shop"})
}
