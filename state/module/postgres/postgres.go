// Package postgres holds the states that manage PostgreSQL.
package postgres

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/apps/postgres"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

// Functions returns the postgres_* families.
func Functions() []state.Function {
	return []state.Function{
		plans.Define("postgres_user.present", "Ensures that a role that can log in exists.", rolePresent("User", true)),
		plans.Define("postgres_user.absent", "Ensures that a user does not exist.", absent("User", "ROLE", postgres.Roles(false))),
		plans.Define("postgres_group.present", "Ensures that a role that cannot log in exists.", rolePresent("Group", false)),
		plans.Define("postgres_group.absent", "Ensures that a group does not exist.", absent("Group", "ROLE", postgres.Roles(false))),
		plans.Define("postgres_database.present", "Ensures that a database exists.", databasePresent),
		plans.Define("postgres_database.absent", "Drops a database.", absent("Database", "DATABASE", postgres.Databases)),
		plans.Define("postgres_tablespace.present", "Ensures that a tablespace exists.", tablespacePresent),
		plans.Define("postgres_tablespace.absent", "Drops a tablespace.", absent("Tablespace", "TABLESPACE", postgres.Tablespaces)),
		plans.Define("postgres_schema.present", "Ensures that a schema exists in a database.", schemaPresent),
		plans.Define("postgres_schema.absent", "Drops an empty schema.", schemaAbsent),
		plans.Define("postgres_extension.present", "Installs or upgrades an extension.", extensionPresent),
		plans.Define("postgres_extension.absent", "Drops an extension.", extensionAbsent),
		plans.Define("postgres_language.present", "Installs a procedural language in a database.", languagePresent),
		plans.Define("postgres_language.absent", "Drops a procedural language.", languageAbsent),
		plans.Define("postgres_initdb.present", "Initializes a data folder.", dataDirPresent),
		plans.Define("postgres_privileges.present", "Grants privileges on an object.", privilegesPresent),
		plans.Define("postgres_privileges.absent", "Revokes privileges on an object.", privilegesAbsent),
		plans.Define("postgres_cluster.present", "Ensures that a cluster exists, on Debian's layout.", clusterPresent),
		plans.Define("postgres_cluster.absent", "Stops a cluster and deletes it with its data.", clusterAbsent),
	}
}

type named struct {
	Name string `arg:"name" doc:"The object's name."`
	postgres.Login
}

func (n named) is(what value.Value) *value.Dict { return value.DictOf(n.Name, what) }

func absent(kind, keyword string, catalog postgres.Catalog) func(context.Context, state.Env, named) (state.Plan, error) {
	return func(ctx context.Context, env state.Env, a named) (state.Plan, error) {
		return a.drop(ctx, env, kind, catalog, "DROP "+keyword+" "+postgres.Name(a.Name))
	}
}

func (n named) drop(ctx context.Context, env state.Env, kind string, catalog postgres.Catalog, statement string) (state.Plan, error) {
	client := n.Open(ctx, env.Env)
	if current, err := client.Find(ctx, catalog, n.Name); current == nil {
		return state.Unchanged("%s %s is not present, so it cannot be removed", kind, n.Name), err
	}
	return plans.Change(n.is("Absent"), client.Step(statement), "%s %s is set to be removed", "%s %s has been removed", kind, n.Name), nil
}

type roleArgs struct {
	named
	postgres.Role
	Secret          value.Value `arg:"password" doc:"The role's password or its hash; False removes it."`
	DefaultPassword value.Value `arg:"default_password" doc:"A password that is set only when the role is created."`
	RefreshPassword bool        `arg:"refresh_password" doc:"Set the password on every run, without reading the stored one."`
}

func rolePresent(kind string, logsIn bool) func(context.Context, state.Env, roleArgs) (state.Plan, error) {
	return func(ctx context.Context, env state.Env, a roleArgs) (state.Plan, error) {
		client := a.Open(ctx, env.Env)
		current, err := client.Find(ctx, postgres.Roles(a.Secret != nil && !a.RefreshPassword), a.Name)
		if err != nil {
			return state.Plan{}, err
		}
		if current == nil {
			a.Role.Login, a.Secret = cmp.Or(a.Role.Login, &logsIn), cmp.Or(a.Secret, a.DefaultPassword)
		}
		alter, err := client.AlterRole(ctx, a.Name, current, a.Role, a.Secret)
		changes, verb := a.is(alter.Changes), "updated"
		if current == nil {
			changes, verb = a.is("Present"), "created"
		} else if alter.Changes.Len() == 0 {
			return state.Unchanged("%s %s is already present", kind, a.Name), err
		}
		return plans.Change(changes, client.Step(alter.Statements...),
			kind+" %s is set to be %s", "The "+strings.ToLower(kind)+" %s has been %s", a.Name, verb), err
	}
}

type databaseArgs struct {
	named
	postgres.Database
}

