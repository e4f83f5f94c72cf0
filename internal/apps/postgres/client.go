// Package postgres manages a PostgreSQL server through psql. SQL goes to its standard input, with
// every name and text quoted.
package postgres

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"natron/internal/apps/program"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/observed"
	"natron/internal/system/process"
	"natron/internal/value"
)

// Connection is how an execution function reaches a server.
type Connection struct {
	User     string `arg:"user" doc:"The role to connect as."`
	Host     string `arg:"host" doc:"The server's host or socket folder."`
	Port     string `arg:"port" doc:"The server's port."`
	Database string `arg:"maintenance_db" doc:"The database to connect to."`
	Password string `arg:"password" doc:"The password to connect with."`
	RunAs    string `arg:"runas,keyword" doc:"The system user that runs psql; postgres for a local server."`
}

// Login is a Connection under the names that states use.
type Login struct {
	User     string `arg:"db_user,keyword" doc:"The role to connect as."`
	Host     string `arg:"db_host,keyword" doc:"The server's host or socket folder."`
	Port     string `arg:"db_port,keyword" doc:"The server's port."`
	Database string `arg:"maintenance_db,keyword" doc:"The database to connect to."`
	Password string `arg:"db_password,keyword" doc:"The password to connect with."`
	RunAs    string `arg:"user,keyword" doc:"The system user that runs psql; postgres for a local server."`
}

// Client talks to one database.
type Client struct{ psql program.Tool }

// Path returns where one of PostgreSQL's programs is, or "".
func Path(ctx context.Context, env *job.Env, name string) string {
	if path := process.Which(env, name); path != "" {
		return path
	}
	if folder := program.Setting(ctx, env, "postgres.bins_dir"); folder != "" && files.IsFile(folder+"/"+name) {
		return folder + "/" + name
	}
	return ""
}

// Open returns a client, with the postgres.* settings for what the login leaves open.
func (l Login) Open(ctx context.Context, env *job.Env) Client { return Connection(l).Open(ctx, env) }

// OpenIn is Open for a certain database.
func (l Login) OpenIn(ctx context.Context, env *job.Env, database string) Client {
	l.Database = database
	return l.Open(ctx, env)
}

