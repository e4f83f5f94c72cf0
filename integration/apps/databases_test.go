package apps

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"natron/integration/contract"
	"natron/integration/rig"
)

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
		{Function: "postgres_extension.absent", Args: "name: hstore, maintenance_db: shop"},
		{Function: "postgres_schema.absent", Args: "name: " + odd + ", dbname: shop"},
		{Function: "postgres_database.absent", Args: "name: shop"},
		{Function: "postgres_tablespace.absent", Args: "name: space"},
		{Function: "postgres_user.absent", Args: "name: " + odd},
		{Function: "postgres_group.absent", Args: "name: staff"},
	}...)
	_, call := caller(t, config)
	call(0, `"n": "2"`, "postgres.psql_query", "SELECT 1 + 1 n;")
	call(0, "true", "postgres.user_create", "cat", "rolepassword=x", "createdb=True")
	call(0, `"can create databases": true`, "postgres.role_get", "cat")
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
	each(t, config, "", contract.Row{Function: "mysql_database.absent", Args: "name: my_shop"})
}