func databasePresent(ctx context.Context, env state.Env, a databaseArgs) (state.Plan, error) {
	client := a.Open(ctx, env.Env)
	current, err := client.Find(ctx, postgres.Databases, a.Name)
	// PostgreSQL reads UTF-8 as UTF8, and en_US.utf8 is en_US.UTF-8.
	plain := func(text string) string { return strings.ToLower(strings.ReplaceAll(text, "-", "")) }
	unlike := func(column, wanted string) bool { return wanted != "" && plain(wanted) != plain(current.Text(column)) }
	differs := func(column, wanted string) bool { return wanted != "" && wanted != current.Text(column) }
	switch {
	case current == nil:
		return plans.Change(a.is("Present"), client.Step(a.Create(a.Name)), "Database %s is set to be created", "The database %s has been created", a.Name), err
	case unlike("Encoding", a.Encoding) || unlike("Collate", a.Collate) || unlike("Ctype", a.CType):
		return state.Plan{}, fmt.Errorf("Database %s has wrong parameters which couldn't be changed on fly.", a.Name)
	case differs("Owner", a.Owner) || differs("Tablespace", a.Tablespace):
		alter := func(ctx context.Context) error { return client.AlterDatabase(ctx, a.Name, a.Database) }
		return plans.Change(a.is("Parameters changed"), alter,
			"Database %s exists, but parameters need to be changed", "Parameters for database %s have been changed", a.Name), nil
	}
	return state.Unchanged("Database %s is already present", a.Name), nil
}

type tablespaceArgs struct {
	named
	postgres.Tablespace
}

func tablespacePresent(ctx context.Context, env state.Env, a tablespaceArgs) (state.Plan, error) {
	client := a.Open(ctx, env.Env)
	current, err := client.Find(ctx, postgres.Tablespaces, a.Name)
	if current == nil {
		return plans.Change(a.is("Present"), client.Step(a.Create(a.Name)...), "Tablespace %s is set to be created", "The tablespace %s has been created", a.Name), err
	} else if current.Text("Location") != filepath.Clean(a.Location) {
		return state.Plan{}, fmt.Errorf("Tablespace %s is not at the right location. This is unfixable without dropping and recreating the tablespace.", a.Name)
	}
	var statements []string
	changes, options := &value.Dict{}, &value.Dict{}
	would, done := "Tablespace %s owner to be altered", "Tablespace %s owner changed"
	if a.Owner != "" && a.Owner != current.Text("Owner") {
		changes.Set("owner", a.Owner)
		statements = append(statements, "ALTER TABLESPACE "+postgres.Name(a.Name)+" OWNER TO "+postgres.Name(a.Owner))
	}
	held := strings.Split(strings.Trim(current.Text("Opts"), "{}"), ",")
	for option, setting := range a.Options.Named() {
		if !slices.Contains(held, option+"="+value.Str(setting)) {
			options.Set(option, setting)
			changes.Set("options", options)
			statements = append(statements, postgres.SetTablespaceOption(a.Name, option, setting))
			would, done = "Tablespace %s options to be altered", "Tablespace %s opts changed"
		}
	}
	if len(statements) == 0 {
		return state.Unchanged("Tablespace %s is already present", a.Name), nil
	}
	return plans.Change(a.is(changes), client.Step(statements...), would, done, a.Name), nil
}

type schemaArgs struct {
	named
	In    string `arg:"dbname,required" doc:"The database that holds the schema."`
	Owner string `arg:"owner" doc:"The role that owns a new schema."`
}

func schemaPresent(ctx context.Context, env state.Env, a schemaArgs) (state.Plan, error) {
	client := a.OpenIn(ctx, env.Env, a.In)
	if current, err := client.Find(ctx, postgres.Schemas, a.Name); err != nil || current != nil {
		return state.Unchanged("Schema %s already exists in database %s", a.Name, a.In), err
	}
	return plans.Change(a.is("Present"), client.Step(postgres.CreateSchema(a.Name, a.Owner)),
		"Schema %s is set to be created in database %s.", "Schema %s has been created in database %s", a.Name, a.In), nil
}

func schemaAbsent(ctx context.Context, env state.Env, a schemaArgs) (state.Plan, error) {
	client := a.OpenIn(ctx, env.Env, a.In)
	if current, err := client.Find(ctx, postgres.Schemas, a.Name); current == nil {
		return state.Unchanged("Schema %s is not present in database %s, so it cannot be removed", a.Name, a.In), err
	}
	return plans.Change(a.is("Absent"), client.Step("DROP SCHEMA "+postgres.Name(a.Name)),
		"Schema %s is set to be removed from database %s", "Schema %s has been removed from database %s", a.Name, a.In), nil
}

type extensionArgs struct {
	named
	postgres.Extension
}

