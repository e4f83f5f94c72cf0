// Package postgres holds the execution functions for PostgreSQL, which exist only where psql does.
package postgres

import (
	"cmp"
	"context"
	"strconv"

	"natron/internal/apps/postgres"
	"natron/internal/apps/program"
	"natron/internal/job"
	"natron/internal/system/observed"
	"natron/internal/value"
)

// Functions returns the postgres family.
func Functions() []job.Function {
	roles := postgres.Roles(false)
	return append(job.Where(func(ctx context.Context, env *job.Env) bool { return postgres.Path(ctx, env, "psql") != "" },
		job.Query("postgres.version", "Returns the server's version.", version),
		job.Define("postgres.psql_query", "Returns the rows of a query, as dicts of text.", query),
		job.Query("postgres.db_list", "Describes every database.", list(postgres.Databases)),
		job.Query("postgres.db_exists", "Reports whether a database exists.", exists(postgres.Databases)),
		job.Define("postgres.db_create", "Creates a database.", createDatabase),
		job.Define("postgres.db_alter", "Changes a database's owner or tablespace.", alterDatabase),
		job.Define("postgres.db_remove", "Drops a database.", drop("DATABASE")),
		job.Query("postgres.user_list", "Describes every role.", listRoles),
		job.Query("postgres.role_get", "Describes a role, or returns None.", getRole),
		job.Query("postgres.user_exists", "Reports whether a role exists.", exists(roles)),
		job.Define("postgres.user_create", "Creates a role that can log in.", setRole(true, true)),
		job.Define("postgres.user_update", "Changes a user.", setRole(false, true)),
		job.Define("postgres.user_remove", "Drops a user.", drop("ROLE")),
		job.Define("postgres.group_create", "Creates a role that cannot log in.", setRole(true, false)),
		job.Define("postgres.group_update", "Changes a group.", setRole(false, false)),
		job.Define("postgres.group_remove", "Drops a group.", drop("ROLE")),
		job.Query("postgres.tablespace_list", "Describes every tablespace.", list(postgres.Tablespaces)),
		job.Query("postgres.tablespace_exists", "Reports whether a tablespace exists.", exists(postgres.Tablespaces)),
		job.Define("postgres.tablespace_create", "Creates a tablespace.", createTablespace),
		job.Define("postgres.tablespace_remove", "Drops a tablespace.", drop("TABLESPACE")),
		job.Query("postgres.schema_list", "Describes the schemas of a database.", listSchemas),
		job.Query("postgres.schema_exists", "Reports whether a schema exists.", schemaExists),
		job.Define("postgres.schema_create", "Creates a schema.", createSchema),
		job.Define("postgres.schema_remove", "Drops an empty schema.", removeSchema),
		job.Query("postgres.installed_extensions", "Describes the installed extensions.", list(postgres.Extensions)),
		job.Query("postgres.available_extensions", "Describes the extensions that can be installed.", list(postgres.Available)),
		job.Query("postgres.is_installed_extension", "Reports whether an extension is installed.", exists(postgres.Extensions)),
		job.Query("postgres.is_available_extension", "Reports whether an extension can be installed.", exists(postgres.Available)),
		job.Define("postgres.create_extension", "Installs or upgrades an extension.", createExtension),
		job.Define("postgres.drop_extension", "Drops an extension.", dropExtension),
		job.Query("postgres.get_installed_extension", "Describes an installed extension, or returns None.", get(postgres.Extensions)),
		job.Query("postgres.get_available_extension", "Describes an extension that can be installed, or returns None.", get(postgres.Available)),
		job.Query("postgres.language_list", "Lists the procedural languages of a database.", listLanguages),
		job.Query("postgres.language_exists", "Reports whether a database has a language.", languageExists),
		job.Define("postgres.language_create", "Installs a language.", createLanguage),
		job.Define("postgres.language_remove", "Drops a language.", removeLanguage),
		job.Query("postgres.schema_get", "Describes a schema, or returns None.", getSchema),
		job.Define("postgres.tablespace_alter", "Changes a tablespace's name, owner or settings.", alterTablespace),
		job.Define("postgres.owner_to", "Gives a role everything in a database.", handOver),
		job.Query("postgres.datadir_exists", "Reports whether a data folder has been initialized.", dataDirExists),
		job.Define("postgres.datadir_init", "Initializes a data folder.", createDataDir),
		job.Query("postgres.privileges_list", "Describes who has which privileges on an object.", listPrivileges),
		job.Query("postgres.has_privileges", "Reports whether a role has privileges on an object.", hasPrivileges),
		job.Define("postgres.privileges_grant", "Grants privileges, and reports whether any was missing.", regrant(false)),
		job.Define("postgres.privileges_revoke", "Revokes privileges, and reports whether any was held.", regrant(true)),
	), job.Where(program.Installed("pg_createcluster"),
		job.Query("postgres.cluster_list", "Lists the clusters as version/name.", listClusters),
		job.Query("postgres.cluster_exists", "Reports whether a cluster exists.", clusterExists),
		job.Define("postgres.cluster_create", "Creates a cluster.", createCluster),
		job.Define("postgres.cluster_remove", "Deletes a cluster with its data.", removeCluster),
	)...)
}

