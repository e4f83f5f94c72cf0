// Package mysql holds the execution functions for MySQL and MariaDB, which exist only where a client does.
package mysql

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"natron/internal/apps/mysql"
	"natron/internal/apps/program"
	"natron/internal/job"
	"natron/internal/value"
)

// Functions returns the mysql family.
func Functions() []job.Function {
	return job.Where(program.Installed("mariadb", "mysql"),
		job.Query("mysql.version", "Returns the server's version.", version),
		job.Query("mysql.status", "Returns the server's status variables.", status),
		job.Define("mysql.query", "Runs SQL, and returns its rows or how many it changed.", query),
		job.Define("mysql.file_query", "Runs a local or served file of SQL.", queryFile),
		job.Query("mysql.showvariables", "Lists the session's variables.", show("SHOW VARIABLES")),
		job.Query("mysql.showglobal", "Lists the server's variables.", show("SHOW GLOBAL VARIABLES")),
		job.Query("mysql.processlist", "Lists the server's connections.", show("SHOW FULL PROCESSLIST")),
		job.Query("mysql.get_master_status", "Returns the position of the binary log.", showOne("SHOW MASTER STATUS")),
		job.Query("mysql.get_slave_status", "Describes the server as a replica.", showOne("SHOW SLAVE STATUS")),
		job.Query("mysql.slave_lag", "Returns a replica's lag in seconds: -1 for no replica, -2 if it is not connected.", replicaLag),
		job.Query("mysql.plugins_list", "Lists the plugins.", listPlugins),
		job.Query("mysql.plugin_status", "Returns a plugin's status, or empty text.", pluginStatus),
		job.Define("mysql.plugin_add", "Installs a plugin.", addPlugin),
		job.Define("mysql.plugin_remove", "Uninstalls a plugin.", removePlugin),
		job.Define("mysql.db_check", "Checks the tables of a database.", maintain("CHECK")),
		job.Define("mysql.db_repair", "Repairs the tables of a database.", maintain("REPAIR")),
		job.Define("mysql.db_optimize", "Optimizes the tables of a database.", maintain("OPTIMIZE")),
		job.Query("mysql.user_info", "Returns an account's row of mysql.user, or None.", userInfo),
		job.Query("mysql.verify_login", "Reports whether a name and a password can log in.", verifyLogin),
		job.Query("mysql.db_list", "Lists the databases.", listDatabases),
		job.Query("mysql.db_exists", "Reports whether a database exists.", databaseExists),
		job.Query("mysql.db_get", "Returns a database's character set and collation, or False.", getDatabase),
		job.Query("mysql.db_tables", "Lists the tables of a database, or returns False.", listTables),
		job.Define("mysql.db_create", "Creates a database.", setDatabase("CREATE")),
		job.Define("mysql.alter_db", "Changes a database's character set or collation.", setDatabase("ALTER")),
		job.Define("mysql.db_remove", "Drops a database.", removeDatabase),
		job.Query("mysql.user_list", "Lists the accounts.", listUsers),
		job.Query("mysql.user_exists", "Reports whether an account exists, with a password if one is given.", userExists),
		job.Define("mysql.user_create", "Creates an account.", setUser("CREATE")),
		job.Define("mysql.user_chpass", "Changes an account's password.", setUser("ALTER")),
		job.Define("mysql.user_remove", "Drops an account.", removeUser),
		job.Query("mysql.user_grants", "Lists an account's grants, or returns False.", userGrants),
		job.Query("mysql.grant_exists", "Reports whether an account has privileges.", grantExists),
		job.Define("mysql.grant_add", "Grants privileges.", addGrant),
		job.Define("mysql.grant_revoke", "Revokes privileges.", revokeGrant),
	)
}

// answer says False of a server that is not there yet, as templates ask before states install it.
func answer(env *job.Env, result value.Value, err error) (value.Value, error) {
	if _, waits := errors.AsType[*program.NotReady](err); waits {
		env.Log.Error("Cannot ask MySQL", "error", err)
		return job.Exit{Value: false, Code: 1}, nil
	}
	return result, err
}

func version(ctx context.Context, env *job.Env, a mysql.Connection) (value.Value, error) {
	rows, err := a.Open(ctx, env).Ask(ctx, "SELECT VERSION() v")
	if len(rows) == 0 {
		return answer(env, "", err)
	}
	return rows[0].Text("v"), nil
}

func status(ctx context.Context, env *job.Env, a mysql.Connection) (value.Value, error) {
	rows, err := a.Open(ctx, env).Rows(ctx, "SHOW STATUS")
	variables := &value.Dict{}
	for _, row := range rows {
		variables.Set(row.Text("Variable_name"), row.Text("Value"))
	}
	return variables, err
}

type queryArgs struct {
	Database string `arg:"database,required" doc:"The database to run it in."`
	Query    string `arg:"query,required" doc:"The SQL."`
	mysql.Connection
}