func extensionPresent(ctx context.Context, env state.Env, a extensionArgs) (state.Plan, error) {
	client := a.Open(ctx, env.Env)
	current, err := client.Find(ctx, postgres.Extensions, a.Name)
	statements, verb := a.Statements(a.Name, current), "Upgraded"
	if len(statements) == 0 {
		return state.Unchanged("Extension %s is already present", a.Name), nil
	} else if current == nil {
		verb = "Installed"
	}
	return plans.Change(a.is(verb), client.Step(statements...), "Extension %s is set to be %s", "The extension %s has been %s", a.Name, strings.ToLower(verb)), err
}

type removalArgs struct {
	named
	postgres.Removal
}

func extensionAbsent(ctx context.Context, env state.Env, a removalArgs) (state.Plan, error) {
	return a.drop(ctx, env, "Extension", postgres.Extensions, a.Statement(a.Name))
}

type grantArgs struct {
	postgres.Grant
	postgres.Login
}

func (a grantArgs) what() string { return cmp.Or(strings.Join(a.Privileges, ","), a.Object) }

func privilegesPresent(ctx context.Context, env state.Env, a grantArgs) (state.Plan, error) {
	client := a.Open(ctx, env.Env)
	statements, err := client.Regrant(ctx, a.Grant, false)
	if len(statements) == 0 {
		return state.Unchanged("The requested privilege(s) are already set"), err
	}
	return plans.Change(value.DictOf(a.Role, "Present"), client.Step(statements...),
		"The privilege(s): %s are set to be granted to %s", "The privilege(s): %s have been granted to %s", a.what(), a.Role), nil
}

func privilegesAbsent(ctx context.Context, env state.Env, a grantArgs) (state.Plan, error) {
	client := a.Open(ctx, env.Env)
	statements, err := client.Regrant(ctx, a.Grant, true)
	if len(statements) == 0 {
		return state.Unchanged("The requested privilege(s) are not set so cannot be revoked"), err
	}
	return plans.Change(value.DictOf(a.Role, "Absent"), client.Step(statements...),
		"The privilege(s): %s are set to be revoked from %s", "The privilege(s): %s have been revoked from %s", a.what(), a.Role), nil
}

func clusterPresent(ctx context.Context, env state.Env, a postgres.Cluster) (state.Plan, error) {
	clusters, err := postgres.Clusters(ctx, env.Env)
	current := clusters.Dict(a.Key())
	if current == nil {
		create := func(ctx context.Context) error { return a.Create(ctx, env.Env) }
		return plans.Change(value.DictOf(a.Key(), "Present"), create, "Cluster %s is set to be created", "The cluster %s has been created", a.Key()), err
	} else if a.Port != "" && a.Port != current.Text("port") || a.DataDir != "" && filepath.Clean(a.DataDir) != current.Text("datadir") {
		return state.Plan{}, fmt.Errorf("Cluster %s has wrong parameters which couldn't be changed on fly.", a.Key())
	}
	return state.Unchanged("Cluster %s is already present", a.Key()), nil
}

func clusterAbsent(ctx context.Context, env state.Env, a postgres.Cluster) (state.Plan, error) {
	if clusters, err := postgres.Clusters(ctx, env.Env); !clusters.Has(a.Key()) {
		return state.Unchanged("Cluster %s is not present, so it cannot be removed", a.Key()), err
	}
	remove := func(ctx context.Context) error { return a.Remove(ctx, env.Env, true) }
	return plans.Change(value.DictOf(a.Name, "Absent"), remove, "Cluster %s is set to be removed", "Cluster %s has been removed", a.Key()), nil
}

func dataDirPresent(_ context.Context, env state.Env, a postgres.DataDir) (state.Plan, error) {
	if a.Exists() {
		return state.Unchanged("Postgres data directory %s is already present", a.Path), nil
	}
	create := func(ctx context.Context) error { return a.Create(ctx, env.Env) }
	return plans.Change(value.DictOf(a.Path, "Present"), create,
		"Postgres data directory %s is set to be initialized", "Postgres data directory %s has been initialized", a.Path), nil
}

func languagePresent(ctx context.Context, env state.Env, a named) (state.Plan, error) {
	client := a.Open(ctx, env.Env)
	if current, err := client.Find(ctx, postgres.Languages, a.Name); err != nil || current != nil {
		return state.Unchanged("Language %s is already installed", a.Name), err
	}
	return plans.Change(a.is("Present"), client.Step("CREATE LANGUAGE "+postgres.Name(a.Name)),
		"Language %s is set to be installed", "Language %s has been installed", a.Name), nil
}

func languageAbsent(ctx context.Context, env state.Env, a named) (state.Plan, error) {
	client := a.Open(ctx, env.Env)
	if current, err := client.Find(ctx, postgres.Languages, a.Name); current == nil {
		return state.Unchanged("Language %s is not present so it cannot be removed", a.Name), err
	}
	remove := func(ctx context.Context) error { return client.DropLanguage(ctx, a.Name) }
	return plans.Change(a.is("Absent"), remove, "Language %s is set to be removed", "Language %s has been removed", a.Name), nil
}