// Open returns a client, with the postgres.* settings for what the connection leaves open.
func (c Connection) Open(ctx context.Context, env *job.Env) Client {
	setting := func(given, key string) string { return cmp.Or(given, program.Setting(ctx, env, "postgres."+key)) }
	host := setting(c.Host, "host")
	if c.RunAs == "" && (host == "" || host[0] == '/') {
		c.RunAs = "postgres"
	}
	psql := program.New(env, cmp.Or(Path(ctx, env, "psql"), "psql"), "--quiet", "--no-psqlrc", "--no-password", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse").
		As(c.RunAs).Option("--username", setting(c.User, "user")).Option("--host", host).Option("--port", setting(c.Port, "port"))
	// As an argument, a database name with = in it would be read as a connection string.
	psql.CleanEnv, psql.Command.Env = true, []string{
		"PATH=/usr/local/bin:/usr/bin:/bin", "PGCLIENTENCODING=UTF8", "PGDATESTYLE=ISO,MDY",
		"PGDATABASE=" + cmp.Or(setting(c.Database, "maintenance_db"), "postgres"),
	}
	if password := setting(c.Password, "pass"); password != "" {
		psql.Command.Env = append(psql.Command.Env, "PGPASSWORD="+password)
	}
	if seconds, err := strconv.Atoi(setting("", "timeout")); err == nil {
		psql.Timeout = time.Duration(seconds) * time.Second
	}
	return Client{psql}
}

func (c Client) in(database string) Client {
	c.psql.Command.Env = append(slices.Clone(c.psql.Command.Env), "PGDATABASE="+database)
	return c
}

// Name quotes an identifier.
func Name(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Text quotes a string, whatever standard_conforming_strings is.
func Text(text string) string {
	return "E'" + strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(text) + "'"
}

// clause returns a keyword and its quoted value, or "" if there is no value.
func clause(keyword string, quote func(string) string, text string) string {
	if text == "" {
		return ""
	}
	return " " + keyword + " " + quote(text)
}

func (c Client) send(ctx context.Context, sql string) (string, error) {
	if strings.ContainsRune(sql, 0) || strings.ToValidUTF8(sql, "") != sql {
		return "", errors.New("PostgreSQL takes only UTF-8 text without NUL characters")
	}
	c.psql.Stdin = strings.NewReader(sql)
	return c.psql.Read(ctx)
}

// Exec runs statements up to the first that fails.
func (c Client) Exec(ctx context.Context, statements ...string) error {
	defer observed.Forget(c.psql.Env)
	_, err := c.send(ctx, strings.Join(statements, ";\n")+";\n")
	return err
}

// Step returns Exec as the step of a plan.
func (c Client) Step(statements ...string) func(context.Context) error {
	return func(ctx context.Context) error { return c.Exec(ctx, statements...) }
}

// Query returns the rows of a query, with every value as text.
func (c Client) Query(ctx context.Context, query string, write bool) ([]*value.Dict, error) {
	sql := "COPY (" + strings.TrimRight(query, "; \t\r\n") + "\n) TO STDOUT WITH CSV HEADER;\n"
	if write {
		sql = "START TRANSACTION READ WRITE;\n" + sql + "COMMIT;\n"
	}
	output, err := c.send(ctx, sql)
	if err != nil {
		return nil, err
	}
	records, err := csv.NewReader(strings.NewReader(output)).ReadAll()
	var rows []*value.Dict
	for i := 1; i < len(records); i++ {
		row := &value.Dict{}
		for column, name := range records[0] {
			row.Set(name, records[i][column])
		}
		rows = append(rows, row)
	}
	return rows, err
}

// ask is Query for a catalog, which is read once until something changes.
func (c Client) ask(ctx context.Context, query string) ([]*value.Dict, error) {
	return program.Remember(c.psql, query, func() ([]*value.Dict, error) {
		rows, err := c.Query(ctx, query, false)
		if err != nil {
			return nil, &program.NotReady{Err: err}
		}
		return rows, nil
	})
}

// Catalog is a query for every object of a kind, whose first column is the object's name.
type Catalog string

// The catalogs, with the column names that Salt returns.
const (
	Databases Catalog = `SELECT datname "Name", pg_get_userbyid(datdba) "Owner", pg_encoding_to_char(encoding) "Encoding", datcollate "Collate",
		datctype "Ctype", datacl "Access privileges", spcname "Tablespace" FROM pg_database JOIN pg_tablespace t ON t.oid = dattablespace`
	Tablespaces Catalog = `SELECT spcname "Name", pg_get_userbyid(spcowner) "Owner", spcacl "ACL", spcoptions "Opts",
		pg_tablespace_location(oid) "Location" FROM pg_tablespace`
	Schemas    Catalog = `SELECT nspname "name", pg_get_userbyid(nspowner) "owner", nspacl "acl" FROM pg_namespace`
	Extensions Catalog = `SELECT extname "key", extname, extversion, extrelocatable, nspname schema_name FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace`
	Languages  Catalog = `SELECT lanname FROM pg_language`
	Available  Catalog = `SELECT name "key", name, default_version, installed_version, comment FROM pg_available_extensions`
)

// List returns a catalog's objects by name. The caller must not change it.
func (c Client) List(ctx context.Context, catalog Catalog) (*value.Dict, error) {
	return program.Remember(c.psql, "by name "+string(catalog), func() (*value.Dict, error) {
		rows, err := c.Query(ctx, string(catalog), false)
		if err != nil {
			return nil, &program.NotReady{Err: err}
		}
		byName := value.NewDict(len(rows))
		for _, row := range rows {
			name, _ := row.Delete(row.Keys()[0])
			byName.Put(name, row)
		}
		return byName, nil
	})
}

// Find returns one object of a catalog, or nil.
func (c Client) Find(ctx context.Context, catalog Catalog, name string) (*value.Dict, error) {
	all, err := c.List(ctx, catalog)
	return all.Dict(name), err
}