func query(ctx context.Context, env *job.Env, a queryArgs) (value.Value, error) {
	return a.Open(ctx, env).In(a.Database).Query(ctx, a.Query)
}

func listDatabases(ctx context.Context, env *job.Env, a mysql.Connection) (value.Value, error) {
	all, err := a.Open(ctx, env).Databases(ctx)
	names := &value.List{}
	for _, database := range all {
		names.Append(database.Name)
	}
	return names, err
}

type databaseArgs struct {
	mysql.Database
	mysql.Connection
}

func databaseExists(ctx context.Context, env *job.Env, a databaseArgs) (value.Value, error) {
	found, err := a.Open(ctx, env).Database(ctx, a.Name)
	return answer(env, found != nil, err)
}

func getDatabase(ctx context.Context, env *job.Env, a databaseArgs) (value.Value, error) {
	found, err := a.Open(ctx, env).Database(ctx, a.Name)
	if found == nil {
		return answer(env, false, err)
	}
	return value.DictOf("character_set", found.Charset, "collate", found.Collate), nil
}

func listTables(ctx context.Context, env *job.Env, a databaseArgs) (value.Value, error) {
	client := a.Open(ctx, env)
	if found, err := client.Database(ctx, a.Name); found == nil {
		return answer(env, false, err)
	}
	names, err := client.Tables(ctx, a.Name)
	return value.ListFrom(names), err
}

func setDatabase(verb string) func(context.Context, *job.Env, databaseArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a databaseArgs) (value.Value, error) {
		return true, a.Open(ctx, env).Exec(ctx, a.Statement(verb))
	}
}

func removeDatabase(ctx context.Context, env *job.Env, a databaseArgs) (value.Value, error) {
	return true, a.Open(ctx, env).Exec(ctx, "DROP DATABASE "+mysql.Name(a.Name))
}

func listUsers(ctx context.Context, env *job.Env, a mysql.Connection) (value.Value, error) {
	rows, err := a.Open(ctx, env).Users(ctx)
	users := &value.List{}
	for _, row := range rows {
		users.Append(value.DictOf("User", row.Text("User"), "Host", row.Text("Host")))
	}
	return users, err
}

type accountArgs struct {
	User string `arg:"user,required" doc:"The account's user."`
	Host string `arg:"host" default:"localhost" doc:"The account's host."`
	mysql.Connection
}

func (a accountArgs) account() mysql.Account { return mysql.Account{User: a.User, Host: a.Host} }

type userArgs struct {
	accountArgs
	mysql.Credential
}

func userExists(ctx context.Context, env *job.Env, a userArgs) (value.Value, error) {
	exists, matches, err := a.Open(ctx, env).Examine(ctx, a.account(), a.Credential)
	return answer(env, matches || exists && a.Check() != nil, err)
}

func setUser(verb string) func(context.Context, *job.Env, userArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a userArgs) (value.Value, error) {
		return true, a.Open(ctx, env).SetUser(ctx, verb, a.account(), a.Credential)
	}
}

func removeUser(ctx context.Context, env *job.Env, a accountArgs) (value.Value, error) {
	return true, a.Open(ctx, env).Exec(ctx, "DROP USER "+a.account().SQL())
}

func userGrants(ctx context.Context, env *job.Env, a accountArgs) (value.Value, error) {
	lines, err := a.Open(ctx, env).Grants(ctx, a.account())
	if len(lines) == 0 {
		return answer(env, false, err)
	}
	grants := &value.List{}
	for _, line := range lines {
		if grant, login, found := strings.Cut(line, " IDENTIFIED "); found {
			if line = grant; strings.Contains(login, " WITH GRANT OPTION") {
				line += " WITH GRANT OPTION"
			}
		}
		grants.Append(line)
	}
	return grants, nil
}

type grantArgs struct {
	mysql.Grant
	mysql.Connection
}

func grantExists(ctx context.Context, env *job.Env, a grantArgs) (value.Value, error) {
	standing, err := a.Open(ctx, env).Compare(ctx, a.Grant)
	return answer(env, err == nil && standing.Complete(), err)
}

func addGrant(ctx context.Context, env *job.Env, a grantArgs) (value.Value, error) {
	client := a.Open(ctx, env)
	standing, err := client.Compare(ctx, a.Grant)
	statements, invalid := standing.Give(a.SSL)
	if err = cmp.Or(err, invalid); err != nil {
		return nil, err
	}
	return true, client.Exec(ctx, statements...)
}

func revokeGrant(ctx context.Context, env *job.Env, a grantArgs) (value.Value, error) {
	client := a.Open(ctx, env)
	standing, err := client.Compare(ctx, a.Grant)
	if err != nil || len(standing.Revoke()) == 0 {
		return false, err
	}
	return true, client.Exec(ctx, standing.Revoke()...)
}
