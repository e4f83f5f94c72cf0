// Package mysql holds the states that manage MySQL and MariaDB.
package mysql

import (
	"context"
	"fmt"
	"strings"

	"natron/internal/apps/mysql"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

// Functions returns the mysql_* families.
func Functions() []state.Function {
	return []state.Function{
		plans.Define("mysql_user.present", "Ensures that an account exists, with a password.", userPresent),
		plans.Define("mysql_user.absent", "Drops an account.", userAbsent),
		plans.Define("mysql_database.present", "Ensures that a database exists.", databasePresent),
		plans.Define("mysql_database.absent", "Drops a database.", databaseAbsent),
		plans.Define("mysql_grants.present", "Grants privileges to an account.", grantsPresent),
		plans.Define("mysql_grants.absent", "Revokes privileges from an account.", grantsAbsent),
		plans.Define("mysql_query.run", "Runs SQL.", run),
		plans.Define("mysql_query.run_file", "Runs a file of SQL.", runFile),
	}
}

type accountArgs struct {
	Name string `arg:"name" doc:"The account's user."`
	Host string `arg:"host" default:"localhost" doc:"The account's host."`
	mysql.Connection
}

type userArgs struct {
	accountArgs
	mysql.Credential
}

func userPresent(ctx context.Context, env state.Env, a userArgs) (state.Plan, error) {
	if err := a.Check(); err != nil {
		return state.Plan{}, err
	}
	client, account := a.Open(ctx, env.Env), mysql.Account{User: a.Name, Host: a.Host}
	exists, matches, err := client.Examine(ctx, account, a.Credential)
	set := func(verb string) func(context.Context) error {
		return func(ctx context.Context) error { return client.SetUser(ctx, verb, account, a.Credential) }
	}
	how, verb := "", "changed"
	if a.Empty() {
		verb = "cleared"
		if a.Passwordless {
			how = " with passwordless login"
		}
	}
	switch {
	case !exists:
		if a.UnixSocket {
			how += " using unix_socket"
		}
		return plans.Change(value.DictOf(a.Name, "Present"), set("CREATE"), "User %s is set to be added%s", "The user %s has been added%s", account, how), err
	case !matches:
		return plans.Change(value.DictOf(a.Name, "Updated"), set("ALTER"), "Password for user %s is set to be %s", "Password for user %s has been %s", account, verb), nil
	case a.Password != "":
		how = " with the desired password"
	case a.Hash != "":
		how = " with the desired password hash"
	}
	return state.Unchanged("User %s is already present%s", account, how), nil
}

func userAbsent(ctx context.Context, env state.Env, a accountArgs) (state.Plan, error) {
	client, account := a.Open(ctx, env.Env), mysql.Account{User: a.Name, Host: a.Host}
	if exists, _, err := client.Examine(ctx, account, mysql.Credential{}); !exists {
		return state.Unchanged("User %s is not present, so it cannot be removed", account), err
	}
	return plans.Change(value.DictOf(a.Name, "Absent"), client.Step("DROP USER "+account.SQL()), "User %s is set to be removed", "User %s has been removed", account), nil
}

type databaseArgs struct {
	mysql.Database
	mysql.Connection
}

func databasePresent(ctx context.Context, env state.Env, a databaseArgs) (state.Plan, error) {
	client := a.Open(ctx, env.Env)
	current, err := client.Database(ctx, a.Name)
	if current == nil {
		return plans.Change(value.DictOf(a.Name, "Present"), client.Step(a.Statement("CREATE")),
			"Database %s is not present and needs to be created", "The database %s has been created", a.Name), err
	}
	changes := &value.Dict{}
	var comments []string
	// Servers now call utf8 utf8mb3.
	plain := func(name string) string { return strings.Replace(strings.ToLower(name), "utf8mb3", "utf8", 1) }
	for _, setting := range [][3]string{{"character_set", a.Charset, current.Charset}, {"collate", a.Collate, current.Collate}} {
		if key, wanted, held := setting[0], setting[1], setting[2]; wanted != "" && plain(wanted) != plain(held) {
			changes.Set(key, value.DictOf("before", held, "now", wanted))
			comments = append(comments, fmt.Sprintf("Database %s %s != %s needs to be updated", strings.ReplaceAll(key, "_", " "), wanted, held))
		}
	}
	if len(comments) == 0 {
		return state.Unchanged("Database %s is already present", a.Name), nil
	}
	return plans.Change(changes, client.Step(a.Statement("ALTER")), "%s", "%s", strings.Join(comments, "\n")), nil
}

func databaseAbsent(ctx context.Context, env state.Env, a databaseArgs) (state.Plan, error) {
	client := a.Open(ctx, env.Env)
	if current, err := client.Database(ctx, a.Name); current == nil {
		return state.Unchanged("Database %s is not present, so it cannot be removed", a.Name), err
	}
	return plans.Change(value.DictOf(a.Name, "Absent"), client.Step("DROP DATABASE "+mysql.Name(a.Name)),
		"Database %s is present and needs to be removed", "Database %s has been removed", a.Name), nil
}

type grantArgs struct {
	Name string `arg:"name" doc:"A name for the grant."`
	mysql.Grant
	mysql.Connection
	RevokeFirst bool `arg:"revoke_first" doc:"Revoke the account's other privileges on the same database and table."`
}

func (a grantArgs) summary(preposition string) string {
	return fmt.Sprintf("Grant %s on %s %s %s", a.Privileges, a.On, preposition, a.Account())
}

func grantsPresent(ctx context.Context, env state.Env, a grantArgs) (state.Plan, error) {
	client := a.Open(ctx, env.Env)
	standing, err := client.Compare(ctx, a.Grant)
	if err != nil {
		return state.Plan{}, err
	}
	var revocations []string
	if a.RevokeFirst {
		revocations = standing.RevokeOthers()
	}
	if standing.Complete() && len(revocations) == 0 {
		return state.Unchanged("%s is already present", a.summary("to")), nil
	}
	statements, err := standing.Give(a.SSL)
	return plans.Change(value.DictOf(a.Name, "Present"), client.Step(append(revocations, statements...)...),
		"MySQL grant %[1]s is set to be created", "%[2]s has been added", a.Name, a.summary("to")), err
}

func grantsAbsent(ctx context.Context, env state.Env, a grantArgs) (state.Plan, error) {
	client := a.Open(ctx, env.Env)
	standing, err := client.Compare(ctx, a.Grant)
	if len(standing.Revoke()) == 0 {
		return state.Unchanged("%s is not present, so it cannot be revoked", a.summary("to")), err
	}
	return plans.Change(value.DictOf(a.Name, "Absent"), client.Step(standing.Revoke()...),
		"MySQL grant %[1]s is set to be revoked", "%[2]s has been revoked", a.Name, a.summary("for")), err
}