type named struct {
	Name string `arg:"name|username|groupname,required" doc:"The object's name."`
	postgres.Connection
}

func version(ctx context.Context, env *job.Env, a postgres.Connection) (value.Value, error) {
	rows, err := a.Open(ctx, env).Query(ctx, "SELECT current_setting('server_version') v", false)
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0].Get("v"), nil
}

type queryArgs struct {
	Query string `arg:"query,required" doc:"A query that returns rows."`
	postgres.Connection
	Write bool `arg:"write" doc:"Run it in a transaction that may write."`
}

func query(ctx context.Context, env *job.Env, a queryArgs) (value.Value, error) {
	defer observed.Forget(env)
	rows, err := a.Open(ctx, env).Query(ctx, a.Query, a.Write)
	return value.ListFrom(rows), err
}

func list(catalog postgres.Catalog) func(context.Context, *job.Env, postgres.Connection) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a postgres.Connection) (value.Value, error) {
		all, err := a.Open(ctx, env).List(ctx, catalog)
		return all.Clone(), err
	}
}

// exists says False of a server that is not there yet, as templates ask before states install it.
func exists(catalog postgres.Catalog) func(context.Context, *job.Env, named) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a named) (value.Value, error) {
		found, err := a.Open(ctx, env).Find(ctx, catalog, a.Name)
		if err != nil {
			env.Log.Error("Cannot ask PostgreSQL", "error", err)
			return job.Exit{Value: false, Code: 1}, nil
		}
		return found != nil, nil
	}
}

func get(catalog postgres.Catalog) func(context.Context, *job.Env, named) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a named) (value.Value, error) {
		all, err := a.Open(ctx, env).List(ctx, catalog)
		return value.Clone(all.Get(a.Name)), err
	}
}

func drop(keyword string) func(context.Context, *job.Env, named) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a named) (value.Value, error) {
		return true, a.Open(ctx, env).Exec(ctx, "DROP "+keyword+" "+postgres.Name(a.Name))
	}
}

type databaseArgs struct {
	named
	postgres.Database
}

func createDatabase(ctx context.Context, env *job.Env, a databaseArgs) (value.Value, error) {
	return true, a.Open(ctx, env).Exec(ctx, a.Create(a.Name))
}

func alterDatabase(ctx context.Context, env *job.Env, a databaseArgs) (value.Value, error) {
	return true, a.Open(ctx, env).AlterDatabase(ctx, a.Name, a.Database)
}

type rolesArgs struct {
	postgres.Connection
	Passwords bool `arg:"return_password,keyword" doc:"Include the hashes of passwords."`
}

func (a rolesArgs) roles(ctx context.Context, env *job.Env) (*value.Dict, error) {
	all, err := a.Open(ctx, env).List(ctx, postgres.Roles(a.Passwords))
	all = all.Clone()
	for name := range all.Named() {
		role := all.Dict(name)
		for _, flag := range []string{"superuser", "inherits privileges", "can create roles", "can create databases", "can login", "replication"} {
			role.Set(flag, role.Text(flag) == "t")
		}
		limit, _ := strconv.Atoi(role.Text("connections"))
		role.Update(value.DictOf("groups", value.ListFrom(postgres.GroupsOf(role)), "connections", limit, "can update system catalogs", nil))
		if role.Text("expiry time") == "" {
			role.Set("expiry time", nil)
		}
	}
	return all, err
}

func listRoles(ctx context.Context, env *job.Env, a rolesArgs) (value.Value, error) {
	return a.roles(ctx, env)
}

type getRoleArgs struct {
	Name string `arg:"name,required" doc:"The role."`
	rolesArgs
}

func getRole(ctx context.Context, env *job.Env, a getRoleArgs) (value.Value, error) {
	all, err := a.roles(ctx, env)
	return all.Get(a.Name), err
}

type roleArgs struct {
	named
	postgres.Role
	Secret value.Value `arg:"rolepassword,keyword" doc:"The role's password or its hash; False removes it."`
}

func setRole(create, logsIn bool) func(context.Context, *job.Env, roleArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a roleArgs) (value.Value, error) {
		client := a.Open(ctx, env)
		current, err := client.Find(ctx, postgres.Roles(false), a.Name)
		if err != nil || create != (current == nil) {
			return false, err
		} else if create {
			a.Login = cmp.Or(a.Login, &logsIn)
		}
		alter, err := client.AlterRole(ctx, a.Name, current, a.Role, a.Secret)
		if err != nil {
			return nil, err
		}
		return true, client.Exec(ctx, alter.Statements...)
	}
}
