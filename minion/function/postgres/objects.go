package postgres

import (
	"context"
	"fmt"

	"natron/internal/apps/postgres"
	"natron/internal/job"
	"natron/internal/value"
)

type tablespaceArgs struct {
	Name string `arg:"name,required" doc:"The tablespace."`
	postgres.Tablespace
	postgres.Connection
}

func createTablespace(ctx context.Context, env *job.Env, a tablespaceArgs) (value.Value, error) {
	return true, a.Open(ctx, env).Exec(ctx, a.Create(a.Name)...)
}

type inDatabase struct {
	In string `arg:"dbname,required" doc:"The database."`
	postgres.Login
}

type schemaArgs struct {
	inDatabase
	Name  string `arg:"name,required" doc:"The schema."`
	Owner string `arg:"owner" doc:"The role that owns a new schema."`
}

func listSchemas(ctx context.Context, env *job.Env, a inDatabase) (value.Value, error) {
	all, err := a.OpenIn(ctx, env, a.In).List(ctx, postgres.Schemas)
	return all.Clone(), err
}

func schemaExists(ctx context.Context, env *job.Env, a schemaArgs) (value.Value, error) {
	a.Database = a.In
	return exists(postgres.Schemas)(ctx, env, named{a.Name, postgres.Connection(a.Login)})
}

func createSchema(ctx context.Context, env *job.Env, a schemaArgs) (value.Value, error) {
	return true, a.OpenIn(ctx, env, a.In).Exec(ctx, postgres.CreateSchema(a.Name, a.Owner))
}

func removeSchema(ctx context.Context, env *job.Env, a schemaArgs) (value.Value, error) {
	return true, a.OpenIn(ctx, env, a.In).Exec(ctx, "DROP SCHEMA "+postgres.Name(a.Name))
}

type extensionArgs struct {
	named
	postgres.Extension
}

func createExtension(ctx context.Context, env *job.Env, a extensionArgs) (value.Value, error) {
	client := a.Open(ctx, env)
	current, err := client.Find(ctx, postgres.Extensions, a.Name)
	if err != nil {
		return nil, err
	}
	return true, client.Exec(ctx, a.Statements(a.Name, current)...)
}

type removalArgs struct {
	named
	postgres.Removal
}

func dropExtension(ctx context.Context, env *job.Env, a removalArgs) (value.Value, error) {
	return true, a.Open(ctx, env).Exec(ctx, a.Statement(a.Name))
}

type grantArgs struct {
	postgres.Grant
	postgres.Connection
}

func hasPrivileges(ctx context.Context, env *job.Env, a grantArgs) (value.Value, error) {
	statements, err := a.Open(ctx, env).Regrant(ctx, a.Grant, false)
	return len(statements) == 0, err
}

func regrant(revoke bool) func(context.Context, *job.Env, grantArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a grantArgs) (value.Value, error) {
		client := a.Open(ctx, env)
		statements, err := client.Regrant(ctx, a.Grant, revoke)
		if len(statements) == 0 {
			return false, err
		}
		return true, client.Exec(ctx, statements...)
	}
}

type holdersArgs struct {
	Object string `arg:"name,required" doc:"The object."`
	Kind   string `arg:"object_type,required" doc:"One of table, sequence, schema, tablespace, language, database, group and function."`
	Schema string `arg:"prepend" default:"public" doc:"The schema of a table or sequence."`
	postgres.Connection
}

func listPrivileges(ctx context.Context, env *job.Env, a holdersArgs) (value.Value, error) {
	return a.Open(ctx, env).Holders(ctx, postgres.Grant{Object: a.Object, Kind: a.Kind, Schema: a.Schema})
}

func getSchema(ctx context.Context, env *job.Env, a schemaArgs) (value.Value, error) {
	a.Database = a.In
	return get(postgres.Schemas)(ctx, env, named{a.Name, postgres.Connection(a.Login)})
}

type alterTablespaceArgs struct {
	named
	NewName  string      `arg:"new_name" doc:"Its new name."`
	NewOwner string      `arg:"new_owner" doc:"Its new owner."`
	Set      *value.Dict `arg:"set_option" doc:"Settings to change."`
	Reset    string      `arg:"reset_option" doc:"A setting to take away."`
}

func alterTablespace(ctx context.Context, env *job.Env, a alterTablespaceArgs) (value.Value, error) {
	var statements []string
	for option, setting := range a.Set.Named() {
		statements = append(statements, postgres.SetTablespaceOption(a.Name, option, setting))
	}
	for _, change := range [][2]string{{"RESET (%s)", a.Reset}, {"OWNER TO %s", a.NewOwner}, {"RENAME TO %s", a.NewName}} {
		if change[1] != "" {
			statements = append(statements, "ALTER TABLESPACE "+postgres.Name(a.Name)+" "+fmt.Sprintf(change[0], postgres.Name(change[1])))
		}
	}
	return true, a.Open(ctx, env).Exec(ctx, statements...)
}

type handOverArgs struct {
	In    string `arg:"dbname,required" doc:"The database."`
	Owner string `arg:"ownername,required" doc:"The new owner."`
	postgres.Connection
}

func handOver(ctx context.Context, env *job.Env, a handOverArgs) (value.Value, error) {
	return true, a.Open(ctx, env).HandOver(ctx, a.In, a.Owner)
}

// databaseFirst is a connection whose first argument is the database.
type databaseFirst struct {
	Database string `arg:"maintenance_db,required" doc:"The database."`
	User     string `arg:"user" doc:"The role to connect as."`
	Host     string `arg:"host" doc:"The server's host or socket folder."`
	Port     string `arg:"port" doc:"The server's port."`
	Password string `arg:"password" doc:"The password to connect with."`
	RunAs    string `arg:"runas" doc:"The system user that runs psql; postgres for a local server."`
}

func (d databaseFirst) connection() postgres.Connection {
	return postgres.Connection{User: d.User, Host: d.Host, Port: d.Port, Database: d.Database, Password: d.Password, RunAs: d.RunAs}
}

type languageArgs struct {
	Name string `arg:"name,required" doc:"The language."`
	databaseFirst
}

func listLanguages(ctx context.Context, env *job.Env, a databaseFirst) (value.Value, error) {
	all, err := a.connection().Open(ctx, env).List(ctx, postgres.Languages)
	names := &value.Dict{}
	for name := range all.Named() {
		names.Set(name, name)
	}
	return names, err
}

func languageExists(ctx context.Context, env *job.Env, a languageArgs) (value.Value, error) {
	return exists(postgres.Languages)(ctx, env, named{a.Name, a.connection()})
}

func createLanguage(ctx context.Context, env *job.Env, a languageArgs) (value.Value, error) {
	return true, a.connection().Open(ctx, env).Exec(ctx, "CREATE LANGUAGE "+postgres.Name(a.Name))
}

func removeLanguage(ctx context.Context, env *job.Env, a languageArgs) (value.Value, error) {
	return true, a.connection().Open(ctx, env).DropLanguage(ctx, a.Name)
}
