package mysql

import (
	"cmp"
	"context"
	"strconv"

	"natron/internal/apps/mysql"
	"natron/internal/job"
	"natron/internal/value"
	"natron/state/source"
)

type fileArgs struct {
	Database string `arg:"database,required" doc:"The database to run it in."`
	File     string `arg:"file_name,required" doc:"The path or salt:// URL of the SQL."`
	mysql.Connection
}

func queryFile(ctx context.Context, env *job.Env, a fileArgs) (value.Value, error) {
	content, err := source.Trusted(ctx, env, a.File)
	if err != nil {
		return nil, err
	}
	sql, err := content.Read(ctx)
	if err != nil {
		return nil, err
	}
	return query(ctx, env, queryArgs{a.Database, sql, a.Connection})
}

func show(statement string) func(context.Context, *job.Env, mysql.Connection) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a mysql.Connection) (value.Value, error) {
		rows, err := a.Open(ctx, env).Rows(ctx, statement)
		return value.ListFrom(rows), err
	}
}

// showOne gives an empty list for no row, as Salt does.
func showOne(statement string) func(context.Context, *job.Env, mysql.Connection) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a mysql.Connection) (value.Value, error) {
		rows, err := a.Open(ctx, env).Rows(ctx, statement)
		if len(rows) == 0 {
			return &value.List{}, err
		}
		return rows[0], nil
	}
}

func replicaLag(ctx context.Context, env *job.Env, a mysql.Connection) (value.Value, error) {
	rows, err := a.Open(ctx, env).Rows(ctx, "SHOW SLAVE STATUS")
	if len(rows) == 0 {
		return -1, err
	} else if rows[0].Text("Slave_IO_Running") != "Yes" {
		return -2, nil
	} else if seconds, err := strconv.Atoi(rows[0].Text("Seconds_Behind_Master")); err == nil {
		return seconds, nil
	}
	return nil, nil
}

func listPlugins(ctx context.Context, env *job.Env, a mysql.Connection) (value.Value, error) {
	return show("SELECT plugin_name name, plugin_status status FROM information_schema.plugins")(ctx, env, a)
}

type pluginArgs struct {
	Name    string `arg:"name,required" doc:"The plugin."`
	Library string `arg:"soname" doc:"The library that has it; by default its name with .so."`
	mysql.Connection
}

func pluginStatus(ctx context.Context, env *job.Env, a pluginArgs) (value.Value, error) {
	rows, err := a.Open(ctx, env).Rows(ctx, "SELECT plugin_status s FROM information_schema.plugins WHERE plugin_name = "+mysql.Text(a.Name))
	if len(rows) == 0 {
		return "", err
	}
	return rows[0].Text("s"), nil
}

func addPlugin(ctx context.Context, env *job.Env, a pluginArgs) (value.Value, error) {
	return true, a.Open(ctx, env).Exec(ctx, "INSTALL PLUGIN "+mysql.Name(a.Name)+" SONAME "+mysql.Text(cmp.Or(a.Library, a.Name+".so")))
}

func removePlugin(ctx context.Context, env *job.Env, a pluginArgs) (value.Value, error) {
	return true, a.Open(ctx, env).Exec(ctx, "UNINSTALL PLUGIN "+mysql.Name(a.Name))
}

type tablesArgs struct {
	Name  string `arg:"name,required" doc:"The database."`
	Table string `arg:"table" doc:"One table, in place of all."`
	mysql.Connection
}

func maintain(verb string) func(context.Context, *job.Env, tablesArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a tablesArgs) (value.Value, error) {
		one := func(table string) (value.Value, error) {
			return show(verb+" TABLE "+mysql.Name(a.Name)+"."+mysql.Name(table))(ctx, env, a.Connection)
		}
		if a.Table != "" {
			return one(a.Table)
		}
		tables, err := a.Open(ctx, env).Tables(ctx, a.Name)
		reports := &value.List{}
		for _, table := range tables {
			report, err := one(table)
			if err != nil {
				return nil, err
			}
			reports.Append(report)
		}
		return reports, err
	}
}

func userInfo(ctx context.Context, env *job.Env, a accountArgs) (value.Value, error) {
	rows, err := a.Open(ctx, env).Rows(ctx, "SELECT * FROM mysql.user WHERE User = "+mysql.Text(a.User)+" AND Host = "+mysql.Text(a.Host))
	if len(rows) == 0 {
		return answer(env, nil, err)
	}
	return rows[0], nil
}

type loginArgs struct {
	User     string `arg:"user,required" doc:"The account's user."`
	Password string `arg:"password" doc:"Its password."`
	mysql.Connection
}

func verifyLogin(ctx context.Context, env *job.Env, a loginArgs) (value.Value, error) {
	_, err := a.Open(ctx, env).LogIn(ctx, a.User, a.Password)
	return err == nil, nil
}
